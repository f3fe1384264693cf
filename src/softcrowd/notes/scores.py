"""The words of notes on what is measured against gold."""

WORDS = {
    "impossible_gold": "{items:,} items have a probability of 0 for their gold. That counts as {least:g}, and swamps "
    "the NLL and the CLL. The paper's tables use {smoothing:--smoothing}.",
    "index_as_ids": "The gold's index is taken for item ids. If the gold is in the order of the rows instead, pass it "
    "as a list.",
    "no_probabilities": "{items:,} items of {source} have no probabilities, and are left out.",
    "no_column_for_class": "The probabilities have no column for {names:quoted} of {source}, which therefore gets 0.",
}
