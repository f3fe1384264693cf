"""The study's figures and tables by name, with the words that explain them."""

from collections.abc import Mapping
from typing import NamedTuple

from softcrowd.labels.registry import METHODS


class FigureKind(NamedTuple):
    table: str
    caption: str


FIGURES = {
    "gains": FigureKind(
        "verdict",
        "What each method gains over the baseline. A bar that lies wholly to the right of the line is a clear gain.",
    ),
    "significance": FigureKind(
        "significance",
        "Read along a row: a blue cell means that the row's method is significantly better than the column's, "
        "an orange cell that it is worse, and a grey cell that the seeds show no difference. "
        "The numbers are the row's gain.",
    ),
    "significance_strict": FigureKind(
        "significance", "The same tests, corrected for every pair of methods at once, so fewer pass."
    ),
    "subsets": FigureKind(
        "subsets",
        "Each point is the mean over all averages of that many methods, so a curve that improves to the right "
        "says that averaging more methods helps.",
    ),
    "reliability": FigureKind(
        "calibration",
        "Bars that end on the diagonal are well calibrated; bars below it are overconfident, and bars "
        "above it underconfident.",
    ),
    "reliability_scaled": FigureKind(
        "calibration", "The same after temperature scaling, with a temperature that suits the test set."
    ),
    "tvd": FigureKind(
        "calibration",
        "The more items lie near 0, the closer the model comes to the test annotators' vote shares.",
    ),
}

TABLES = {
    "label_quality": "How well each method's labels match the gold of the training items.",
    "performance": "F1 (%) and calibrated log-likelihood (CLL, lower is better) on the shifted test set: "
    "the mean and standard deviation over seeds, with the best in bold.",
    "significance": "Two-sided Mann-Whitney tests over seeds. The outcomes are for the first method, under the "
    "Bonferroni correction for one row of the heatmap and (strict) for all of it. A pair outside the heatmap is "
    "corrected for every method of the study. The paired test is Wilcoxon's.",
    "significance_score": "Significant wins minus significant losses against the other methods, over all tasks.",
    "subsets": "Mean score and 95% interval by the number of methods averaged. * is better than one method, + "
    "better than the last size marked +. The pooled runs share seeds and methods, so they are not independent.",
    "calibration": "Expected calibration error (ECE, x 100) before and after temperature scaling, and total "
    "variation distance (TVD) from the test votes before it. All are for the mean logits of the seeds.",
    "verdict": "Each method's gain over the baseline: more F1 (points) and less CLL, so above 0 is better. Low "
    "and high come from a paired bootstrap over seeds and test items, and hold for all of a task's rows at once.",
    "class_shares": "Each method's gain, in the same way, over always predicting the class shares. Here the CLL of "
    "both is taken with an offset for each class beside the temperature, so that both know the test set's shares.",
    "runs": "Every run.",
}

_NAMES = {name: method.title for name, method in METHODS.items()} | {"agg": "Agg"}


def method_name(method: str) -> str:
    """As the paper prints it. A user's own method keeps its name."""
    return "+".join(_NAMES.get(part, part) for part in method.split("+"))


def subject(about: Mapping[str, str], note: str = "") -> str:
    """What a figure or table shows: the ``task``, and the ``caption`` that names its trainer and model."""
    return f"{about['task']}: {about['caption']}" + (f" ({note})" if note else "")
