"""What the layouts with a row an item share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from softcrowd.errors import quoted
from softcrowd.readers.layouts.sharing import nested_families
from softcrowd.readers.reading import Reading, item_as_input, per_item
from softcrowd.readers.sheet import Sheet

_MOST_FIELDS = 50
Cells: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


def from_cells(
    sheet: Sheet,
    layout: str,
    words: str,
    *,
    item: str | None,
    gold: str | None,
    inputs: Sequence[str],
    row: np.ndarray,
    label: Cells,
    annotator: Cells | None = None,
) -> Reading:
    """Each vote has the position of its ``row``, a ``label`` and, unless it is anonymous, an ``annotator``."""
    table = sheet.table
    ids = table[item] if item else pd.Series(np.arange(1, len(table) + 1), table.index).astype(str)
    votes = {"item": ids.array.take(row), "annotator": "?" if annotator is None else annotator, "label": label}
    if gold:
        votes["gold"] = table[gold].array.take(row)
    # An object with this many fields is another question's votes, a field an annotator.
    maps = {name for family in nested_families(inputs).values() if len(family) > _MOST_FIELDS for name in family}
    inputs = [name for name in inputs if name not in maps and (table[name] != "").any()]
    said = [f"item={item!r}" if item else "items numbered by row", words]
    if gold:
        said.append(f"gold={gold!r}")
    if inputs:
        said.append(f"not votes={quoted(inputs)}")
    reading = Reading(
        sheet,
        layout if sheet.headed else f"{layout} without a header",
        ", ".join(said),
        pd.DataFrame(votes, index=table.index[row], dtype="str"),
        per_item(table.assign(**{"": ids}), "", [*item_as_input(item), *inputs]),
        has_ids=bool(item),
        roles={role: column for role, column in (("item", item), ("gold", gold)) if column},
        anonymous=annotator is None,
    )
    reading.left_out["without any vote"] = len(table) - int(np.count_nonzero(np.bincount(row)))
    return reading
