from softcrowd.labels.stored import read_soft
from softcrowd.study.job import Job
from softcrowd.tables import read_matrix, write_table
from softcrowd.task import Task
from softcrowd.training.resampling import curve_points

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], job.input["test_votes"])
    features = tuple(map(read_matrix, job.input["features"]))
    soft = read_soft(job.input["labels"][0], task.ids(task.voted), task.classes)
    points = curve_points(task, features, soft, job.settings["repeats"])
    write_table(job.output[0], points, job.about)
