# snakemake --profile profiles/slurm results/figures
# Memory, time and GPUs come from the rules, and grow with each retry. See docs/study.md.
executor: slurm

default-resources:
  # The only edits. Without them, SLURM's defaults apply.
  # slurm_account: my-account
  # slurm_partition: my-partition
  mem_mb: 2000
  runtime: 15

jobs: 100  # in the queue at once
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60

# Short jobs go in batches. A batch of fine-tuning runs takes one GPU, and runs in series on it.
groups:
  estimate_labels: label_batch
  estimate_answers: label_batch
  train_heads: head_batch
  finetune_model: run_batch
  score_runs: score_batch
  draw_figure: figure_batch
  write_table: table_batch
group-components:
  label_batch: 16
  head_batch: 10
  run_batch: 4
  score_batch: 10
  figure_batch: 10
  table_batch: 8
cores: 4  # of one batch
resources:
  gpu: 1
set-resource-scopes:
  gpu: local
