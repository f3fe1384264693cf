# The paper itself: 3,240 fine-tuning runs. docs/study.md gives the cost, and ways to lower it.
# toxicity needs two files from Kaggle in the mirror folder: see docs/study.md.
tasks: [rte, pos, toxicity, cifar10h]
trainer: finetune
with_default: false
models:
  text: FacebookAI/roberta-base
  image: google/vit-base-patch16-224-in21k
