from itertools import islice

import pandas as pd

from softcrowd.datasets.task import Items
from softcrowd.reporting.tables import write_printed
from softcrowd.study.job import Job
from softcrowd.study.scoring import label_quality
from softcrowd.tables import write_table

with Job(snakemake) as job:
    methods, labels, rows, subjects = job.settings["methods"], iter(job.input["labels"]), [], {}
    for task, items in zip(job.settings["tasks"], map(Items, job.input["data"]), strict=True):
        rows += label_quality(task, items, dict(zip(methods, islice(labels, len(methods)), strict=True)))
        subjects[task] = f"{task}: {items.note}" if items.note else ""
    table = pd.DataFrame(rows, columns=["task", "method", "accuracy", "nll"])
    write_table(job.output["parquet"], table, job.about)
    write_printed("label_quality", table, subjects, job.output["md"], job.output["tex"])
