from pathlib import Path

from softcrowd.reporting.captions import subject
from softcrowd.reporting.study_report import write_report
from softcrowd.study.job import Job
from softcrowd.tables import read_about, read_table

with Job(snakemake) as job:
    notes = [read_about(path)["note"] for path in job.input["data"]]
    subjects = {task["task"]: subject(task, note) for task, note in zip(job.settings["tasks"], notes, strict=True)}
    tables = {Path(path).stem: read_table(path) for path in job.input["tables"]}
    write_report(job.output[0], subjects, tables, job.input["files"])
