"""A trained model: it predicts, calibrates, saves and loads. Each trainer supplies the weights."""

import json
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.datasets.kinds import KINDS, Kind
from softcrowd.errors import InputError
from softcrowd.files import PathLike
from softcrowd.progress import Progress, shown, silent
from softcrowd.readers.inputs import ItemsSource, ids_as_given, new_items
from softcrowd.readers.new_tokens import TOKEN_COLUMNS, new_tokens
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import span_table
from softcrowd.training.calibrating import HeldOut, calibrated
from softcrowd.training.card import summary, write_description
from softcrowd.training.compute import Compute
from softcrowd.training.description import FILE, Description

QUIET_SECONDS = 2.0  # in Python, work shorter than this shows no progress bar
_STAGING = ".saving-"


class Model(ABC):
    """What ``fit`` and ``load`` return.

    Its public parts are ``predict_proba``, ``predict``, ``predict_spans``, ``save``, ``classes``, ``temperature`` and
    ``scores``. Printing it gives a summary.
    """

    # In half precision or int8, an item's probabilities would depend a little on the others in its batch.
    compute = Compute(precision="float32")
    # A trainer that cross-validates leaves each training item's held-out logits here.
    cross_validated: np.ndarray | None = None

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

    @property
    def kind(self) -> Kind:
        return KINDS[self.description.columns.kind]

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.description.scheme]

    @property
    def classes(self) -> list[Any]:
        return list(self.description.class_values or self.description.classes)

    @property
    def temperature(self) -> float:
        return self.description.temperature

    @property
    def scores(self) -> pd.DataFrame:
        """The held-out scores, indexed by what they are ``against`` (gold, votes) and ``of`` (model, class_shares)."""
        rows = [
            {"against": scores.against, "of": name, "items": scores.items, **getattr(scores, name)}
            for scores in self.description.scores
            for name in ("model", "class_shares")
        ]
        return pd.DataFrame(rows or None, columns=None if rows else ["against", "of"]).set_index(["against", "of"])

    def __repr__(self) -> str:
        return summary(self.description)

    def calibrate(self, held: HeldOut, shares: np.ndarray) -> None:
        self.description = calibrated(self.description, held, shares)

    def predict_proba(self, items: ItemsSource, *, columns: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Calibrated probabilities: a row an item, in the order given, and a column a class.

        ``items`` is a path or a DataFrame with the columns that the model was trained on; ``columns`` names others
        by role, as in ``{"text": "body"}``. Or it is a list of texts, of pairs, of sentences as lists of words, or
        of images, or an array of features. A model of spans also takes whole texts, and gives a row a token.
        """
        return self._predicted(items, columns or {})[1]

    def predict(self, items: ItemsSource, *, columns: Mapping[str, Any] | None = None) -> pd.Series:
        """Each item's likeliest class; a tie goes to the first. Ticks give a list, and spans a valid tag a token."""
        rows, probs = self._predicted(items, columns or {})
        return pd.Series(self.scheme.model_labels(rows, self.classes, probs.to_numpy()), probs.index, name="label")

    def predict_spans(self, items: ItemsSource, *, columns: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """For a model of spans: a row a span, with its character offsets, text, type and confidence."""
        self.check_finds_spans()
        rows, probs = self._predicted(items, columns or {})
        return self.spans(rows, self.scheme.decode(rows, self.description.classes, probs.to_numpy()))

    def check_finds_spans(self) -> None:
        if not self.scheme.of_tokens:
            raise InputError(f"This model has the scheme {self.scheme.name!r}, so it finds no spans.")

    def spans(self, rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """From the ``rows`` of ``stream``, and their decoded ``table``."""
        return span_table(table.join(rows[["start", "end", "text"]].reset_index(drop=True)))

    def _predicted(self, items: ItemsSource, columns: Mapping[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
        with shown(QUIET_SECONDS) as progress:
            parts, probs = zip(*self.stream(items, columns, progress), strict=True)
        rows = pd.concat(parts, ignore_index=True)
        frame = pd.DataFrame(np.concatenate(probs), ids_as_given(items, rows["item"]), self.classes)
        if self.scheme is not SINGLE:  # for evaluate
            frame.attrs["scheme"] = self.scheme.name
        return rows, frame

    def stream(
        self, items: ItemsSource, columns: Mapping[str, Any], progress: Progress
    ) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """The items as the scheme's ``decode`` takes them, and their probabilities, a batch at a time."""
        about, done = self.description, 0
        if self.scheme.of_tokens:
            batches, kept = new_tokens(items, about.columns, columns), TOKEN_COLUMNS
        else:
            batches, kept = new_items(items, about.columns, about.width, columns), ["item"]
        for batch, share in batches:
            total = round((done + len(batch)) / share)

            def within(what: str, count: int, of: int | None, before: int = done, total: int = total) -> None:
                progress("items predicted", before + count, total)

            inputs = batch.assign(sentence=batch["row"]) if self.scheme.of_tokens else batch  # ids may repeat
            logits = self.logits(inputs[list(self.kind.columns)].reset_index(drop=True), within)
            if not np.isfinite(logits).all():
                raise InputError(
                    f"The model's output is not finite. Set {option('precision', 'float32')}, or fit it again."
                )
            done += len(batch)
            progress("items predicted", done, total)
            yield batch[kept], self.scheme.probabilities(logits / about.temperature)

    def save(self, folder: PathLike) -> None:
        """Write a folder that ``load`` opens, wherever it is moved. It replaces an earlier model, and nothing else."""
        check_free(Path(folder))
        self.write(Path(folder))

    def write(self, folder: Path) -> None:
        """An earlier model stays whole until the new one is. The description goes first, and comes last."""
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=folder) as name:
            staged = Path(name)
            self.save_weights(staged)
            write_description(staged, self.description)
            new = sorted(staged.iterdir(), key=lambda path: path.name == FILE)
            for old in [FILE, *_listed_files(folder), *(path.name for path in new)]:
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
