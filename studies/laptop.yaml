# Three real tasks on a frozen encoder: 810 runs each, on a laptop's CPU.
tasks: [rte, pos, hs_brexit]
trainer: frozen
models:
  text: distilbert/distilroberta-base
