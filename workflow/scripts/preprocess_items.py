from softcrowd.datasets.task import Items
from softcrowd.study.fitting import model_folder
from softcrowd.study.job import Job
from softcrowd.training.feeds import write_inputs

with Job(snakemake) as job:
    items = Items(job.input["data"])
    rows = items.test if job.wildcards.part == "test" else items.voted
    folder = model_folder(job.input["model"])
    write_inputs(job.output[0], items, rows, folder, job.settings.get("max_length", 0), job.about)
