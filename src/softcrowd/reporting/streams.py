"""Write a table that arrives in parts, in any format of ``export``, without holding it all."""

import gzip
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from softcrowd.files import PathLike, atomic
from softcrowd.reporting.export import csv_text, ending
from softcrowd.tables import write_parts


def export_parts(parts: Iterator[pd.DataFrame], path: PathLike, about: Mapping[str, Any]) -> None:
    """The file appears only once it is whole."""
    kind = ending(path)
    if kind == ".parquet":
        tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
        first = next(tables)
        write_parts(path, chain([first], tables), first.schema, about)
        return
    with atomic(path) as partial, (gzip.open if kind.endswith(".gz") else open)(partial, "wb") as file:
        write_text_parts(parts, file, kind)


def write_text_parts(parts: Iterator[pd.DataFrame], file: IO[bytes] | Any, kind: str = ".csv") -> None:
    separator = "\t" if kind.startswith(".tsv") else ","
    for number, part in enumerate(parts):
        if kind.startswith(".jsonl"):
            text = part.to_json(orient="records", lines=True, force_ascii=False, double_precision=15)
        else:
            header = csv_text(part.iloc[:0], separator) if number else ""
            text = csv_text(part, separator).removeprefix(header)
        file.write(text.encode())
        file.flush()
