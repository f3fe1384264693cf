# The default study: scikit-learn's digits with a simulated crowd. It needs no network.
# Another file (--configfile studies/laptop.yaml) overrides only what it names: lists replace, sections merge.
# docs/reference.md describes every key.

# Built in: digits_input, digits_pool, rte, pos, hs_brexit, md_agreement, convabuse, sentiment, toxicity, cifar10h.
# List your own tasks here too.
tasks: [digits_input, digits_pool]
own_tasks: {}  # such as {reviews: {votes: votes.csv, items: items.csv, test: test.csv}}; see docs/study.md

# `agg` is the mean of these. It and the `majority` baseline are always trained too.
methods: [standard, softmax, wawa, zbs, ds, glad, mace]
# Trained and tested against the rest, but left out of `agg`, the subsets and the heatmaps.
extra_methods: []
with_default: null  # true adds the method that `softcrowd fit` uses, such as calibrated; null does unless a task is fine-tuned
own_methods: {}  # such as {mine: "methods.py:mine"}; they join extra_methods
engine: native  # or crowdkit, the paper's library

seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
subsets: true  # also train every average of two or more methods, with the first six seeds

trainer: frozen  # linear heads on fixed features; or finetune, the paper's protocol
models:  # a Hugging Face name, name@revision, or a local folder
  text: distilbert/distilroberta-base
  image: facebook/dinov2-small
max_length: 512  # tokens

finetune:
  epochs: 5
  batch_size: 8
  learning_rate: 2.0e-5
  warmup_steps: 200
  weight_decay: 0.0
keep_models: []  # methods whose models are saved for `softcrowd predict`, such as [agg]

hardware:
  device: auto  # or cpu, mps, cuda, cuda:1
  precision: auto  # the quickest that suits the device; or float32, bfloat16, float16
  piece_size: null  # at most this many examples in one pass through the model; lower it to save memory

method_settings: {}  # such as {ds: {rounds: 100, tolerance: null}}
task_settings: {}  # such as {pos: {model: google-bert/bert-base-cased, keep_traces: false}}

evaluation:
  halvings: 5  # of the test set, for the CLL
  bins: 15  # of the reliability diagrams
  alpha: 0.05
  baseline: majority  # what the verdict compares each method with

learning_curve:  # for the target results/learning_curve
  target_accuracy: 0.95
  repeats: 5
  method: agg

figures:
  dpi: 200
