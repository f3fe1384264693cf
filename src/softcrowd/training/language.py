"""The pretrained model for a user who names none. For texts it depends on their language."""

import re

import pandas as pd

from softcrowd.items import Kind
from softcrowd.training.hub import DEFAULT_MODELS, english_words

ENGLISH_TEXTS = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# These were trained to embed a text's meaning. Their last layer drops some of its tone, which the middle one still has.
EMBEDDERS = (ENGLISH_TEXTS, MULTILINGUAL)
# Of the letters, those in words that the English model knows whole. English has 0.8 or more, and others 0.35 or less.
_LEAST_KNOWN = 0.55
_SAMPLE = 2000  # items


def default_model(kind: Kind, inputs: pd.DataFrame, *, frozen: bool = True) -> str:
    """Frozen texts and pairs take a model that was made to embed them. Words and fine-tuning take a general one."""
    assert kind.modality
    if kind.modality == "text" and not _is_english(kind, inputs):
        return MULTILINGUAL
    return ENGLISH_TEXTS if kind.modality == "text" and frozen and not kind.unit else DEFAULT_MODELS[kind.modality]


def _is_english(kind: Kind, inputs: pd.DataFrame) -> bool:
    sample = inputs.sample(min(len(inputs), _SAMPLE), random_state=0)
    prose = " ".join(text for name in kind.columns if name != kind.unit for text in sample[name]).lower()
    words, known = re.findall(r"[^\W\d_]+", re.sub(r"\S*(://|@)\S*", "", prose)), english_words(ENGLISH_TEXTS)
    # Single letters of most scripts are in its vocabulary.
    letters = sum(len(word) for word in words if word in known and word.isascii())
    return letters >= _LEAST_KNOWN * sum(map(len, words))
