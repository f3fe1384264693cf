# Three real tasks that a frozen encoder can learn: 820 runs each, on a laptop's CPU.
tasks: [pos, convabuse, sentiment]
trainer: frozen
models:
  text: distilbert/distilroberta-base
