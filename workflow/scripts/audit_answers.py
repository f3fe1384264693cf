from pathlib import Path

from softcrowd.curation.questions import audit_votes
from softcrowd.datasets.task import Task
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.votes import read_votes
from softcrowd.reporting.audit_contents import task_images
from softcrowd.reporting.audit_report import write_audit
from softcrowd.study.job import Job

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], inputs=True)
    options = ReadOptions(
        scheme=task.scheme.name,
        classes=task.scheme.all_names(task.classes),
        keep_repeats=task.keep_repeats,
        keep_case=True,
    )
    votes = read_votes([job.input["votes"]], options)
    audit = audit_votes(votes, None, None, seed=0, declared=True)
    subject = f"{job.wildcards.task} ({task.note})" if task.note else job.wildcards.task
    if votes.sentences is None:
        inputs = task.readable(audit.items["item"])
    else:
        inputs = votes.sentences.set_index("sentence").loc[audit.items["item"]].reset_index(drop=True)
    write_audit(audit, Path(job.output[0]).parent, subject, inputs, images=task_images(task))
