# The paper's text tasks on a frozen encoder, with hs_brexit in place of toxicity. docs/study.md compares the findings.
tasks: [rte, pos, hs_brexit]
trainer: frozen
models:
  text: distilbert/distilroberta-base
