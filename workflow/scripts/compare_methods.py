from softcrowd.datasets.task import Task
from softcrowd.study.job import Job
from softcrowd.tables import read_about, write_table
from softcrowd.training.runs import read_runs
from softcrowd.training.scoring import read_test_features, verdict

with Job(snakemake) as job:
    seeds = {path: read_about(path)["settings"]["seed"] for path in job.input["runs"]}
    runs = ((seed, run) for path, seed in seeds.items() for run in read_runs(path, job.settings["methods"]))
    table = verdict(Task.load(job.input["data"]), runs, read_test_features(job.input.get("features")), job.settings)
    write_table(job.output[0], table, job.about)
