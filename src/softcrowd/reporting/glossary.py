"""A line on each method and metric, for the study's report."""

from collections.abc import Sequence

from softcrowd.labels.registry import METHODS
from softcrowd.reporting.captions import method_name

_METHODS = {
    "majority": "The most voted class gets all the probability. A single choice's tie goes to the first class.",
    "standard": "Each class gets its share of the votes.",
    "softmax": "The softmax of the vote counts, which leaves every class some probability.",
    "wawa": "Votes are weighted by how often their annotator agrees with the majority.",
    "zbs": "Votes are weighted by skill, and the skills and the labels are revised in turn until they settle.",
    "ds": "Dawid-Skene: it learns which classes each annotator confuses.",
    "glad": "It learns each annotator's skill and each item's difficulty.",
    "mace": "It learns how often each annotator answers without looking.",
    "ebcc": "Like Dawid-Skene, but it allows for annotators who err together.",
    "bwa": "Votes are weighted by a Bayesian estimate of their annotator's precision.",
    "calibrated": "The default: the mean of four models of the annotators, made for probabilities that can be trusted.",
    "opinions": "The chance that a new annotator gives each answer: the vote shares, shrunk by what the crowd shows.",
    "crowdlab": "The votes and a model's held-out prediction, each weighted by how reliable it seems.",
    "joint": "It learns the annotators together with a model of the items' content.",
    "graded": "For a scale: it learns how each annotator shifts and blurs the steps.",
    "median": "For a scale: the middle vote gets all the probability.",
    "ticks": "For several classes an item: it learns how readily and how well each annotator ticks.",
    "segments": "For spans: it learns who misses spans and who moves their edges, and reads the tags as a sequence.",
}

METRICS = {
    "F1": "How well the likeliest class matches the gold, from 0 to 100. A rare class counts as much as a common "
    "one (macro F1); for spans, each whole span counts. Higher is better.",
    "CLL": "Calibrated log-likelihood, as a loss: how good the probabilities are, once one temperature has been "
    "fitted to other test items. Lower is better.",
    "ECE": "Expected calibration error: the mean gap between confidence and accuracy. Lower is better.",
    "TVD": "Total variation distance between the probabilities and the test annotators' vote shares, from 0 to 1. "
    "Lower is better.",
    "MAE, RPS": "On a scale: the mean absolute error in steps, and the ranked probability score, which counts a far "
    "miss for more than a near one. Lower is better.",
    "Class shares": "A model that reads nothing, and always predicts each class's share of the training votes.",
}


def explain(method: str, averaged: Sequence[str], own: Sequence[str]) -> str:
    """``agg`` is the mean of the methods ``averaged``."""
    if method in own:
        return "A method of your own."
    if method == "agg" or "+" in method:
        return f"The mean of {', '.join(map(method_name, averaged if method == 'agg' else method.split('+')))}."
    return _METHODS.get(method) or (METHODS[method].function.__doc__ or "").partition("\n")[0]
