"""An audit from its folder, which a spreadsheet may have saved again since.

The tables are the CSV files. ``audit.json`` has the rest. Folders of format 1 lack it, and show what they can.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.advice import REVIEW
from softcrowd.curation.audit import Audit
from softcrowd.curation.candidates.replacement import Replacement
from softcrowd.curation.examined import no_rows
from softcrowd.curation.since.changes import Changes
from softcrowd.errors import InputError, quoted
from softcrowd.ids import natural_order
from softcrowd.items import Shown
from softcrowd.question import COLUMNS, PAIR, TRUTH
from softcrowd.readers.formats.sources import read_sheets
from softcrowd.readers.headers import with_required_header
from softcrowd.readers.keyed import numbers
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import unguarded
from softcrowd.reporting.audit import candidates, changes
from softcrowd.reporting.audit.files import OPTIONAL, VOTES_COLUMN
from softcrowd.reporting.audit.folder import read_record
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.spans import with_spans

_AGREEMENT = ["measure", "value", "low", "high"]
_NEEDED = {
    "items.csv": ("item", "label", "relabel_rank", "votes", "control"),
    "annotators.csv": ("annotator", "votes", "flag", "advice", "judged_votes"),
    "agreement.csv": _AGREEMENT,
}
_BREAKDOWNS = ("confusion", "annotator_classes", "class_agreement", "pair_agreement")
# Each scheme's audit has a measure that the ones after it lack.
_SCHEMES = {"span_f1": "spans", "tick_agreement": "multilabel", "ordinal_alpha": "ordinal", "interval_alpha": "numeric"}
_TEXT = re.compile(
    "item|annotator|candidate|class|one|other|truth|measure|advice|reason|caveat|change|cause|verdict|kept_because|school|(other_)?group|"
    "flag.*|.*_flags|tied_classes.*|least_sure_.*"
)
_TRUTHS = ("control", "tie", "tie_majority", "passes", "replaceable", "exclude", "chosen")
_FALSE = ("", "0", "false", "falsch", "faux", "falso", "onwaar")  # as spreadsheets save it
_COUNTS = re.compile("(.*_)?votes(_before)?|(repeated_)?items|relabel_rank|(gold_)?spans|people|annotators|errs_with")
_OF_ITEMS = re.compile(
    "item|votes|control|relabel_rank|label_without_flagged|least_sure_(class|token)|"
    "(label|confidence)(_majority|_ds|_crowdlab)?|tie(d_classes)?(_majority)?"
)
_SPAN = re.compile(r"(\d+)-(\d+) (.*?): (.*)", re.DOTALL)


def read_audits(folder: Path) -> dict[str, Audit]:
    """By question. A lone question has the name ""."""
    record = read_record(folder)
    optional = [*(f"{name}.csv" for name in ("agreement", *_BREAKDOWNS)), *candidates.FILES, *changes.FILES]
    optional += [f"{name}.csv" for name in OPTIONAL if record]
    present = [name for name in optional if (folder / name).is_file() and name in record.get("files", optional)]
    sheets = {name: _sheet(folder / name) for name in ("items.csv", "annotators.csv", *present)}
    items = sheets["items.csv"].table
    if not len(items):
        raise InputError(f"{folder / 'items.csv'} has a header and no rows. Audit the earlier votes again.")
    audits = {}
    for question in items["question"].unique() if "question" in sheets["annotators.csv"].table else [""]:
        own = {name: _of_question(sheet, question) for name, sheet in sheets.items()}
        audit = _audit(own, record.get("questions", {}).get(unguarded(question), {}), record.get("name", folder.name))
        _check_whole(audit, folder)
        audits[unguarded(question)] = audit
    return audits


def audit_folder(folder: Path) -> Path:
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
    if lacking := [column for column in _NEEDED.get(path.name, ()) if column not in sheet.table]:
        raise InputError(
            f"{path} is not as an audit writes it: it lacks the columns {quoted(lacking)}. "
            f"Give {option('since')} an audit's folder, or audit the earlier votes again."
        )
    return sheet


def _of_question(sheet: Sheet, question: str) -> Sheet:
    """Without the columns that only other questions fill."""
    if not question:
        return sheet
    rows = sheet.table[sheet.table["question"] == question].drop(columns="question")
    needed = _NEEDED.get(Path(sheet.name).name, ())
    kept = [name for name in rows if name in needed or _may_be_blank(name) or not len(rows) or (rows[name] != "").any()]
    return replace(sheet, table=rows[kept])


def _may_be_blank(column: str) -> bool:
    return bool(re.fullmatch("flag.*|.*_flags|reason|caveat|kept_because|cause|change|label_without_flagged", column))


def _typed(sheet: Sheet, scheme: Scheme, columns: list[str] | None = None) -> pd.DataFrame:
    def typed(name: str) -> pd.Series:
        cells = sheet.table[name]
        if name in _TRUTHS:
            return ~cells.str.casefold().isin(_FALSE)
        if _TEXT.fullmatch(name) or (name.startswith("label") and scheme.has_classes):
            return cells.map(unguarded).astype("str")
        filled = cells[(cells != "") | (name == "votes")].to_frame()
        values = numbers(replace(sheet, table=filled), [name])[name].reindex(cells.index)
        return values.astype(int) if _COUNTS.fullmatch(name) and (values % 1 == 0).all() else values

    return pd.DataFrame({name: typed(name) for name in columns or sheet.table}).reset_index(drop=True)


def _audit(sheets: Mapping[str, Sheet], facts: Mapping[str, Any], name: str) -> Audit:
    measures = list(sheets["agreement.csv"].table["measure"]) if "agreement.csv" in sheets else []
    written = sheets["items.csv"].table
    shown = next((one for measure, one in _SCHEMES.items() if measure in measures), "single")
    if not measures and "sd" in written and "confidence" not in written:
        shown = "numeric"
    if (named := facts.get("scheme", shown)) not in SCHEMES:
        raise InputError(f"{sheets['items.csv'].name} needs the scheme {named!r}. Upgrade softcrowd.")
    scheme = SCHEMES[named]
    own = [one for one in written if _OF_ITEMS.fullmatch(one) and (one != "confidence" or scheme.has_classes)]
    own = [one for one in written if one in own or one == scheme.sureness or (one == "mean" and named == "ordinal")]
    tables = {file: _typed(sheet, scheme, own if file == "items.csv" else None) for file, sheet in sheets.items()}
    items, people = tables["items.csv"], tables["annotators.csv"]
    people = people if "caveat" in people else people.assign(caveat="")
    votes = _votes(items["item"], written.get(VOTES_COLUMN), scheme)
    if "label_without_flagged" in items and scheme.has_classes:  # a blank is no vote left, unless it is an answer
        is_left = items["item"].isin(
            votes["item"][~votes["annotator"].isin(people["annotator"][people["advice"] == REVIEW])]
        )
        items["label_without_flagged"] = items["label_without_flagged"].where(
            is_left | (items["label_without_flagged"] != "")
        )
    texts = written.drop(columns=[*own, VOTES_COLUMN], errors="ignore").map(unguarded).assign(item=items["item"].array)
    stored = {one: pd.DataFrame(**facts[one]) for one in ("confused_classes", "replaced", "gold") if one in facts}
    if "spans" in stored.get("gold", ()):
        stored["gold"]["spans"] = stored["gold"]["spans"].map(lambda spans: tuple(map(tuple, spans)))
    return Audit(
        scheme=scheme,
        items=items,
        annotators=people,
        agreement=tables.get("agreement.csv", no_rows(*_AGREEMENT)).set_index("measure").astype(float),
        votes=votes,
        method=facts.get("method", ""),
        target=facts.get("target", TRUTH),
        classes=tuple(facts.get("classes") or _classes(votes, items, scheme)),
        notes=tuple(facts.get("notes", ())),
        copiers=tuple(map(tuple, facts.get("copiers", ()))),
        shown=Shown(name, texts, pair=tuple(facts.get("pair", ()))),
        replacement=_replacement(tables, facts),
        changes=_changes(tables, facts, len(items)),
        **{one: tables[f"{one}.csv"] for one in _BREAKDOWNS if f"{one}.csv" in tables},
        **{one: tables[f"{one}.csv"] for one in OPTIONAL if len(tables.get(f"{one}.csv", ()))},
        **stored,
    )


def _votes(ids: pd.Series, cells: pd.Series | None, scheme: Scheme) -> pd.DataFrame:
    """Without rows if they are not listed, or a spreadsheet has cut a long cell short."""
    rows: list[tuple[str, str, str]] = []
    try:
        for item, cell in zip(ids.tolist(), [] if cells is None else cells.tolist(), strict=False):
            for label, who in json.loads(cell).items():
                names = who if isinstance(who, list) else [f"anonymous {len(rows) + n}" for n in range(who)]
                rows += [(item, name, label) for name in names]
    except (ValueError, TypeError, AttributeError):
        rows = []
    votes = pd.DataFrame(rows, columns=COLUMNS, dtype="str")
    if not scheme.of_tokens:
        return votes
    marked = votes.drop_duplicates().groupby(PAIR, sort=False, as_index=False)["label"].agg(list)
    found = ([span for label in labels if (span := _SPAN.fullmatch(label))] for labels in marked["label"])
    return with_spans(marked, [sorted((int(one[1]), int(one[2]), one[3], one[4]) for one in spans) for spans in found])


def _classes(votes: pd.DataFrame, items: pd.DataFrame, scheme: Scheme) -> list[str]:
    if scheme.of_tokens:
        names = list({kind for spans in votes["spans"] for _, _, kind, _ in spans})
    else:
        names = list(scheme.all_names([*votes["label"].unique(), *items["label"].unique()]))
    return [names[place] for place in natural_order(names)]


def _replacement(tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]) -> Replacement | None:
    if not set(candidates.FILES) <= set(tables) or tables[candidates.FILES[0]].empty:
        return None
    found, classes, people = (tables[name] for name in candidates.FILES)
    return Replacement(found, classes, people, found["epsilon"].iloc[0], tuple(facts.get("candidate_notes", ())))


def _changes(tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any], items: int) -> Changes | None:
    if not set(changes.FILES) <= set(tables) or (facts and "changes" not in facts):
        return None
    changed, people, agreement = (tables[name] for name in changes.FILES)
    shown = {
        "since": "the earlier audit",
        "votes_before": int(people["votes_before"].sum()),
        "shared_items": items - int((changed["change"] == "new").sum()),
        "relabelled_items": 0,
        "notes": (),
    }
    return Changes(items=changed, annotators=people, agreement=agreement, **facts.get("changes", shown))


def _check_whole(audit: Audit, folder: Path) -> None:
    """Rows that were filtered away would pass for new items or annotators."""
    by_item, by_annotator = audit.items["votes"].sum(), audit.annotators["votes"].sum()
    # In the other schemes, a repeat that was kept counts for its item alone.
    if by_item < by_annotator or (audit.scheme.name == "single" and by_item > by_annotator > 0):
        raise InputError(
            f"{folder}: items.csv counts {by_item:,.0f} votes and annotators.csv {by_annotator:,.0f}, so one has "
            "lost rows, or they are from two audits. Restore them, or audit the earlier votes again."
        )
