"""What a tool's module declares, and the export that it turns into votes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, choices, names
from softcrowd.readers.apply import apply
from softcrowd.readers.formats.records import Record, RowsOf
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.infer.surveys import survey
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading, one_question, unsure
from softcrowd.readers.selection import item_key
from softcrowd.readers.sheet import ROW, Sheet, bare, cell_text
from softcrowd.readers.spec import Spec

_REMARKS = ("comment", "comments", "feedback", "notes", "submit")


@dataclass(frozen=True)
class Tool:
    """A flat export is known by its ``signatures``, sets of plain column names of which it has one whole, and then by
    ``recognises``. A nested one is known by a record that the tool ``owns``; ``rows_of`` makes a table of it.
    An export ``in_pieces`` is a folder of files that only make sense together. One that ``has_remarks``
    has a box for comments beside the questions.
    """

    name: str
    read: Callable[["Export"], Reading]
    signatures: Sequence[set[str]] = ()
    recognises: Callable[[Sheet, ReadOptions], bool] | None = None
    owns: Callable[[Record], bool] | None = None
    rows_of: RowsOf | None = None
    in_pieces: bool = False
    has_remarks: bool = False
    a_file_an_annotator: bool = False

    def wrote(self, sheet: Sheet, options: ReadOptions) -> bool:
        present = {names.plain(column) for column in sheet.table}
        if self.signatures and not any(signature <= present for signature in self.signatures):
            return False
        return self.recognises(sheet, options) if self.recognises else bool(self.signatures)


class Export:
    """A tool's table, which its module may change before it names the roles. Questions have the prefix ``Answer.``."""

    def __init__(self, tool: Tool, sheet: Sheet, options: ReadOptions) -> None:
        self.tool, self.options, self._sheet, self.table = tool, options, sheet, sheet.table.copy()

    @property
    def sheet(self) -> Sheet:
        return replace(self._sheet, table=self.table)

    def column(self, *usual: str) -> str | None:
        return names.first(self.table, usual)

    def folded(self, *usual: str) -> pd.Series:
        """A column in lower case, or blanks if the export has none."""
        column = self.column(*usual)
        return self.table[column].str.casefold() if column else pd.Series("", self.table.index, dtype="str")

    def prefixed(self, prefix: str = ANSWER) -> list[str]:
        return [column for column in self.table if column.casefold().startswith(prefix.casefold())]

    def time_votes(self, start: str, end: str, page: pd.Series | None = None, form: str = "ISO8601") -> None:
        """Add the column ``_seconds``. The votes that start together on one ``page`` share its time."""
        started, ended = (cells.as_times(self.folded(name), form) for name in (start, end))
        pages = None if page is None else page + started.astype(str)
        self.table["_seconds"] = (ended - started).dt.total_seconds() / (
            1 if pages is None else pages.map(pages.value_counts())
        )

    def question(self, answers: Sequence[str]) -> str:
        """The one among ``answers``. A lone single choice goes before ticks or spans, unless their scheme is named."""
        table, wanted, scheme = self.table, self.options.label, self.options.named_scheme
        if wanted:
            meant = [name for name in answers if names.plain(wanted) in (names.plain(bare(name)), stem(name))]
            return meant[0] if len(meant) == 1 else self.sheet.find(wanted, option("label"))
        used = [name for name in answers if (table[name] != "").any()]
        used = [name for name in used if not (self.tool.has_remarks and stem(name) in _REMARKS)] or used
        used = [name for name in used if not is_note(name, table[name])] or used
        problems = {name: found for name in used if (found := choices.unreadable(table[name]))}
        if used and len(problems) == len(used):
            said = (
                f"{bare(name)!r} holds {what} ({self.sheet.unit} {place})" for name, (place, what) in problems.items()
            )
            raise choices.refusal(self.sheet.name, "; ".join(said))
        used = [name for name in used if name not in problems]
        stated = [name for name in used if scheme and choices.stated_scheme(table[name]) is scheme]
        single = [name for name in used if not choices.problem(table[name])]
        return one_question(self.sheet, stated or (single if len(single) == 1 else used))

    def read(
        self,
        item: str | None,
        annotator: str | None,
        label: str | None = None,
        *,
        answers: Sequence[str] | None = None,
        inputs: Sequence[str] | None = None,
        own: Sequence[str] = (),
        **more: Any,
    ) -> Reading:
        """The flags override these roles. By default, all but the answers and the tool's ``own`` columns are inputs.

        ``more`` are other fields of the spec.
        """
        sheet, options, table = self.sheet, self.options, self.table
        answers = self.prefixed() if answers is None else answers
        taken = (*answers, *own, item, annotator, label, more.get("gold"), more.get("seconds"))
        inputs = [name for name in table if name not in taken] if inputs is None else inputs
        key = item_key(sheet, options.item) or [item or ""]
        annotator = sheet.find(options.annotator, option("annotator")) if options.annotator else annotator
        if options.gold_column:
            more["gold"] = sheet.find(options.gold_column, option("gold_column"))
        for role, column in (("item", key[0]), ("annotator", annotator)):
            if column != ROW and (column not in table or not (table[column] != "").any()):
                by_file = f" If each file is one annotator's, pass {option('annotator_from_file', True)}."
                raise InputError(
                    f"{sheet.name}: this {self.tool.name} export does not name the {role}s. Give a column with "
                    f"{option(role)}.{by_file * (role == 'annotator')}"
                )
        label = label or self.question(answers)
        spec = Spec(sheet, "long", key, annotator, label, inputs=[name for name in inputs if name != annotator], **more)
        reading = apply(spec)
        reading.layout, reading.keywords = f"{self.tool.name} export", {"label": bare(label)}
        others = [name for name in answers if name != label and bare(name) not in options.questions]
        if others := [name for name in others if (table[name] != "").any()]:
            reading.said["others"] = f"answers not read={quoted(map(bare, others))}"
        if not options.label and (several := [name for name in others if choices.problem(table[name])]):
            readable = [bare(name) for name in several if not choices.unreadable(table[name])]
            fix = f" To read all, pass {option('questions', [bare(label), *readable])}." if readable else ""
            reading.doubt(
                f"the votes are the answers to {bare(label)!r}. {quoted(map(bare, several))} is multi-label "
                f"or span data, and is left out.{fix}"
            )
        return reading

    def read_survey(self, who: str | None, columns: Sequence[str], texts: Mapping[str, str]) -> Reading:
        """For a row a respondent. The items are among ``columns``, and may have ``texts``."""
        spec = survey(Profile(self.sheet, self.options), self.options, who, columns, texts)
        reading = apply(replace(spec, scheme=self.options.named_scheme))
        reading.layout, reading.keywords = f"{self.tool.name} export", {}
        return reading

    def pick_one(self, column: str, why: str) -> InputError:
        """For rows that must not be pooled, with the option that reads those of each value of the ``column``."""
        values = [value for value in self.table[column].unique() if value]
        return unsure(self.sheet, why, {f"you want {value!r}": {"where": [f"{column}={value}"]} for value in values})


