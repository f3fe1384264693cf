from softcrowd.study.fitting import train_seed
from softcrowd.study.job import Job

with Job(snakemake) as job:
    train_seed(job)
