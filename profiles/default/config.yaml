# Snakemake applies this profile by itself, and it overrides --profile key by key: keep resources out of it.

# Each job's params hold a key of its settings and all that it depends on (see docs/study.md).
# The other triggers would only add needless reruns.
rerun-triggers: [params]
rerun-incomplete: true
scheduler: greedy
# The workflow holds a lock of its own, which a crash releases, so no run needs --unlock first.
nolock: true
