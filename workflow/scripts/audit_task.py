from pathlib import Path

from softcrowd.curation.audit import audit_crowd
from softcrowd.datasets.task import Task
from softcrowd.labels.given import with_gold
from softcrowd.labels.stored import read_crowd
from softcrowd.reporting.audit_contents import task_images
from softcrowd.reporting.audit_report import write_audit
from softcrowd.study.job import Job

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], inputs=True)
    crowd = read_crowd(job.input["votes"], *job.input["probs"])
    # A task's gold often covers every item. Anchored on it, the audit would have nothing left to find.
    checked = with_gold(crowd, task.items.iloc[task.voted].set_index("item")["gold"], "the task's gold")
    audit = audit_crowd(crowd, task.votes, checked=checked)
    subject = f"{job.wildcards.task} ({task.note})" if task.note else job.wildcards.task
    write_audit(audit, Path(job.output[0]).parent, subject, task.readable(crowd.items), images=task_images(task))
