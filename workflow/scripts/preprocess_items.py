from itertools import chain

from softcrowd.errors import warn
from softcrowd.notes import Note
from softcrowd.study.job import Job
from softcrowd.tables import write_parts
from softcrowd.task import Task
from softcrowd.training.compute import MAX_LENGTH
from softcrowd.training.hub import recorded_model
from softcrowd.training.inputs.base import inputs_for

with Job(snakemake) as job:
    task, pretrained = Task.load(job.input["data"], inputs=True), recorded_model(job.input["model"][0])
    inputs = inputs_for(task.kind, pretrained.folder, job.settings.get("max_length", MAX_LENGTH))
    items = task.inputs(task.part(job.wildcards.part))
    if truncated := inputs.truncated(items):
        warn(Note("truncated", texts=truncated, of=len(items)))
    parts = inputs.prepare(items)
    first = next(parts)
    write_parts(job.output[0], chain([first], parts), first.schema, job.about)
