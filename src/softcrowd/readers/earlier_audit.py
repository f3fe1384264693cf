"""The folder of an earlier audit, as any release wrote it, and as a spreadsheet may have saved it since."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.files import PathLike
from softcrowd.readers.formats.sources import read_sheets
from softcrowd.readers.headers import with_required_header
from softcrowd.readers.keyed import numbers, unguarded
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet

VOTES_COLUMN = "votes_by_answer"
AGREEMENT = ["value", "low", "high"]
_NEEDED = {
    "items.csv": ("item", "label", "relabel_rank", "votes", "control"),
    "annotators.csv": ("annotator", "votes", "flag", "judged_votes"),
    "agreement.csv": ("measure", *AGREEMENT),
}
_QUALITIES = ("quality", "quality_low", "quality_high", "quality_majority", "peer_agreement")
# Each scheme's audit has a measure that the ones after it lack.
_SCHEMES = {
    "span_f1": "spans",
    "tick_agreement": "multilabel",
    "ordinal_alpha": "ordinal",
    "interval_alpha": "numeric",
    "pairwise": "single",
}
_FALSE = ("", "0", "false", "falsch", "faux", "falso", "onwaar")  # as spreadsheets save it
_PAGE_TABLE = re.compile(r'id="agreement">\s*<script type="application/json">(.*?)</script>', re.DOTALL)
_PAGE_MEASURES = {"Pairwise": "pairwise", "Fleiss' kappa": "fleiss_kappa", "Krippendorff's alpha": "krippendorff_alpha"}


@dataclass(frozen=True)
class EarlierAudit:
    """One question's tables, with ids and labels as the files have them. ``agreement`` is indexed by measure.

    ``votes`` is None unless the folder lists them. It has item, annotator and label, and for spans a row a span.
    ``scheme`` is a name, or None if the folder does not show it.
    """

    name: str
    items: pd.DataFrame
    annotators: pd.DataFrame
    agreement: pd.DataFrame
    votes: pd.DataFrame | None
    scheme: str | None
    is_first_release: bool = False


def read_earlier(path: PathLike) -> dict[str, EarlierAudit]:
    """By question. A lone question has the name ""."""
    folder = _checked_folder(Path(path))
    items, people = _sheet(folder / "items.csv"), _sheet(folder / "annotators.csv")
    is_first_release = "quality_majority" in people.table and "caveat" not in people.table
    measures = None if is_first_release or not (folder / "agreement.csv").exists() else _sheet(folder / "agreement.csv")
    has_questions = "question" in people.table and "question" in items.table
    found = {}
    for question in items.table["question"].unique() if has_questions else [""]:
        own_items, own_people = (_of_question(sheet, question) for sheet in (items, people))
        agreement = _page_agreement(folder) if measures is None else _agreement(_of_question(measures, question))
        scheme = next((name for measure, name in _SCHEMES.items() if measure in agreement.index), None)
        earlier = EarlierAudit(
            str(folder),
            _items(own_items, scheme),
            _with_numbers(own_people, ["votes", "judged_votes"], _QUALITIES),
            agreement,
            _votes(own_items.table),
            "single" if is_first_release else scheme,
            is_first_release,
        )
        _check_whole(earlier)
        found[unguarded(question)] = earlier
    if not len(items.table):
        raise InputError(f"{items.name} has a header and no rows. Audit the earlier votes again.")
    return found


def _checked_folder(folder: Path) -> Path:
    hint = f"{option('since')} takes the folder that an earlier audit wrote."
    if not folder.exists():
        raise InputError(f"There is no folder {folder}. {hint}")
    if not folder.is_dir():
        if (folder.parent / "annotators.csv").exists() and folder.name in (*_NEEDED, "report.html"):
            return folder.parent
        raise InputError(f"{folder} is a file. {hint}")
    if lacking := [name for name in ("items.csv", "annotators.csv") if not (folder / name).is_file()]:
        patterns = "*/annotators.csv", "audit/*/annotators.csv", "results/audit/*/annotators.csv"
        inside = sorted(file.parent for pattern in patterns for file in folder.glob(pattern))
        offer = f" Did you mean {option('since', str(inside[0]))}?" if inside else ""
        raise InputError(f"{folder} has no {' or '.join(lacking)}. {hint}{offer}")
    return folder


def _sheet(path: Path) -> Sheet:
    sheet = with_required_header(read_sheets(path, ReadOptions())[0])
    if lacking := [column for column in _NEEDED[path.name] if column not in sheet.table]:
        raise InputError(
            f"{path} is not as an audit writes it: it lacks the columns {quoted(lacking)}. "
            f"Give {option('since')} an audit's folder, or audit the earlier votes again."
        )
    return sheet


def _of_question(sheet: Sheet, question: str) -> Sheet:
    if not question or "question" not in sheet.table:
        return sheet
    return replace(sheet, table=sheet.table[sheet.table["question"] == question])


def _with_numbers(sheet: Sheet, filled: Sequence[str], optional: Sequence[str]) -> pd.DataFrame:
    """The table with those columns as numbers. The ``optional`` ones are NaN where they are empty or absent."""
    table = sheet.table.reindex(columns=list(dict.fromkeys([*sheet.table, *optional])), fill_value="")
    for column in (*filled, *optional):
        rows = table[[column]] if column in filled else table.loc[table[column] != "", [column]]
        table[column] = numbers(replace(sheet, table=rows), [column])[column] if len(rows) else float("nan")
    return table


def _items(sheet: Sheet, scheme: str | None) -> pd.DataFrame:
    """The inputs follow the audit's own columns, and may have the name of another scheme's."""
    columns = list(sheet.table)
    is_numeric = scheme == "numeric" or (scheme is None and "confidence" not in columns)
    optional = ["sd"] if is_numeric else ["confidence", "confidence_majority"]
    table = _with_numbers(sheet, ["votes", "label"] if is_numeric else ["votes"], optional)
    table["control"] = ~table["control"].str.casefold().isin(_FALSE)
    return table.filter(["item", "label", "votes", "control", "label_majority", *optional])


def _agreement(sheet: Sheet) -> pd.DataFrame:
    return _with_numbers(sheet, [], AGREEMENT).set_index("measure")[AGREEMENT]


def _page_agreement(folder: Path) -> pd.DataFrame:
    """The first release kept its agreement in the page alone."""
    with suppress(OSError, ValueError, KeyError):
        if table := _PAGE_TABLE.search((folder / "report.html").read_text("utf-8")):
            rows = {_PAGE_MEASURES[name]: values for name, *values in json.loads(table[1])["rows"]}
            return pd.DataFrame.from_dict(rows, "index", float, AGREEMENT)
    return pd.DataFrame(columns=AGREEMENT, dtype=float)


def _votes(items: pd.DataFrame) -> pd.DataFrame | None:
    """None too if they do not say who cast them, or a spreadsheet has cut a long cell short."""
    if VOTES_COLUMN not in items:
        return None
    try:
        rows = [
            (item, annotator, label)
            for item, cell in zip(items["item"].tolist(), items[VOTES_COLUMN].tolist(), strict=True)
            for label, annotators in json.loads(cell).items()
            for annotator in annotators
        ]
    except (ValueError, TypeError, AttributeError):
        return None
    return pd.DataFrame(rows, columns=["item", "annotator", "label"], dtype="str")


def _check_whole(earlier: EarlierAudit) -> None:
    """Rows that were filtered away would pass for new items or annotators."""
    by_item, by_annotator = earlier.items["votes"].sum(), earlier.annotators["votes"].sum()
    # In the other schemes, a repeat that was kept counts for its item alone.
    if by_item < by_annotator or (earlier.scheme == "single" and by_item > by_annotator > 0):
        raise InputError(
            f"{earlier.name}: items.csv counts {by_item:,.0f} votes and annotators.csv {by_annotator:,.0f}, so one has "
            "lost rows, or they are from two audits. Restore them, or audit the earlier votes again."
        )
