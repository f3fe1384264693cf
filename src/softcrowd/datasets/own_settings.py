"""The config entry of a user's own task."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from softcrowd.readers.options import ReadOptions
from softcrowd.sections import Section


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(one, bool) for one in values):
        raise ValueError("YAML reads yes, no, on, off, true and false as booleans. Put them in quotes.")
    return values


Texts = Annotated[list[str], BeforeValidator(_listed)]


class TaskSettings(Section):
    model: str | None = None
    trainer: str | None = None


class Columns(Section):
    item: str | None = None
    gold: str | None = None
    text: str | None = None
    text_pair: str | None = None
    tokens: str | None = None
    word: str | None = None
    sentence: str | None = None
    image: str | None = None
    features: str | list[str] | None = None


_USES = {
    "file": {"file", "votes"},
    "column": {"column", "values"},
    "group": {"column", "values", "share", "seed"},
    "time": {"column", "share"},
    "annotators": {"annotators", "column", "values", "share", "seed", "oversample_rare"},
    "random": {"share", "seed", "oversample_rare"},
}


class Holdout(Section):
    by: Literal["file", "column", "group", "time", "annotators", "random"] = "file"
    file: str | None = None
    votes: Texts = []
    column: str | None = None
    values: Texts = []
    annotators: Texts = []
    share: float = Field(0.2, gt=0, lt=1)
    seed: NonNegativeInt = 0
    oversample_rare: bool = False

    @model_validator(mode="before")
    @classmethod
    def _file_name(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.by == "file" and not self.file:
            raise ValueError("Give a `file`, or say how to split with `by`: column, group, time, annotators or random.")
        if unused := sorted(self.model_dump(exclude_defaults=True).keys() - _USES[self.by] - {"by"}):
            raise ValueError(f"`{unused[0]}` has no meaning with `by: {self.by}`. Remove it.")
        if self.by in ("column", "group", "time") and not self.column:
            raise ValueError(f"`by: {self.by}` needs a `column` of the items.")
        if self.by == "annotators" and bool(self.annotators) == bool(self.column and self.values):
            raise ValueError("Name the test pool with `annotators`, or with a `column` of the votes and its `values`.")
        return self


class OwnTask(TaskSettings):
    votes: Texts = Field(min_length=1)
    test: Holdout
    items: str | None = None
    classes: Texts = []
    columns: Columns = Columns()
    read: ReadOptions = ReadOptions()
    target: Literal["truth", "opinions"] = "truth"
    note: str = ""

    @property
    def files(self) -> list[str]:
        return [name for name in (*self.votes, self.items, self.test.file, *self.test.votes) if name]
