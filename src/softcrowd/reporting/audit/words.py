"""Plain words for the page: the form of an answer, where the labels come from, and the rule behind each flag."""

from softcrowd.curation.advice import ENOUGH_VOTES
from softcrowd.curation.audit import Audit
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_LABELS = {
    "agg": "Each label is the average of seven ways to count the votes, most of which trust good annotators more",
    "calibrated": "Each label weighs the votes by how often their annotators are right",
    "crowdlab": "Each label weighs the votes and your model's prediction by how reliable each seems",
    "joint": "Each label weighs the votes together with a model of the items' content",
    "standard": "Each label goes by the shares of the votes, which all count alike",
    "opinions": "Each label is the answer that a new annotator is likeliest to give",
    "mean": "Each label is the mean of the votes",
    "graded": "Each label allows for how high and how precisely its annotators rate",
    "robust": "Each label is a mean of the votes that allows for each annotator's offset and noise",
    "ticks": "Each label allows for how readily and how well its annotators tick",
    "segments": "Each label allows for annotators who miss spans or move their edges",
}
_BY_MODEL = "Where nobody else checked their votes, a model of the items can stand in for the others."
_CHOICE_RULES = {
    "near chance": "On a scale from 0 for random answers to 1 for right ones, their skill is under a quarter, and well "
    f"under that of the better annotators. On two even classes, a quarter is 62% right. Where there are "
    f"schools, they follow none a third as well as its members do. {_BY_MODEL}",
    "always one answer": f"95% of {ENOUGH_VOTES} or more votes are for one class, whatever the item.",
    "swaps classes": "They give one class for most items of another, but not for most of its own items. "
    f"They may have misread the task. {_BY_MODEL}",
    "strict or lenient": "They give one class far more often than others do on the same items, such as 40% against "
    "20%, and most of their errors go that way.",
    "copying": "They answer nearly as another annotator does, mistakes included: the two disagree at most a quarter "
    "as often as separate work would make them. All in the group are flagged, since votes cannot show who copied.",
    "poor on gold": "They are surely under 70% right on the items whose true class is known. With more than two "
    "classes, the bar is lower if even the best annotators are near it.",
}
_OFFSET = "than others on the same items, by a third of the votes' standard deviation or more."
_OF_PEERS = "is under 70% of what the others reach among themselves on those sentences."
_OTHER_RULES = {
    "strict": f"They answer lower, or nearer the first step, {_OFFSET}",
    "lenient": f"They answer higher, or nearer the last step, {_OFFSET}",
    "reverses the scale": "Their answers rise where the others' fall: the correlation is under -0.3.",
    "near chance": "The agreement of their answers with the others', or with the gold, is under a third of what a "
    "typical annotator would reach on those items.",
    "always one answer": "95% of their answers are alike, and they follow the items under a third as well as a "
    "typical annotator's would.",
    "copying": _CHOICE_RULES["copying"],
    "ticks too much": "They tick over 1.5 times as many classes as the typical annotator on the same items.",
    "ticks too little": "They tick under 2/3 as many classes as the typical annotator on the same items.",
    "misses spans": f"The share of the others' spans that they find {_OF_PEERS}",
    "marks too much": f"The share of their spans that overlap another's {_OF_PEERS}",
    "moves edges": f"Of the spans that they find, the share with the same start and end {_OF_PEERS}",
    "mistakes types": f"Of the spans that they find, the share with the same type {_OF_PEERS}",
}


def how_labelled(audit: Audit) -> str:
    labels = _LABELS.get(audit.method, "The labels are estimated from the votes")
    method = f" (the method {audit.method})" if audit.method else ""
    return f"{audit.scheme.meaning} {labels}{method}.".strip()


def rule_of(flag: str, scheme: Scheme) -> str:
    return (_CHOICE_RULES if scheme is SINGLE else _OTHER_RULES).get(flag, "")
