from softcrowd.datasets.task import Items
from softcrowd.labels.stored import read_soft
from softcrowd.study.job import Job
from softcrowd.study.resampling import curve_points
from softcrowd.tables import read_matrix, read_table, write_table
from softcrowd.training.splits import validation_targets

with Job(snakemake) as job:
    items, features = Items(job.input["data"]), (read_matrix(job.input["voted"]), read_matrix(job.input["test"]))
    soft = read_soft(job.input["labels"], items.ids(items.voted), items.classes)
    targets = validation_targets(items, read_table(job.input["votes"]))
    points = curve_points(items, features, soft, targets, job.settings["repeats"], job.settings["recipe"])
    write_table(job.output[0], points, job.about)
