from pathlib import Path

from softcrowd.datasets.registry import DATASETS
from softcrowd.files import sha256
from softcrowd.study.job import Job

with Job(snakemake) as job:
    files = {Path(path).name: path for path in job.input}
    task = DATASETS[job.wildcards.task].load(files, **job.settings["options"])
    print(f"{len(task.votes):,} votes; items: {task.items['split'].value_counts().to_dict()}")
    checksums = {name: sha256(path) for name, path in files.items()}
    task.write(*job.output, about={**job.about, "checksums": checksums})
