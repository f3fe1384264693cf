"""What the items are: the kinds of input, and the columns that hold them. ``training/inputs`` feeds them to models."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from softcrowd.errors import quoted

# An image's content, its file, or an address.
ImageSource: TypeAlias = bytes | Path | str
# The forms that a file can give inputs in: the kind of input, and the role of each column.
FORMS = {
    "text": ("text", ("text",)),
    "pair": ("pair", ("text", "text_pair")),
    "word": ("tokens", ("word", "sentence")),
    "tokens": ("tokens", ("tokens",)),
    "image": ("image", ("image",)),
    "vector": ("features", ("features",)),
    "numbers": ("features", ()),
}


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


@dataclass(frozen=True)
class InputColumns:
    """The ``names`` of the columns, in the order of the ``form``'s roles. ``numbers`` has any number of them."""

    form: str
    names: tuple[str, ...]

    @property
    def kind(self) -> str:
        return FORMS[self.form][0]

    def __str__(self) -> str:
        return f"{self.kind} from {quoted(self.names, 4)}"


def usual_columns(kind: str) -> InputColumns:
    """The columns that a task stores a kind of input in."""
    return next(InputColumns(form, roles) for form, (of, roles) in FORMS.items() if of == kind)


@dataclass(frozen=True)
class Inputs:
    """What a model reads. ``table`` has item and the kind's columns, from those ``columns`` of the file ``name``."""

    table: pd.DataFrame
    columns: InputColumns
    name: str

    @property
    def kind(self) -> Kind:
        return KINDS[self.columns.kind]


@dataclass(frozen=True)
class Content:
    """Standardised ``features``, a row for each of the ``items``. Each of the ``groups`` is held out whole.

    ``ngrams`` is a sparse matrix of further features, for a head that chooses between the two.
    """

    items: pd.Index
    features: np.ndarray
    groups: np.ndarray
    ngrams: Any = None


@dataclass(frozen=True)
class Shown:
    """What a person sees of the items. Unlike a model's inputs, some may be missing or unreadable.

    ``texts`` has item and the columns of text, of which a ``pair`` belongs side by side. ``images`` go by item.
    """

    name: str = "the votes"
    texts: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["item"], dtype="str"))
    images: Mapping[str, Sequence[ImageSource]] = field(default_factory=dict)
    pair: tuple[str, ...] = ()
