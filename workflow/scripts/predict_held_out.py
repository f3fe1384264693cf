from softcrowd.datasets.task import Items
from softcrowd.labels.stored import read_soft
from softcrowd.schemes.single import label_table
from softcrowd.study.job import Job
from softcrowd.study.resampling import cross_validated
from softcrowd.tables import read_matrix, write_table

with Job(snakemake) as job:
    items = Items(job.input["data"])
    ids = items.ids(items.voted)
    majority = read_soft(job.input["labels"], ids, items.classes)
    probs = cross_validated(items, read_matrix(job.input["features"]), majority, job.settings["recipe"])
    write_table(job.output[0], label_table(ids, items.classes, probs), {**job.about, "classes": items.classes})
