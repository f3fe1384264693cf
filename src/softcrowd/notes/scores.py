"""The words of notes on what is measured against gold."""

_DRAW = "`softcrowd next` draws one with {--gold_sample}."
WORDS = {
    "rates_need_gold": "Rates need gold. Annotators can share a bias, which their votes cannot show, so an interval "
    "from votes alone would mislead. Give the true answers of a random sample with {--gold}, or name the models with "
    "{--candidates} if people have voted on one. " + _DRAW,
    "gold_is_no_sample": "The gold is no random sample of the items: {how}. So no interval from it would hold. Use "
    "the gold of a random sample alone, without any control items of the export. " + _DRAW,
    "gold_of_one_class": "every gold item is {name!r}, and by the votes only {voted:.0%} of all are",
    "impossible_votes": "{items:,} items have a probability of 0 for some of their votes. That counts as {least:g}, "
    "and swamps the cross-entropy. {smoothing:--smoothing} spreads a little first.",
    "gold_may_be_no_sample": "The gold does not look like a random sample: {how}. Unless it was drawn at random, do "
    "not trust these intervals.",
    "in_slice": "in {name!r}, {how}",
    "little_gold": "Under {least} items have gold, so the intervals are rough. It takes two to give any.",
    "little_gold_in_slices": "Under {least} items have gold in {names:quoted 5}, so the intervals there are rough. It "
    "takes two to give any.",
    "label_sample": "Have people label these {items:counted item}, which were drawn at random. Skip none, as the hard "
    "ones count too. Then give their answers to `softcrowd rates` with {--gold}.",
    "sample_replaces_gold": "The present gold is no random sample: {how}. So leave it out of the rates.",
    "width_of_rate": "With {gold:counted gold item}, the widest interval, for {name!r}, should be about {points:.1f} "
    "points wide.",
    "width_of_mean": "With {gold:counted gold item}, the interval of the mean should be about {width:.2g} wide.",
    "width_by_gold": "That goes by how well the votes predict the {gold:,} gold items so far.",
    "width_by_votes": "That is for the gold alone, if it varies as the votes do. Good annotators narrow it.",
    "only_shared_items": "The results have different items, so all are scored on the {items:,} that they share.",
    "few_groups": "There are only {groups} groups to redraw, so the intervals are rough.",
    "impossible_gold": "{items:,} items have a probability of 0 for their gold. That counts as {least:g}, and swamps "
    "the NLL and the CLL. The paper's tables use {smoothing:--smoothing}.",
    "index_as_ids": "The gold's index is taken for item ids. If the gold is in the order of the rows instead, pass it "
    "as a list.",
    "no_probabilities": "{items:,} items of {source} have no probabilities, and are left out.",
    "no_column_for_class": "The probabilities have no column for {names:quoted} of {source}, which therefore gets 0.",
}
