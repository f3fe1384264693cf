# Does a frozen study's shortlist hold under fine-tuning? 15 runs: majority, agg, calibrated and two methods, with three seeds.
# Put your task and the best of its frozen study here. With all seven in `methods`, it is 30 runs.
tasks: [pos]
trainer: finetune
methods: [softmax, ds]
with_default: true
subsets: false
seeds: [0, 1, 2]
models:
  text: distilbert/distilroberta-base
