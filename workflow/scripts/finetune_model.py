from pathlib import Path

from softcrowd.study.fitting import finetune_run
from softcrowd.study.job import Job

with Job(snakemake) as job:
    # Neither is a declared output: Snakemake would delete those when it restarts the job.
    run = Path(job.output[0]).relative_to("results/runs").with_suffix("")
    finetune_run(job, checkpoints="results/checkpoints" / run, kept="results/models" / run)
