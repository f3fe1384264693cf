"""Tables for users to open elsewhere: CSV, JSON Lines or Parquet."""

import gzip
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from softcrowd.errors import InputError
from softcrowd.files import PathLike, atomic
from softcrowd.tables import write_parts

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
    export_parts([table], path, about)


def export_parts(parts: Iterable[pd.DataFrame], path: PathLike, about: Mapping[str, Any]) -> None:
    """Write a table that arrives in parts, without holding them all. The file appears only once it is whole."""
    kind = ending(path)
    if kind == ".parquet":
        tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
        first = next(tables)
        write_parts(path, chain([first], tables), first.schema, about)
        return
    with atomic(path) as partial, partial.open("wb") as file:
        if kind.endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file) as packed:  # unnamed, or it would record the temporary name
                write_text_parts(parts, packed, kind)
        else:
            write_text_parts(parts, file, kind)


def write_text_parts(parts: Iterable[pd.DataFrame], file: IO[bytes] | gzip.GzipFile, kind: str = ".csv") -> None:
    separator = "\t" if kind.startswith(".tsv") else ","
    for number, part in enumerate(parts):
        if not kind.startswith(".jsonl"):
            header = csv_text(part.iloc[:0], separator) if number else ""
            file.write(csv_text(part, separator).removeprefix(header).encode())
        elif len(part):
            file.write(part.to_json(orient="records", lines=True, force_ascii=False, double_precision=15).encode())
        file.flush()
