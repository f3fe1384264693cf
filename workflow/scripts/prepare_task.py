from pathlib import Path

from softcrowd.datasets.own import build
from softcrowd.datasets.own_settings import OwnTask
from softcrowd.datasets.registry import DATASETS
from softcrowd.files import sha256
from softcrowd.study.job import Job

with Job(snakemake) as job:
    files = {Path(path).name: path for path in job.input}
    if "own" in job.settings:
        built = build(OwnTask(**job.settings["own"]), job.untracked)
        task = built.task
        job.say("\n".join(built.summary))
    else:
        task = DATASETS[job.wildcards.task].load(files, **job.settings["options"])
    print(f"{len(task.votes):,} votes; items: {task.items['split'].value_counts().to_dict()}")
    checksums = job.settings["checksums"] | {name: sha256(path) for name, path in files.items()}
    task.write(*job.output, about={**job.about, "checksums": checksums})
