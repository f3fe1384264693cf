from pathlib import Path

from softcrowd.datasets.download import verified
from softcrowd.datasets.own import build
from softcrowd.datasets.own_settings import OwnTask
from softcrowd.datasets.registry import DATASETS, SOURCES
from softcrowd.study.job import Job

with Job(snakemake) as job:
    if "own" in job.settings:
        built = build(OwnTask(**job.settings["own"]), job.untracked)
        task, checksums = built.task, job.settings["checksums"]
        job.say("\n".join(built.summary))
    else:
        files = {Path(path).name: path for path in job.input}
        checksums = {name: verified(SOURCES[name], path) for name, path in files.items()}
        dataset = DATASETS[job.wildcards.task]
        task = dataset.load(files, **{**dataset.options, **job.settings["options"]})
    print(f"{len(task.votes):,} votes; items: {task.items['split'].value_counts().to_dict()}")
    task.save(*job.output, about={**job.about, "checksums": checksums})
