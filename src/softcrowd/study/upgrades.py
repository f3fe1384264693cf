"""What lets a study of an earlier release go on."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from softcrowd.errors import InputError
from softcrowd.files import write_text
from softcrowd.study.checksums import CACHE
from softcrowd.study.steps import Step
from softcrowd.tables import read_about

_BILINEAR = 2


def stored_about(path: str | Path) -> dict[str, Any]:
    """A file's metadata, or nothing if it is missing or damaged."""
    with suppress(OSError, InputError):
        return read_about(path)
    return {}


class Adoptions:
    """Where a release keys a step more exactly than the one before, a stored file keeps its old key.

    It does so until the new key changes. Otherwise all that follows it, fine-tuning included, would be redone.
    """

    def __init__(self) -> None:
        self._path = CACHE / "adopted.json"
        self._params: dict[str, dict[str, Any]] = {}
        with suppress(OSError, ValueError):
            self._params = json.loads(self._path.read_bytes())

    def settle(self, step: Step, former: Step, still_right: Callable[[], bool] = lambda: True) -> Step:
        """``former`` is the step as the earlier release keyed it.

        A file that follows from an adopted one may have been deleted to save space. It keeps its key all the same.
        """
        is_new = step.key not in self._params and former.params not in self._params.values()
        deleted = any(need.adopted for need in former.needs) and not Path(step.output).exists()
        if is_new and (deleted or stored_about(step.output).get("key") == former.key) and still_right():
            self._params[step.key] = former.params
            with suppress(OSError):
                write_text(self._path, json.dumps(self._params))
        return replace(step, adopted=self._params.get(step.key))


def former_fault(model: Path, classes: int) -> str | None:
    """What the first release did wrong when it fine-tuned the model in this folder, if anything."""
    config, images = (_json(model / name) for name in ("config.json", "preprocessor_config.json"))
    has_head = any(name.endswith("Classification") for name in config.get("architectures") or ())
    if has_head and len(config.get("id2label") or "01") == classes:
        return "kept the checkpoint's old head"
    if images.get("resample", _BILINEAR) != _BILINEAR or False in (
        images.get("do_normalize"),
        images.get("do_rescale"),
    ):
        return "resized or normalised images unlike the model's own processor"
    return None


def _json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}
