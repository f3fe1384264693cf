from pathlib import Path

from softcrowd.reporting.captions import subject
from softcrowd.reporting.study_report import Reported, write_report
from softcrowd.study.job import Job
from softcrowd.study.shipping import ship_command
from softcrowd.tables import read_table
from softcrowd.task import Task
from softcrowd.training.tally import tally

with Job(snakemake) as job:
    methods, tasks = dict(job.settings["methods"]), []
    for about, items, votes in zip(job.settings["tasks"], job.input["data"], job.input["votes"], strict=True):
        name, task = about["task"], Task.load(items, votes)
        facts, model = job.settings["shipping"][name], job.untracked["models"].get(name)
        labels = {method: f"results/labels/{name}/{method}.parquet" for method in methods}
        commands = {method: ship_command(name, task, method, facts, model) for method in methods}
        tasks.append(Reported(name, subject(about, task.note), tally(task), labels, commands))
    tables = {Path(path).stem: read_table(path) for path in job.input["tables"]}
    write_report(job.output[0], tasks, tables, job.input["files"], methods)
