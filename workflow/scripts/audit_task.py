from pathlib import Path

from softcrowd.api.audits import audit_of_task
from softcrowd.labels.stored import with_stored_probs
from softcrowd.study.job import Job
from softcrowd.task import Task

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], inputs=True)
    question = with_stored_probs(task.question, *probs) if (probs := job.input.get("probs")) else task.question
    audit_of_task(job.wildcards.task, task, question).save(Path(job.output[0]).parent)
