from softcrowd.datasets.download import fetch
from softcrowd.datasets.registry import SOURCES
from softcrowd.study.job import Job

with Job(snakemake) as job:
    fetch(SOURCES[job.wildcards.name], job.output[0], progress=job.lines.tell)