def stem(answer: str) -> str:
    return names.plain(bare(answer).removesuffix(".label"))


def as_lists(column: pd.Series, joiner: str) -> pd.Series:
    """Where the tool puts ``joiner`` between several ticks, the cell becomes a list, which no single choice is."""
    several = column.str.contains(joiner, regex=False) & ~column.str.startswith(("[", "{"))
    listed = {cell: cell_text([part.strip() for part in cell.split(joiner)]) for cell in column[several].unique()}
    return column.map(lambda cell: listed.get(cell, cell)) if listed else column


def is_note(name: str, column: pd.Series) -> bool:
    """Prose, or a field named as a remark that most leave empty."""
    is_remark = names.has_word(name, (*_REMARKS, "note", "why", "reason", "remarks"))
    return cells.are_prose(column) or cells.are_times(column) or (is_remark and (column != "").mean() < 0.5)


def beside(inputs: Mapping[str, Any], own: Mapping[str, Any]) -> Record:
    """One row of the user's ``inputs`` and the tool's ``own`` fields. An input gives way where their names clash."""
    clashes = {key for key in inputs if key in own or str(key).casefold().startswith(ANSWER.casefold())}
    return {f"data.{key}" if key in clashes else key: value for key, value in inputs.items()} | dict(own)


def text_or_image(content: Any) -> Record:
    """For tools that keep a text and the address of an image in the same field."""
    path = str(content).partition("?")[0].casefold()
    is_image = path.endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")) and "/" in path
    is_address = path.startswith(("http://", "https://", "s3://", "gs://")) and " " not in path
    return {"image" if is_image else "url" if is_address else "text": content}
