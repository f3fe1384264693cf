"""How one table is read. Inference makes a spec, and applying it involves no guess."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from softcrowd.readers.options import Layout
from softcrowd.readers.reading import FILE_NAME, MOST_LISTED, Doubt
from softcrowd.readers.sheet import NOBODY, ROW, Sheet
from softcrowd.schemes.scheme import Scheme


@dataclass
class Spec:
    """The roles of the columns of ``sheet``, which ``reshape`` may have made of the file's table.

    The columns ``item`` name an item together. In a matrix, ``columns`` gives the annotator, the item or the class
    that each column of votes stands for. ``inputs`` describe the items, ``traits`` the annotators, and
    ``texts`` are those of a survey's items.
    ``keywords`` are the options that reshaped the table, and ``unvoted`` counts the rows that gave nothing.
    ``dropped`` marks the rows that are no votes, by the reason. Of repeats, the last by ``order`` counts.
    """

    sheet: Sheet
    layout: Layout
    item: list[str] = field(default_factory=list)
    annotator: str | None = None
    label: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    gold: str | None = None
    seconds: str | None = None
    dropped: dict[str, pd.Series] = field(default_factory=dict)
    order: pd.Series | None = None
    inputs: list[str] = field(default_factory=list)
    traits: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    scheme: Scheme | None = None
    unvoted: int = 0
    doubts: list[Doubt] = field(default_factory=list)
    keywords: dict[str, Any] = field(default_factory=dict)

    def doubt(self, message: str, *, grave: bool = False) -> None:
        self.doubts.append(Doubt(message, grave))

    def as_keywords(self) -> dict[str, Any]:
        """The options that give this reading."""
        found: dict[str, Any] = {"layout": self.layout, "item": tuple(self.item)}
        listed = tuple(self.columns) if len(self.columns) <= MOST_LISTED else ()
        if self.layout == "wide":
            found["annotators"] = () if self.label else listed
        elif self.layout == "annotator-rows":
            found |= {"item": listed, "annotator": self.annotator or ROW}
        elif self.layout != "counts" and self.annotator != FILE_NAME:
            found["annotator"] = self.annotator or NOBODY
        found |= {"label": self.label, "gold_column": self.gold} | self.keywords
        return {name: value for name, value in found.items() if value and value not in ("{annotator}", ("{item}",))}
