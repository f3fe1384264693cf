# Does a frozen study's shortlist hold under fine-tuning? 12 runs: majority, agg and two methods, with three seeds.
# Put your task and the best of its frozen study here. With all seven in `methods`, it is 27 runs.
tasks: [pos]
trainer: finetune
methods: [softmax, ds]
subsets: false
seeds: [0, 1, 2]
models:
  text: distilbert/distilroberta-base
