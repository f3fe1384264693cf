"""Features by the content of their input, so that only new items are encoded."""

import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd.datasets.kinds import Kind, input_digests
from softcrowd.errors import InputError
from softcrowd.tables import read_about, read_matrix, write_matrix

_ITEMS_A_FILE = 100_000


def cached_features(
    folder: Path, kind: Kind, inputs: pd.DataFrame, encode: Callable[[pd.DataFrame], np.ndarray]
) -> tuple[np.ndarray, int]:
    """The features of ``inputs``, and how many were new. ``folder`` belongs to one encoder with its settings.

    Each call adds files with what it encoded. Any file may be deleted at any time.
    """
    digests = pd.Index(input_digests(kind, inputs))
    found, missing = [], np.ones(len(inputs), bool)
    for path in sorted(folder.glob("*.parquet")):
        try:
            stored = pd.Index(read_about(path)["inputs"])
            first = np.flatnonzero(~stored.duplicated())
            places = stored[first].get_indexer(digests)
            if (hit := missing & (places >= 0)).any():
                found.append((hit, read_matrix(path)[first[places[hit]]]))
                missing = missing & ~hit
        except (InputError, OSError):
            continue
    if missing.any():
        units = kind.units(inputs)
        missing = np.isin(units, units[missing])
        new = encode(inputs[missing].reset_index(drop=True))
        found.append((missing, new))
        for start in range(0, len(new), _ITEMS_A_FILE):
            part = slice(start, start + _ITEMS_A_FILE)
            write_matrix(folder / f"{uuid.uuid4().hex}.parquet", new[part], {"inputs": digests[missing][part].tolist()})
    features = np.empty((len(inputs), found[0][1].shape[1]), np.float32)
    for rows, vectors in found:
        features[rows] = vectors
    return features, int(missing.sum())
