from pathlib import Path

from softcrowd.study.job import Job
from softcrowd.study.run_files import described
from softcrowd.task import Task
from softcrowd.training.keeping import complete_model
from softcrowd.training.runs import read_runs

with Job(snakemake) as job:
    # Numeric features are read for their count. Other inputs can be large, and are not needed.
    task = Task.load(job.input["data"], job.input["votes"], inputs=not job.input["model"])
    (run,) = read_runs(job.input["run"])
    complete_model(Path(job.output[0]).parent, described(job, task, job.settings)[0], task, run)
