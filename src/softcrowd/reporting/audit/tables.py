"""The tables of an audit's page, as its script draws them."""

import math
from typing import Any

import pandas as pd
from markupsafe import Markup

from softcrowd.curation.schools import NAMES
from softcrowd.ids import texts

MOST_ROWS = 5000  # of the tables that grow with pairs; their CSV files are whole
_TITLES = {
    "relabel_rank": "Rank",
    "quality_low": "Low",
    "quality_high": "High",
    "peer_kappa": "Kappa with peers",
    "cohen_kappa": "Cohen's kappa",
    "self_consistency": "Self-consistency",
    "quality_majority": "Majority agreement",
    "quality_ds": "Dawid-Skene",
    "quality_crowdlab": "CROWDLAB",
    "label_majority": "Majority",
    "confidence_majority": "Vote share",
    "label_ds": "Dawid-Skene",
    "label_crowdlab": "CROWDLAB",
    "peer_agreement": "Agreement",
    "offset_low": "Low",
    "offset_high": "High",
    "span_f1": "Span F1",
    "overlap_f1": "Overlap F1",
    "gold_f1": "Gold F1",
    "sd": "SD",
    **{f"label_school_{name.lower()}": f"School {name}" for name in NAMES},
}
MEASURES = {
    "pairwise": "Pairwise",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
    "ordinal_alpha": "Ordinal alpha",
    "interval_alpha": "Interval alpha",
    "linear_kappa": "Weighted kappa, linear",
    "quadratic_kappa": "Weighted kappa, quadratic",
    **{f"icc{n}{k.strip('1')}": f"ICC({n},{k})" for n in "123" for k in "1k"},
    "independent_annotators": "Independent annotators",
    "error_correlation": "Mean correlation of errors",
    "panel_error": "Error of the whole panel",
    "subset_error": "Error of the chosen, held out",
    "subset_excess": "The difference",
    "tick_agreement": "Ticks matched",
    "span_f1": "Span F1",
    "overlap_f1": "Overlap F1",
    "beyond_chance": "Agreement beyond chance",
}
_IN_OWN_UNITS = (
    "estimate",
    "sd",
    "offset",
    "offset_low",
    "offset_high",
    "model_offset",
    "noise",
    "gold_offset",
    "gold_error",
)
_MOST_DIGITS = 12
_IDS = ("item", "annotator", "class", "one", "other")
_OPENS = {"item": "item", "annotator": "annotator"}
_IN_PAIRS = {"one": "annotator", "other": "annotator"}


def section(
    name: str, title: str, text: str, table: pd.DataFrame, *, file: str = "", most: int | None = None
) -> dict[str, Any]:
    """The page holds the first ``most`` rows, and the ``file`` beside it has all.

    An id in a column ``item`` or ``annotator`` opens its evidence, as do ``one`` and ``other`` in a table of pairs.
    """
    if most is not None and len(table) > most:
        text = (
            f"{text} The page has the first {most:,} of {len(table):,} rows{f', and {file} has all' if file else ''}."
        )
        table = table.head(most)
    ids = [column for column in table if column in _IDS or column.startswith("label")]
    table = table.assign(**{column: _as_text(table[column]) for column in ids})
    opens = _OPENS | _IN_PAIRS if "items" in table else _OPENS  # pairs of classes share no items
    columns = [
        {
            "name": column,
            "title": _TITLES.get(column, column.replace("_", " ").capitalize()),
            "digits": _digits(table[column]),
            "opens": opens.get(column),
        }
        for column in table
    ]
    finest = max((_digits(table[column]) or 0 for column in table), default=0)
    # Without a "<", nothing in the rows can end their script element.
    rows = table.to_json(orient="values", double_precision=finest + 2, force_ascii=False).replace("<", "\\u003c")
    data = {"title": title, "file": file, "columns": columns}
    return {"id": name, "title": title, "text": text, "data": data, "rows": Markup(rows) if len(table) else ""}


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "str":
        return column
    return pd.Series(texts(column), column.index, "str").where(column.notna())


def _digits(column: pd.Series) -> int | None:
    """Two decimals, or more for measurements that would otherwise show as zero."""
    if column.name == "p" and column.dtype.kind == "f":
        return 3
    if column.dtype.kind != "f":
        return 0 if column.dtype.kind == "i" else None
    largest = column.abs().max() if column.name in _IN_OWN_UNITS else 1
    return min(max(2, 1 - math.floor(math.log10(largest))), _MOST_DIGITS) if largest > 0 else 2
