from softcrowd.study.job import Job
from softcrowd.study.labelling import write_subsets

with Job(snakemake) as job:
    write_subsets(job.output[0], job.input["labels"], job.about)
