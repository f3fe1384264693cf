"""Tables for users to open elsewhere: CSV, JSON Lines or Parquet, and tagged tokens as CoNLL."""

import gzip
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.errors import InputError
from softcrowd.files import PathLike, atomic
from softcrowd.reporting.csv_rows import FLOAT, LINE_END, csv_rows
from softcrowd.schemes.multilabel import JOINER
from softcrowd.schemes.spans import sentence_numbers
from softcrowd.tables import write_parts

ENDINGS = (".parquet", ".csv", ".tsv", ".jsonl", ".csv.gz", ".tsv.gz", ".jsonl.gz")
CONLL = ".conll"
_ROWS_AT_ONCE = 50_000
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]"


def ending(path: PathLike, *, conll: bool = False) -> str:
    for known in (*ENDINGS, CONLL) if conll else ENDINGS:
        if Path(path).name.lower().endswith(known):
            return known
    raise InputError(f"Cannot tell what format {path} should have. End its name in .parquet, .csv or .jsonl.")


def input_titles(inputs: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """The names of the ``inputs`` beside our ``table``. One that could pass for a column of ours gets a prefix."""
    titles: list[str] = []
    for name in inputs:
        title = f"input_{name}" if name in table or name.startswith("p_") else name
        while title in titles or (title != name and title in inputs):
            title = f"input_{title}"
        titles.append(title)
    return titles


def _inert(cells: pd.Series) -> pd.Series:
    """A quote before text that a spreadsheet would run as a formula. Numbers such as -1 stay as they are."""
    # Arrow finds the suspects at once. For Unicode's spaces and digits, pandas would go through every cell in Python.
    formula = cells.str.match("[^0-9A-Za-z{]", na=False).to_numpy(copy=True)
    suspects = cells[formula]
    formula[formula] = suspects.str.match(r"\s*[=+\-@]|[\t\r]") & ~suspects.str.fullmatch(_NUMBER)
    return cells.mask(formula, "'" + cells) if formula.any() else cells


def _flat(cells: pd.Series) -> pd.Series:
    """As text, with the classes of a list joined."""

    def text(cell: object) -> str:
        if isinstance(cell, list):
            return JOINER.join(map(str, cell))
        return FLOAT % cell if isinstance(cell, float) else str(cell)

    return cells.map(text, na_action="ignore").astype("str")


def _arrow(table: pd.DataFrame) -> pa.Table:
    """A column that mixes lists, numbers and text, as several questions' labels do, becomes text."""
    kinds = {name: set(table[name].dropna().map(type)) for name in table if table[name].dtype == object}
    table = table.assign(**{name: _flat(table[name]) for name in kinds if len(kinds[name]) > 1})
    made = pa.Table.from_pandas(table, preserve_index=False)
    for place, field in enumerate(made.schema):
        if field.type == pa.list_(pa.null()):  # no item of this part has a tick
            made = made.set_column(place, field.name, made[field.name].cast(pa.list_(pa.string())))
    return made


def _conll(tokens: pd.DataFrame) -> str:
    """A token and its tag a line, with a tab between them, and an empty line after each sentence."""
    words = tokens["token"].str.replace(r"\s+|^$", "_", regex=True)
    ends = np.where(np.diff(sentence_numbers(tokens), append=0) != 0, "\n\n", "\n")
    return "".join(words + "\t" + tokens["label"].str.replace(r"\s+", " ", regex=True) + pd.array(ends, "str"))


def csv_text(table: pd.DataFrame, separator: str = ",") -> str:
    return b"".join([_csv_header(table, separator), *_csv_body(table, separator)]).decode()


def _csv_header(table: pd.DataFrame, separator: str) -> bytes:
    header = _inert(pd.Series(table.columns, dtype="str")).tolist()
    return table.iloc[:0].to_csv(index=False, sep=separator, header=header, lineterminator=LINE_END).encode()


def _csv_body(table: pd.DataFrame, separator: str) -> Iterator[bytes]:
    table = table.assign(**{name: _flat(table[name]) for name in table if table[name].dtype == object})
    text = table.select_dtypes(include=["str", "object"])
    safe = table.assign(**{name: _inert(text[name].astype("str")) for name in text})
    for start in range(0, len(safe), _ROWS_AT_ONCE):
        yield csv_rows(safe.iloc[start : start + _ROWS_AT_ONCE], separator)


def export(table: pd.DataFrame, path: PathLike, about: Mapping[str, Any] = {}) -> None:
    export_parts([table], path, about)


def export_parts(parts: Iterable[pd.DataFrame], path: PathLike, about: Mapping[str, Any]) -> None:
    """Write a table that arrives in parts, without holding them all. The file appears only once it is whole."""
    kind = ending(path, conll=True)
    if kind == ".parquet":
        tables = map(_arrow, parts)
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
        if kind == CONLL:
            file.write(_conll(part).encode())
        elif not kind.startswith(".jsonl"):
            if not number:
                file.write(_csv_header(part, separator))
            for rows in _csv_body(part, separator):
                file.write(rows)
        elif len(part):
            file.write(part.to_json(orient="records", lines=True, force_ascii=False, double_precision=15).encode())
        file.flush()
