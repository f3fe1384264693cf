from softcrowd.labels.stored import write_subsets
from softcrowd.study.job import Job

with Job(snakemake) as job:
    write_subsets(job.output[0], job.input["labels"], job.about)
