from itertools import islice

import pandas as pd

from softcrowd.reporting.tables import write_printed
from softcrowd.study.job import Job
from softcrowd.tables import write_table
from softcrowd.task import Task
from softcrowd.training.scoring import QUALITY_COLUMNS, label_quality

with Job(snakemake) as job:
    methods, labels, rows, subjects = job.settings["methods"], iter(job.input["labels"]), [], {}
    for name, task in zip(job.settings["tasks"], map(Task.load, job.input["data"]), strict=True):
        rows += label_quality(name, task, dict(zip(methods, islice(labels, len(methods)), strict=True)))
        subjects[name] = f"{name}: {task.note}" if task.note else ""
    table = pd.DataFrame(rows, columns=QUALITY_COLUMNS)
    write_table(job.output["parquet"], table, job.about)
    write_printed("label_quality", table, subjects, job.output["md"], job.output["tex"])
