from softcrowd.labels.stored import write_average
from softcrowd.study.job import Job

with Job(snakemake) as job:
    write_average(job.output[0], job.input["labels"], job.about)
