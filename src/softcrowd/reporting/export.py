"""Tables for users to open elsewhere: CSV, JSON Lines or Parquet."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.files import PathLike, atomic
from softcrowd.tables import write_table

ENDINGS = (".parquet", ".csv", ".tsv", ".jsonl", ".csv.gz", ".tsv.gz", ".jsonl.gz")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]"


def ending(path: PathLike) -> str:
    for known in ENDINGS:
        if Path(path).name.lower().endswith(known):
            return known
    raise InputError(f"Cannot tell what format {path} should have. End its name in .parquet, .csv or .jsonl.")


def _inert(cells: pd.Series) -> pd.Series:
    """A quote before text that a spreadsheet would run as a formula. Numbers such as -1 stay as they are."""
    formula = cells.str.match(r"\s*[=+\-@]|[\t\r]", na=False) & ~cells.str.fullmatch(_NUMBER, na=False)
    return cells.mask(formula, "'" + cells)


def csv_text(table: pd.DataFrame, separator: str = ",") -> str:
    text = table.select_dtypes(include=["str", "object"])
    safe = table.assign(**{name: _inert(text[name].astype("str")) for name in text})
    header = _inert(pd.Series(table.columns, dtype="str")).tolist()
    # With this line ending, a lone carriage return inside a value is quoted too.
    return safe.to_csv(index=False, sep=separator, header=header, lineterminator="\r\n", float_format="%.10g")


def export(table: pd.DataFrame, path: PathLike, about: Mapping[str, Any] = {}) -> None:
    kind = ending(path)
    if kind == ".parquet":
        write_table(path, table, about)
        return
    if kind.startswith(".jsonl"):
        text = table.to_json(orient="records", lines=True, force_ascii=False, double_precision=15) if len(table) else ""
    else:
        text = csv_text(table, "\t" if kind.startswith(".tsv") else ",")
    with atomic(path) as partial:
        partial.write_bytes(gzip.compress(text.encode(), 6) if kind.endswith(".gz") else text.encode())
