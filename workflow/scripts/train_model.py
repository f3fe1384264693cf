from softcrowd.labels.averages import average
from softcrowd.labels.stored import read_methods
from softcrowd.study.job import Job
from softcrowd.study.run_files import RunFiles, setup_of
from softcrowd.task import Task
from softcrowd.training.trainers.registry import TRAINERS

with Job(snakemake) as job:
    files = RunFiles(job)
    if not files.restore():
        task = Task.load(job.input["data"], job.input["votes"], inputs=True)
        targets = average(read_methods(job.input["labels"], task.ids(task.voted), task.classes).values())
        model, run = TRAINERS[job.untracked["trainer"]].run(task, targets, setup_of(job, task))
        files.store(model, run, task.classes)
