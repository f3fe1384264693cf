from softcrowd.datasets.task import Task
from softcrowd.labels.of_task import write_task_labels
from softcrowd.study.job import Job

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], inputs=True)
    method, engine, options = (job.settings[name] for name in ("method", "engine", "options"))
    write_task_labels(job.output[0], task, method, engine, options, job.about)
