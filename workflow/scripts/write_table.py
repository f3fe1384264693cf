import pandas as pd

from softcrowd.evaluation.summaries import significance_score
from softcrowd.reporting.captions import subject
from softcrowd.reporting.tables import write_printed
from softcrowd.study.job import Job
from softcrowd.tables import read_about, read_table, write_table

with Job(snakemake) as job:
    name, parts, subjects = job.wildcards.table, [], {}
    for task, path, items in zip(job.settings["tasks"], job.input["parts"], job.input["data"], strict=True):
        part = read_table(path)
        parts.append(part.assign(**task)[["task", "trainer", "model", *part.columns]])
        subjects[task["task"]] = subject(task, read_about(items)["note"])
    table = pd.concat(parts, ignore_index=True)
    if name == "significance_score":
        table = significance_score(table, job.settings["soft_methods"])
    write_table(job.output["parquet"], table, job.about)
    write_printed(name, table, subjects, job.output["md"], job.output["tex"])
