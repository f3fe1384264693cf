"""A trained model: it predicts, calibrates, saves and loads. Each trainer supplies the weights."""

import json
import shutil
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.files import keep_mode
from softcrowd.items import KINDS, Kind
from softcrowd.progress import Progress, silent
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.training.calibrating import HeldOut, calibrated
from softcrowd.training.card import CARD, write_description
from softcrowd.training.compute import Compute
from softcrowd.training.deciding import held_out_table, write_held_out
from softcrowd.training.description import FILE, Description

_STAGING = ".saving-"


class Model(ABC):
    # In half precision or int8, an item's probabilities would depend a little on the others in its batch.
    compute = Compute(precision="float32")
    # A trainer that cross-validates leaves each training item's held-out logits here.
    cross_validated: np.ndarray | None = None
    held_out: pd.DataFrame | None = None

    def __init__(self, description: Description) -> None:
        self.description = description

    @abstractmethod
    def logits(self, inputs: pd.DataFrame, progress: Progress = silent) -> np.ndarray:
        """Shape (items, classes), before the temperature. ``inputs`` has the columns of the model's kind."""

    @abstractmethod
    def save_weights(self, folder: Path) -> None:
        """As JSON, safetensors or Parquet: never a pickle."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, description: Description) -> Self: ...

    @classmethod
    def completed(cls, folder: Path, description: Description) -> Description:
        """Finish the weights that a study's run saved, now that their calibrated ``description`` is known."""
        return description

    def truncated(self, inputs: pd.DataFrame) -> int:
        """How many of the texts are too long to be read whole."""
        return 0

    @property
    def kind(self) -> Kind:
        return KINDS[self.description.columns.kind]

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.description.scheme]

    def calibrate(self, held: HeldOut) -> None:
        self.description = calibrated(self.description, held)
        self.held_out = held_out_table(self.description, held)

    def probabilities(self, inputs: pd.DataFrame, progress: Progress = silent) -> np.ndarray:
        """Calibrated, for ``inputs`` that have the columns of the model's kind and perhaps more."""
        logits = self.logits(inputs[list(self.kind.columns)].reset_index(drop=True), progress)
        if not np.isfinite(logits).all():
            raise InputError(
                f"The model's output is not finite. Set {option('precision', 'float32')}, or fit it again."
            )
        return self.description.outputs(logits)

    def write(self, folder: Path) -> None:
        """An earlier model stays whole until the new one is. The description goes first, and comes last."""
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=folder) as name:
            staged = Path(name)
            self.save_weights(staged)
            if self.held_out is not None:
                write_held_out(staged, self.description, self.held_out)
            write_description(staged, self.description)
            new = sorted(staged.iterdir(), key=lambda path: path.name == FILE)
            ours = [FILE, CARD, *_listed_files(folder)]
            there = [path for path in new if (folder / path.name).exists()]
            if (folder / FILE).is_file() and (taken := [path.name for path in there if path.name not in ours]):
                raise InputError(
                    f"{folder / taken[0]} would be overwritten, and is no part of the model there. Nothing was "
                    "changed. Move it, or choose another folder."
                )
            for path in there:
                keep_mode(folder / path.name, path)
            for old in [*ours, *(path.name for path in there)]:
                _remove(folder / old)
            for path in new:
                path.rename(folder / path.name)


def check_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a model is a folder. Choose another name.")
    taken = folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir())
    if taken and not (folder / FILE).is_file():
        raise InputError(f"{folder} holds files, and no softcrowd model. Choose a new or empty folder.")


def _listed_files(folder: Path) -> list[str]:
    """The files of the model that is in the folder."""
    try:
        listed = json.loads((folder / FILE).read_bytes())["files"]
        return [path.name for path in folder.iterdir() if path.name in listed]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
