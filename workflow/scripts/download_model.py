import pandas as pd

from softcrowd.study.job import Job
from softcrowd.tables import write_table
from softcrowd.training.hub import fetch_model

with Job(snakemake) as job:
    model = fetch_model(job.untracked["model"])
    files = pd.DataFrame({"file": sorted(path.name for path in model.folder.iterdir())})
    folder = "" if model.commit else str(model.folder)  # the hub's client knows where its cache is
    write_table(job.output[0], files, {**job.about, "folder": folder, "commit": model.commit})
