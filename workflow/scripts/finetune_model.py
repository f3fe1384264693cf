from softcrowd.labels.averages import average
from softcrowd.labels.stored import read_methods
from softcrowd.study.job import Job
from softcrowd.study.run_files import RunFiles, setup_of
from softcrowd.tables import read_parts
from softcrowd.task import Task
from softcrowd.training.devices import claim
from softcrowd.training.trainers.finetune import finetune_run

with Job(snakemake) as job:
    files = RunFiles(job)
    if not files.restore():
        task = Task.load(job.input["data"], job.input["votes"])
        targets = average(read_methods(job.input["labels"], task.ids(task.voted), task.classes).values())
        setup, parts = setup_of(job, task), {part: read_parts(job.input[part]) for part in ("voted", "test")}
        with claim(setup.compute) as hardware:
            job.restart_clock()
            print(hardware)
            model, run = finetune_run(task, targets, setup, hardware, **parts, checkpoint=files.checkpoint, log=print)
        files.store(model, run, task.classes)
