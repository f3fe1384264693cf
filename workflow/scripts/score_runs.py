from softcrowd.study.job import Job
from softcrowd.tables import write_table
from softcrowd.task import Task
from softcrowd.training.runs import read_runs
from softcrowd.training.scoring import read_test_features, score_runs

with Job(snakemake) as job:
    runs = (run for path in job.input["runs"] for run in read_runs(path))
    features = read_test_features(job.input.get("features"))
    scores = score_runs(
        Task.load(job.input["data"], job.input["votes"], job.input["test_votes"]),
        runs,
        features,
        job.settings["halvings"],
    )
    print(scores.to_string(index=False))
    write_table(job.output[0], scores.assign(seed=int(job.wildcards.seed)), job.about)
