"""How to read a votes file, where its content does not say. Each field is a flag and a config key."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}  # noqa: RUF012

    item: str | None = None
    annotator: str | None = None
    label: str | None = None
    annotators: tuple[str, ...] = ()
    gold_column: str | None = None
    no_gold: bool = False
    layout: Literal["long", "wide"] | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    keep_case: bool = False
    keep_repeats: bool = False
    join_on: str | None = None

    @property
    def named_columns(self) -> list[str]:
        names = (self.item, self.annotator, self.label, self.gold_column, *self.annotators)
        return [name for name in names if name]
