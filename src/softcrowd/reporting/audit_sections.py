"""The tables of an audit's page, as its script draws them."""

import json
import math
from typing import Any

import pandas as pd

from softcrowd.ids import texts

_PREVIEW = 160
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
    "peer_agreement": "Agreement",
    "offset_low": "Low",
    "offset_high": "High",
    "span_f1": "Span F1",
    "overlap_f1": "Overlap F1",
    "gold_f1": "Gold F1",
    "sd": "SD",
}
MEASURES = {
    "pairwise": "Pairwise",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
    "ordinal_alpha": "Ordinal alpha",
    "interval_alpha": "Interval alpha",
    "tick_agreement": "Ticks matched",
    "span_f1": "Span F1",
    "overlap_f1": "Overlap F1",
}
NOT_PROOF = "A flag is a reason to look, not proof."
QUEUE = "The first items are likeliest to have the wrong label."
CHANGES = "The labels that would change, and the items that would lose every vote."
PAIRS = "On the items that both labelled. The pairs that share most come first."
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


def with_preview(items: pd.DataFrame, inputs: pd.DataFrame | None) -> pd.DataFrame:
    if inputs is None or not inputs.shape[1]:
        return items
    longest = inputs[max(inputs, key=lambda name: inputs[name].str.len().mean())]
    return items.assign(input=longest.where(longest.str.len() <= _PREVIEW, longest.str[:_PREVIEW] + "…"))


def section(name: str, title: str, text: str, table: pd.DataFrame) -> dict[str, Any]:
    ids = [column for column in table if column in _IDS or column.startswith("label")]
    table = table.assign(**{column: pd.Series(texts(table[column]), table.index, "str") for column in ids})
    columns = [
        {"title": _TITLES.get(column, column.replace("_", " ").capitalize()), "digits": _digits(table[column])}
        for column in table
    ]
    finest = max((_digits(table[column]) or 0 for column in table), default=0)
    rows = json.loads(table.to_json(orient="values", double_precision=finest + 2))
    return {"id": name, "title": title, "text": text, "data": {"columns": columns, "rows": rows}}


def _digits(column: pd.Series) -> int | None:
    """Two decimals, or more for measurements that would otherwise show as zero."""
    if column.dtype.kind != "f":
        return 0 if column.dtype.kind == "i" else None
    largest = column.abs().max() if column.name in _IN_OWN_UNITS else 1
    return min(max(2, 1 - math.floor(math.log10(largest))), _MOST_DIGITS) if largest > 0 else 2
