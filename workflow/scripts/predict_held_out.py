from softcrowd.labels.stored import read_soft
from softcrowd.study.job import Job
from softcrowd.tables import read_matrix, write_table
from softcrowd.task import Task
from softcrowd.training.resampling import cross_validated

with Job(snakemake) as job:
    task = Task.load(job.input["data"])
    majority = read_soft(job.input["labels"], task.ids(task.voted), task.classes)
    head = cross_validated(task, read_matrix(job.input["features"]), majority, task.units[task.voted], seed=0)
    table = task.scheme.decode(task.items.iloc[task.voted], task.classes, task.scheme.probabilities(head.held_out))
    write_table(job.output[0], table, {**job.about, "classes": task.classes, "scheme": task.scheme.name})
