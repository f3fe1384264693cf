"""The kinds of input. ``training/inputs`` says how each meets a model."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Kind:
    """``columns`` hold an item's input. ``modality`` picks the default pretrained model: text, image, or none.

    Items that share a value of the ``unit`` column are one example, and stay together in any split.
    """

    name: str
    columns: tuple[str, ...]
    modality: str | None
    unit: str | None = None

    @property
    def readable(self) -> tuple[str, ...]:
        """The columns that can be shown as text."""
        return self.columns if self.modality == "text" else ()

    def units(self, items: pd.DataFrame) -> np.ndarray:
        return pd.factorize(items[self.unit])[0] if self.unit else np.arange(len(items))

    def examples(self, items: pd.DataFrame) -> list[bytes]:
        """For each item, bytes that are equal exactly when two items' examples are."""
        return [repr(row).encode() for row in zip(*(items[name] for name in self.columns), strict=True)]


class _Tokens(Kind):
    def examples(self, items: pd.DataFrame) -> list[bytes]:
        units = self.units(items)
        sentences = [repr(words).encode() for words in items["word"].groupby(units).agg(list)]
        return [sentences[unit] for unit in units]


class _Image(Kind):
    def examples(self, items: pd.DataFrame) -> list[bytes]:
        return items["image"].tolist()


class _Features(Kind):
    def examples(self, items: pd.DataFrame) -> list[bytes]:
        return [np.asarray(vector, float).tobytes() for vector in items["features"]]


TEXT = Kind("text", ("text",), "text")
PAIR = Kind("pair", ("text", "text_pair"), "text")
TOKENS = _Tokens("tokens", ("word", "sentence"), "text", unit="sentence")
IMAGE = _Image("image", ("image",), "image")
FEATURES = _Features("features", ("features",), None)
KINDS = {kind.name: kind for kind in (TEXT, PAIR, TOKENS, IMAGE, FEATURES)}


def input_digests(kind: Kind, items: pd.DataFrame) -> list[str]:
    """For each item, a hash of all that its features depend on: its example, and its place in that."""
    units = kind.units(items)
    places = pd.Series(units).groupby(units).cumcount()
    pairs = zip(places, kind.examples(items), strict=True)
    return [hashlib.sha256(b"%d " % place + example).hexdigest()[:32] for place, example in pairs]
