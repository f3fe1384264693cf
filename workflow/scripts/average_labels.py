from softcrowd.study.job import Job
from softcrowd.study.labelling import write_average

with Job(snakemake) as job:
    write_average(job.output[0], job.input["labels"], job.about)
