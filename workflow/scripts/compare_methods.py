from softcrowd.study.job import Job
from softcrowd.tables import read_about, write_table
from softcrowd.task import Task
from softcrowd.training.runs import read_runs
from softcrowd.training.scoring import read_test_features, verdict

with Job(snakemake) as job:
    seeds = {path: read_about(path)["settings"]["seed"] for path in job.input["runs"]}
    runs = ((seed, run) for path, seed in seeds.items() for run in read_runs(path, job.settings["methods"]))
    task, features = (
        Task.load(job.input["data"], job.input["votes"], job.input["test_votes"]),
        read_test_features(job.input.get("features")),
    )
    over_baseline, over_shares = verdict(task, runs, features, job.settings)
    write_table(job.output["verdict"], over_baseline, job.about)
    write_table(job.output["class_shares"], over_shares, job.about)
