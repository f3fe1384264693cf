from pathlib import Path

from softcrowd.study.job import Job
from softcrowd.study.run_files import described
from softcrowd.tables import read_about
from softcrowd.task import Task
from softcrowd.training.image_reading import recorded_reading
from softcrowd.training.keeping import keep_head
from softcrowd.training.runs import read_runs

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], inputs=not job.input["model"])
    (run,) = read_runs(job.input["runs"], [job.wildcards.method])
    description, pretrained = described(job, task, job.settings)
    encoded, folder = read_about(job.input["features"]), Path(job.output[0]).parent
    keep_head(folder, description, task, run, pretrained, encoded.get("scaling", {}), recorded_reading(encoded))
