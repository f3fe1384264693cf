"""The default for spans: a model of how annotators mark whole spans, and one of the words. See docs/labels.md."""

import numpy as np

from softcrowd.labels.answers import Tags
from softcrowd.labels.marking import Marking
from softcrowd.labels.method import Method
from softcrowd.labels.restraint import Restraint, led_by
from softcrowd.labels.tagger import Tagger

_PASSES = 2  # the words' model learns from the spans, and then helps to weigh them
_DISCOUNT = 0.2  # votes err together, so the scores from n annotators are divided by n to this power
_UNSEEN = 0.02  # the weight of the words' model alone, for the spans that nobody marked
_FLOOR = 1e-6


def segments(tags: Tags) -> np.ndarray:
    """Tag probabilities for every token. Those of a token without votes mean nothing."""
    if not tags.tag.any():
        return np.eye(len(tags.classes))[np.zeros(len(tags.words), int)]
    tags, place = tags.in_text_order()
    counts, has_gold = tags.counts, tags.gold >= 0
    majority = counts == counts.max(axis=1, keepdims=True)
    majority = majority / majority.sum(axis=1, keepdims=True)
    restraint = Restraint(tags, majority, has_gold, worth=len(tags.marks[1]) / len(tags.tag))
    begins = restraint.prior(majority)[:, 1::2].sum(axis=1)

    labelled, marking = has_gold | (tags.item_votes > 0), Marking(tags, begins / begins.mean())
    soft, tagger = marking.tag_probabilities(None), Tagger(tags.words, tags.sentence, len(tags.classes))
    for done in range(1, _PASSES + 1):
        by_words = tagger.held_out(soft, labelled)
        # Words that tell nothing give every token the tags' shares, and so add nothing.
        gains = np.log(by_words + _FLOOR) - np.log(by_words[labelled].mean(axis=0) + _FLOOR)
        soft = marking.tag_probabilities(gains - gains[:, :1], _DISCOUNT if done == _PASSES else 0)
    soft = (1 - _UNSEEN) * soft + _UNSEEN * by_words
    # Gold on a part of a sentence can move the spans beside it, whatever the votes say.
    near_gold = (np.bincount(tags.sentence, has_gold) > 0)[tags.sentence, None]
    is_unanimous = np.count_nonzero(counts, axis=1, keepdims=True) == 1
    return np.where(near_gold, soft, led_by(soft, np.where(is_unanimous, majority, restraint.blend(soft))))[place]


METHOD = Method(segments, "Segments", revision=2, schemes=("spans",), view=Tags.of)
