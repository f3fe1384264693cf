"""The items' texts and images, as an audit's page holds them: once for all questions, and within a bounded size."""

from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softcrowd.curation.audit import Audit
from softcrowd.errors import counted
from softcrowd.items import ImageSource
from softcrowd.reporting.thumbnails import Unshown, thumbnail

# The time that a page takes to open grows with its size. The front of the queue is served first.
TEXT_CHARACTERS = 40_000_000
IMAGE_CHARACTERS = 16_000_000
_SHORTEST = 80  # characters of a cell are always kept
_PROSE = 0.5  # of a column's cells have several words
_MOST_PREVIEWED = 4
_CHUNK = 1000  # items, which the script parses when it first needs one of them


@dataclass(frozen=True)
class Contents:
    """``chunks`` hold a record an item. ``records`` numbers them for each question, in the order of its queue.

    ``about`` tells the script how to read a record, and ``notes`` tell the reader what is left out.
    """

    about: dict[str, Any]
    chunks: list[dict[str, Any]]
    records: list[list[int]]
    notes: list[str]


def gather_contents(audits: Sequence[Audit]) -> Contents:
    table, records = _distinct([shown_texts(one).iloc[one.items["relabel_rank"].argsort()] for one in audits])
    images = ChainMap(*(dict(one.shown.images) for one in audits))
    cells, is_cut = _within_budget(table)
    pictures, unshown = _pictures(table.index, images)
    about = {
        "columns": list(cells),
        "previewed": _previewed(cells, audits[0].shown.pair),
        "hasImages": any(pictures),
        "hasCut": bool(is_cut.any()),
        "chunk": _CHUNK,
    }
    rows = cells.to_numpy(object).tolist()
    chunks = [
        {
            "cells": rows[start : start + _CHUNK],
            "images": pictures[start : start + _CHUNK],
            "cut": is_cut[start : start + _CHUNK].astype(int).tolist(),
        }
        for start in range(0, len(rows), _CHUNK)
    ]
    notes = [f"Not shown: {counted(times, 'image')}, since {why.value}." for why, times in unshown.items()]
    if is_cut.any():
        notes.append(
            f"The page has only the start of the text of {counted(is_cut.sum(), 'item')}. items.csv has it all."
        )
    return Contents(about, chunks, records, notes)


def shown_texts(audit: Audit) -> pd.DataFrame:
    """Row for row with the audit's items, and indexed by their ids."""
    texts, ids = audit.shown.texts.reset_index(drop=True), audit.items["item"]
    return texts.drop(columns="item").reindex(places(ids, texts["item"])).set_axis(pd.Index(ids)).fillna("")


def places(ids: pd.Series, known: pd.Series) -> np.ndarray:
    """Where each id stands among the ``known`` ones, or -1. An index would make a Python object of each."""
    return pc.index_in(*(pa.array(one.astype("str")) for one in (ids, known))).fill_null(-1).to_numpy()


def _distinct(tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, list[list[int]]]:
    """The distinct rows of all ``tables``, with the first of every queue in front, and where each row went."""
    whole = pd.concat(tables).astype("str").fillna("")
    if len(tables) == 1:
        return whole, [list(range(len(whole)))]
    order = np.concatenate([np.arange(len(one)) for one in tables]).argsort(kind="stable")
    whole = whole.iloc[order]
    record = whole.groupby([whole.index, *whole.columns], sort=False).ngroup().to_numpy()
    ends = np.cumsum([len(one) for one in tables])
    by_table = np.split(record[order.argsort()], ends[:-1])
    return whole.iloc[np.unique(record, return_index=True)[1]], [part.tolist() for part in by_table]


def _within_budget(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The cells, and a mask of the rows in which one is cut short. Whole rows get what the others' starts leave."""
    table = table.apply(lambda cells: cells.mask(cells.str.startswith("data:image/"), "(an embedded image)"))
    if not table.shape[1]:
        return table, np.zeros(len(table), bool)
    lengths = np.column_stack([table[name].str.len() for name in table])
    beyond = (lengths - _SHORTEST).clip(0).sum(axis=1)
    room = max(TEXT_CHARACTERS - lengths.clip(max=_SHORTEST).sum(), TEXT_CHARACTERS // 4)
    is_cut = (beyond.cumsum() > room) & (beyond > 0)
    if is_cut.any():
        table = table.apply(
            lambda cells: cells.mask(is_cut & (cells.str.len() > _SHORTEST), cells.str[:_SHORTEST] + "…")
        )
    return table, is_cut


def _previewed(cells: pd.DataFrame, pair: Sequence[str]) -> list[int]:
    """The places of the columns that stand for an item in a table: a pair of texts, those of prose, or the longest."""
    columns = list(cells)
    if pair:
        return [columns.index(name) for name in pair]
    if prose := [place for place, name in enumerate(columns) if cells[name].str.contains(" ").mean() >= _PROSE]:
        return prose[-_MOST_PREVIEWED:]
    return [int(np.argmax([cells[name].str.len().mean() for name in columns]))] if columns else []


def _pictures(
    ids: pd.Index, images: Mapping[str, Sequence[ImageSource]]
) -> tuple[list[list[dict[str, str]]], Counter[Unshown]]:
    """Each item's images, as a ``source`` or the reason ``why`` there is none, and how often each reason occurs."""
    pictures: list[list[dict[str, str]]] = []
    unshown: Counter[Unshown] = Counter()
    room = IMAGE_CHARACTERS
    for item in ids if images else ():
        pictures.append([])
        for source in images.get(item, ()):
            made = thumbnail(source) if room > 0 else Unshown.NO_ROOM
            if isinstance(made, Unshown):
                unshown[made] += 1
                pictures[-1].append({"why": made.value})
            else:
                room -= len(made)
                pictures[-1].append({"source": made})
    return pictures, unshown
