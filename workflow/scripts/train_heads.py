from softcrowd.labels.stored import read_methods
from softcrowd.study.job import Job
from softcrowd.tables import read_matrix
from softcrowd.task import Task
from softcrowd.training.runs import write_runs
from softcrowd.training.seeds import train_seed

with Job(snakemake) as job:
    task, features = Task.load(job.input["data"], job.input["votes"]), read_matrix(job.input["features"])
    soft = read_methods(job.input["labels"], task.ids(task.voted), task.classes)
    runs = train_seed(task, features, soft, *(job.settings[name] for name in ("methods", "agg", "seed")))
    if diverged := sum(run.status != "ok" for run in runs):
        job.say(f"{diverged} of {len(runs)} runs diverged, and stay out of every average.")
    write_runs(job.output[0], runs, task.classes, job.about)
