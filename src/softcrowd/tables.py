"""The Parquet files between the steps: versioned, self-describing and written atomically."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softcrowd.errors import InputError
from softcrowd.files import PathLike, atomic

FORMAT_VERSION = 1
_KEY = b"softcrowd"


def write_table(path: PathLike, data: pd.DataFrame | pa.Table, about: Mapping[str, Any], **options: Any) -> None:
    """Write ``data``, with ``about`` (the settings that made it) as JSON in the metadata."""
    table = data if isinstance(data, pa.Table) else pa.Table.from_pandas(data, preserve_index=False)
    write_parts(path, [table], table.schema, about, **options)


def write_parts(
    path: PathLike,
    parts: Iterable[pa.Table],
    schema: pa.Schema,
    about: Mapping[str, Any],
    *,
    row_group_size: int | None = None,
    **options: Any,
) -> None:
    """Write a table that arrives in parts, without holding them all."""
    header = {_KEY: json.dumps({**about, "format_version": FORMAT_VERSION}, sort_keys=True)}
    with (
        atomic(path) as partial,
        pq.ParquetWriter(partial, schema.with_metadata(header), **options) as writer,
    ):
        for part in parts:
            writer.write_table(part, row_group_size)


def read_about(path: PathLike) -> dict[str, Any]:
    try:
        about: dict[str, Any] = json.loads((pq.read_schema(path).metadata or {})[_KEY])
    except (KeyError, pa.ArrowInvalid):
        raise InputError(f"{path} is damaged or was not written by softcrowd. Delete it and run again.") from None
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {about['format_version']}, and this softcrowd reads up to "
            f"{FORMAT_VERSION}. Upgrade softcrowd."
        )
    return about


def read_arrow(path: PathLike, columns: Sequence[str] | None = None) -> pa.Table:
    read_about(path)
    with pq.ParquetFile(path) as file:
        return file.read(columns=columns, use_threads=False)


def read_parts(path: PathLike) -> Iterator[pa.Table]:
    """The table a row group at a time."""
    read_about(path)
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group, use_threads=False)


def read_table(path: PathLike, columns: Sequence[str] | None = None) -> pd.DataFrame:
    return read_arrow(path, columns).to_pandas()


def write_matrix(path: PathLike, matrix: np.ndarray, about: Mapping[str, Any]) -> None:
    """Store a 2-d array as a column of raw rows, which reads several times faster than lists."""
    matrix = np.ascontiguousarray(matrix)
    row = pa.binary(matrix.shape[1] * matrix.itemsize)
    rows = pa.Array.from_buffers(row, len(matrix), [None, pa.py_buffer(matrix.data)])
    about = {**about, "dtype": matrix.dtype.str, "shape": matrix.shape}
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    write_table(path, pa.table({"row": rows}), about, row_group_size=8192, **plain)


def read_matrix(path: PathLike) -> np.ndarray:
    about = read_about(path)
    matrix = np.empty(about["shape"], about["dtype"])
    start = 0
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group, use_threads=False)["row"].combine_chunks()
            block = matrix[start : start + len(rows)]
            block[:] = np.frombuffer(rows.buffers()[1], matrix.dtype, block.size).reshape(block.shape)
            start += len(rows)
    return matrix
