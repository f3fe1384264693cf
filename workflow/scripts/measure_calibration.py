from softcrowd.datasets.task import Items
from softcrowd.study.job import Job
from softcrowd.study.scoring import calibration, read_test_features
from softcrowd.tables import read_table, write_table
from softcrowd.training.runs import read_runs

with Job(snakemake) as job:
    methods = job.settings["methods"]
    runs = (run for path in job.input["runs"] for run in read_runs(path, methods))
    features, votes = read_test_features(job.input.get("features")), read_table(job.input["test_votes"])
    table = calibration(Items(job.input["data"]), runs, features, votes, methods, job.settings["bins"])
    write_table(job.output[0], table, job.about)
