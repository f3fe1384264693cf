from softcrowd.labels.own import run_own
from softcrowd.labels.registry import estimate
from softcrowd.labels.stored import read_crowd
from softcrowd.schemes.single import label_table
from softcrowd.study.job import Job
from softcrowd.tables import write_table

with Job(snakemake) as job:
    crowd, method = read_crowd(job.input["votes"], *job.input.get("probs", [])), job.wildcards.method
    if own := job.settings.get("own"):
        soft = run_own(crowd, job.untracked["file"], own["function"])
    else:
        soft = estimate(crowd, method, engine=job.settings["engine"], settings=job.settings["options"])
    table = label_table(crowd.items, crowd.classes, soft, crowd.counts if method == "majority" else None)
    print(f"{table['tie'].sum():,} of {len(table):,} items tie.")
    write_table(job.output[0], table, {**job.about, "classes": list(crowd.classes)})
