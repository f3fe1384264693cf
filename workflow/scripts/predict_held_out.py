from softcrowd.datasets.task import Task
from softcrowd.labels.stored import read_soft
from softcrowd.schemes.single import label_table
from softcrowd.study.job import Job
from softcrowd.tables import read_matrix, write_table
from softcrowd.training.resampling import cross_validated

with Job(snakemake) as job:
    task = Task.load(job.input["data"])
    ids = task.ids(task.voted)
    majority = read_soft(job.input["labels"], ids, task.classes)
    probs = cross_validated(task, read_matrix(job.input["features"]), majority, job.settings["recipe"])
    write_table(job.output[0], label_table(ids, task.classes, probs), {**job.about, "classes": task.classes})
