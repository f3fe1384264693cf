from softcrowd.study.job import Job
from softcrowd.study.records import provenance, write_json

with Job(snakemake) as job:
    inputs = {name: job.input.get(name) or [] for name in ("data", "models", "runs")}
    write_json(job.output[0], provenance(job.settings["study"], **inputs))
