"""Get a pretrained model's files onto this machine. Once they are here, nothing needs the network."""

import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.files import PathLike
from softcrowd.tables import read_about

DEFAULT_MODELS = {"text": "distilbert/distilroberta-base", "image": "facebook/dinov2-small"}
# The config, and the files that tokenisers keep their vocabularies in.
SETTINGS_FILES = ["*.json", "*.txt", "*.model", "*.codes", "*.spm", "*.tiktoken", "*.tokenizer"]
_SAFE_WEIGHTS = "model*.safetensors"
_PICKLED_WEIGHTS = "pytorch_model*.bin"


@dataclass(frozen=True)
class Pretrained:
    """A model as the user named it, and where it is. A local folder has no ``commit``.

    With ``middle_layer``, a text's features come from that layer as well as from the last.
    """

    name: str
    folder: Path
    commit: str = ""
    middle_layer: bool = False

    @property
    def pinned(self) -> str:
        return f"{self.name.partition('@')[0]}@{self.commit}" if self.commit else self.name


def fetch_model(model: str) -> Pretrained:
    """``model`` is a local folder, a Hugging Face name, or ``name@revision``."""
    folder, commit = Path(model).expanduser(), ""
    if not folder.is_dir():
        name, _, revision = model.partition("@")
        folder = _cached(name, revision) or _snapshot(name, revision, _SAFE_WEIGHTS)
        if not _has_weights(folder):
            folder = _snapshot(name, revision, _PICKLED_WEIGHTS)
        commit = folder.name
    if not (folder / "config.json").is_file():
        raise InputError(f"Model {model!r} has no config.json. Name a transformers model, or its saved folder.")
    return Pretrained(model, folder, commit)


def english_words(model: str) -> dict[str, int]:
    """The vocabulary of a model with a WordPiece tokeniser, without fetching its weights."""
    folder = Path(model) if Path(model).is_dir() else _on_disk(model, "")
    if folder is None:
        with _without_bars():
            folder = _snapshot(model, "", "tokenizer.json")
    return json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]


def recorded_model(record: PathLike) -> Pretrained:
    """The model that a study downloaded. If the hub's cache was cleared, that commit is fetched again."""
    about = read_about(record)
    model = Pretrained(about["settings"]["model"], Path(about["folder"]), about["commit"])
    folder = stored_folder(about)
    return replace(model, folder=folder or fetch_model(model.pinned).folder)


def stored_folder(about: Mapping[str, Any]) -> Path | None:
    """Where the model of a study's record is, if it is on this machine. Only a local model's record has a folder."""
    if about["commit"]:
        return _cached(about["settings"]["model"].partition("@")[0], about["commit"])
    return Path(about["folder"]) if Path(about["folder"], "config.json").is_file() else None


def _has_weights(folder: Path) -> bool:
    return any(folder.glob(_SAFE_WEIGHTS)) or any(folder.glob(_PICKLED_WEIGHTS))


def _cached(name: str, revision: str) -> Path | None:
    """A commit never changes, so a whole copy of it needs no word with the hub."""
    return _on_disk(name, revision) if re.fullmatch(r"[0-9a-f]{40}", revision) else None


def _on_disk(name: str, revision: str) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        patterns = [*SETTINGS_FILES, _SAFE_WEIGHTS]
        found = snapshot_download(
            name, revision=revision or None, allow_patterns=patterns, ignore_patterns="*/*", local_files_only=True
        )
    except (OSError, ValueError):
        return None
    return Path(found) if _has_weights(Path(found)) else None


@contextmanager
def _without_bars() -> Iterator[None]:
    """The hub's client shows its bars even when it only confirms that the files on disk are current."""
    from huggingface_hub import utils

    with warnings.catch_warnings(action="ignore"):  # it objects if the environment insists on the bars
        were_on = not utils.are_progress_bars_disabled()
        utils.disable_progress_bars()
    try:
        yield
    finally:
        if were_on:
            utils.enable_progress_bars()


def _snapshot(name: str, revision: str, weights: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        patterns = [*SETTINGS_FILES, weights]
        with _without_bars() if _on_disk(name, revision) else nullcontext():
            found = snapshot_download(name, revision=revision or None, allow_patterns=patterns, ignore_patterns="*/*")
        return Path(found)
    except Exception as error:  # the hub client raises its own errors and those of its HTTP library
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Model {name!r} is not a folder, and Hugging Face did not supply it: {reason}\n"
            f"Check the name in {option('model')}. Without a network, name a local folder, or first fill the Hugging "
            "Face cache on a machine that has one (for a study, with the target `download`). For texts, "
            f"{option('model', 'ngrams')} downloads nothing."
        ) from None
