"""Stretches of a text, each of a type. An item is a token, and its label a BIO tag.

O is outside every span, B- begins one, and I- goes on with it.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.schemes.single import Single

OUTSIDE = "O"
# BIOES and BILOU also mark a span's last token (E, L), and a span of one token (S, U).
_TAG = re.compile(r"([BIESLU])[-_](.+)|([BI])", re.IGNORECASE)
_BEGINS = ("B", "S", "U")
_UNTYPED = "span"


class Spans(Single):
    name = "spans"
    picks_one = False
    empty_is_vote = True
    of_tokens = True

    def parse(self, picks: Sequence[Any]) -> str | None:
        """A token's tag. A bare type goes on with a span of that type, or else begins one."""
        pick = super().parse(picks)
        if pick is None:
            return None
        if str(pick) in (OUTSIDE, "o", "0", "_"):
            return OUTSIDE
        if not (tag := _TAG.fullmatch(str(pick))):
            return f"I-{pick}"
        place = (tag[1] or tag[3]).upper()
        return f"{'B' if place in _BEGINS else 'I'}-{tag[2] or _UNTYPED}"

    def names(self, label: str) -> list[str]:
        return [] if label == OUTSIDE else [label[2:]]

    def respelt(self, label: str, spelling: Mapping[str, str], classes: Sequence[str]) -> str:
        return label if label == OUTSIDE else label[:2] + spelling[label[2:]]

    def classes(self, names: Sequence[str]) -> list[str]:
        return [OUTSIDE, *(f"{place}-{name}" for name in names for place in "BI")]


def is_tag(label: str) -> bool:
    return label == OUTSIDE or (_TAG.fullmatch(label) is not None and label[0].isupper())


def valid_tags(tags: pd.Series, follows: np.ndarray) -> pd.Series:
    """An I- that goes on with nothing becomes a B-. A tag ``follows`` if it is for the token after the one before."""
    kinds = tags.str[2:]
    goes_on = follows & (kinds == kinds.shift()).to_numpy()
    return tags.mask(tags.str.startswith("I-").to_numpy() & ~goes_on, "B-" + kinds)


def span_edges(tags: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last row of each span, in valid tags that are in reading order."""
    goes_on = np.append(tags.str.startswith("I-").to_numpy()[1:], False)
    is_last = (tags != OUTSIDE).to_numpy() & ~goes_on
    return np.flatnonzero(tags.str.startswith("B-").to_numpy()), np.flatnonzero(is_last)


SPANS = Spans()
