"""The default for spans: a model of how annotators mark whole spans, and one of the words. See docs/schemes.md."""

import numpy as np

from softcrowd.evaluation.spans import spans_of
from softcrowd.labels.answers import Tags
from softcrowd.labels.marking import Marking
from softcrowd.labels.method import Method
from softcrowd.labels.tagger import Tagger
from softcrowd.schemes.spans import best_tags

_PASSES = 2  # the words' model learns from the spans, and then helps to find them
_EAGERNESS = 1.0  # added to the log-odds of being in a span, when the words' model suggests candidates
_DISCOUNT = 0.2  # votes err together, so the scores from n annotators are divided by n to this power
_UNSEEN = 0.02  # the weight of the words' model alone, for the spans that are not among the candidates
_FLOOR = 1e-6


def segments(tags: Tags) -> np.ndarray:
    """Tag probabilities for every token. Those of a token without votes mean nothing."""
    if not tags.tag.any():
        return np.eye(len(tags.classes))[np.zeros(len(tags.words), int)]
    labelled = tags.gold >= 0
    labelled[tags.item] = True
    soft, tagger = Marking(tags).tag_probabilities(None), Tagger(tags.words, tags.sentence, len(tags.classes))
    for done in range(1, _PASSES + 1):
        by_words = tagger.held_out(soft, labelled)
        logs = np.log(by_words + _FLOOR)
        eager = best_tags(logs + _EAGERNESS * (np.arange(len(tags.classes)) > 0), tags.classes, tags.sentence)
        marking = Marking(tags, spans_of(np.where(labelled, eager, 0), tags.classes, tags.sentence))
        # Words that tell nothing give every token the tags' shares, and so add nothing.
        gains = logs - np.log(by_words[labelled].mean(axis=0) + _FLOOR)
        soft = marking.tag_probabilities(gains - gains[:, :1], _DISCOUNT if done == _PASSES else 0)
    return (1 - _UNSEEN) * soft + _UNSEEN * by_words


METHOD = Method(segments, "Segments", schemes=("spans",), view=Tags.of)
