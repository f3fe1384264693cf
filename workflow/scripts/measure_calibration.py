from softcrowd.study.job import Job
from softcrowd.tables import write_table
from softcrowd.task import Task
from softcrowd.training.runs import read_runs
from softcrowd.training.scoring import calibration, read_test_features

with Job(snakemake) as job:
    methods = job.settings["methods"]
    runs = (run for path in job.input["runs"] for run in read_runs(path, methods))
    task = Task.load(job.input["data"], test_votes=job.input["test_votes"])
    table = calibration(task, runs, read_test_features(job.input.get("features")), methods, job.settings["bins"])
    write_table(job.output[0], table, job.about)
