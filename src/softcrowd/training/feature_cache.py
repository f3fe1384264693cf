"""Features by the content of their input, so that only new items are encoded."""

import os
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.errors import InputError, warn
from softcrowd.items import Kind, input_digests
from softcrowd.notes import Note
from softcrowd.tables import read_about, read_matrix, write_matrix

_ITEMS_A_FILE = 100_000
_UNITS_A_STEP = 2048  # a command that is stopped loses the work on at most this many texts, sentences or images
VARIABLE = "SOFTCROWD_CACHE"
_Parts = list[tuple[np.ndarray, np.ndarray]]  # some rows, and their features


def cache_folder() -> Path | None:
    """Where the commands keep features, or None if the user has turned that off."""
    if chosen := os.environ.get(VARIABLE):
        return None if chosen == "off" else Path(chosen).expanduser() / "features"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "softcrowd", "features")


def kept_features(
    folder: Path, kind: Kind, inputs: pd.DataFrame, encode: Callable[[pd.DataFrame, int, int], np.ndarray]
) -> np.ndarray:
    """As ``cached_features``, for the commands: it stores as it goes, and carries on if it cannot.

    ``encode`` also hears how many new items came before its own, and how many there are.
    """
    digests = pd.Index(input_digests(kind, inputs))
    found, missing = _stored(folder, kind, inputs, digests)
    new, done, storing = np.flatnonzero(missing), 0, True
    step = kind.units(inputs.iloc[new]) // _UNITS_A_STEP
    for rows in (new[step == number] for number in np.unique(step)):
        vectors = encode(inputs.iloc[rows].reset_index(drop=True), done, len(new))
        found.append((rows, vectors))
        done += len(rows)
        try:
            if storing:
                _store(folder, vectors, digests[rows])
        except OSError as error:
            storing = False
            warn(Note("cache_unwritable", folder=folder, reason=error.strerror or error, variable=VARIABLE))
    return _assembled(found, len(inputs))


def cached_features(
    folder: Path, kind: Kind, inputs: pd.DataFrame, encode: Callable[[pd.DataFrame], np.ndarray]
) -> tuple[np.ndarray, int]:
    """The features of ``inputs``, and how many were new. ``folder`` belongs to one encoder with its settings.

    Each call adds files with what it encoded. Any file may be deleted at any time.
    """
    digests = pd.Index(input_digests(kind, inputs))
    found, missing = _stored(folder, kind, inputs, digests)
    if missing.any():
        new = encode(inputs[missing].reset_index(drop=True))
        found.append((missing, new))
        _store(folder, new, digests[missing])
    return _assembled(found, len(inputs)), int(missing.sum())


def _stored(folder: Path, kind: Kind, inputs: pd.DataFrame, digests: pd.Index) -> tuple[_Parts, np.ndarray]:
    """The features that the folder has, and a mask of the items to encode. A sentence is encoded whole."""
    found, missing = [], np.ones(len(inputs), bool)
    for path in sorted(folder.glob("*.parquet")):
        with suppress(InputError, OSError, ValueError, TypeError, LookupError, pa.ArrowException):  # it is damaged
            about = read_about(path)
            stored = pd.Index(about["inputs"])
            first = np.flatnonzero(~stored.duplicated())
            places = stored[first].get_indexer(digests)
            hit = missing & (places >= 0)
            if hit.any() and _checksum(features := read_matrix(path), about["inputs"]) == about["checksum"]:
                found.append((hit, features[first[places[hit]]]))
                missing = missing & ~hit
    units = kind.units(inputs)
    return found, np.isin(units, units[missing])


def _store(folder: Path, features: np.ndarray, digests: pd.Index) -> None:
    for start in range(0, len(features), _ITEMS_A_FILE):
        part = slice(start, start + _ITEMS_A_FILE)
        inputs = digests[part].tolist()
        about = {"inputs": inputs, "checksum": _checksum(features[part], inputs)}
        write_matrix(folder / f"{uuid.uuid4().hex}.parquet", features[part], about)


def _checksum(features: np.ndarray, inputs: list[str]) -> int:
    return zlib.crc32(np.ascontiguousarray(features).data, zlib.crc32(repr((features.dtype.str, inputs)).encode()))


def _assembled(found: _Parts, items: int) -> np.ndarray:
    features = np.empty((items, found[0][1].shape[1]), np.float32)
    for rows, vectors in found:
        features[rows] = vectors
    return features
