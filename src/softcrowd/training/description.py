"""softcrowd.json: all that a saved model knows besides its weights."""

import json
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from softcrowd.errors import InputError, quoted
from softcrowd.items import InputColumns
from softcrowd.question import OPINIONS, TRUTH
from softcrowd.schemes.registry import SCHEMES
from softcrowd.task import Task
from softcrowd.training.hub import Pretrained
from softcrowd.training.image_reading import FORMAT_1, WHOLE, ImageReading
from softcrowd.version import __version__

FILE = "softcrowd.json"
MODEL_FORMAT_VERSION = 2
_OF_FORMAT_1 = {"format_version": MODEL_FORMAT_VERSION, "images": FORMAT_1, "half_precision": True}
GIVEN = "given"  # the method of labels that came from the user
Against = Literal["gold", "votes", "labels"]


class Scores(BaseModel):
    """Metrics by name on some held-out ``items``: the model's, and those of always predicting the class shares.

    ``by_class`` has the model's on each class. For numbers, the mean stands in for the class shares.
    """

    against: Against
    items: int
    model: dict[str, float]
    class_shares: dict[str, float]
    by_class: dict[str, dict[str, float]] = Field(default_factory=dict)


class Description(BaseModel):
    """``class_values`` are the ``classes`` in the type that a DataFrame gave them. ``width`` counts numeric features.

    ``chosen`` holds what the trainer picked on held-out data, and ``compared`` the loss of each choice of features.
    The weights have been divided by the ``folded_temperature`` already. A number is ``centre + spread * output``, give
    or take ``sd``. A study's run that has no weights says why in ``unavailable``.
    """

    format_version: int = MODEL_FORMAT_VERSION
    softcrowd_version: str = ""
    trainer: str
    scheme: str
    classes: list[str]
    class_values: list[bool | int | float] | None = None
    columns: InputColumns
    width: int | None = None
    pretrained: str | None = None
    commit: str | None = None
    middle_layer: bool = False
    ngrams: bool = False
    images: ImageReading = WHOLE
    half_precision: bool = False
    max_length: int
    target: str = TRUTH
    method: str
    items: int
    votes: int
    note: str = ""
    chosen: dict[str, int | float] = Field(default_factory=dict)
    compared: dict[str, float] = Field(default_factory=dict)
    temperature: PositiveFloat = 1.0
    folded_temperature: PositiveFloat = 1.0
    centre: float = 0.0
    spread: float = 1.0
    sd: float = 0.0
    calibrated_on: Against | None = None
    scores: list[Scores] = Field(default_factory=list)
    caveats: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    unavailable: str = ""

    @property
    def labels_are(self) -> Against:
        return "labels" if self.method == GIVEN else "votes"

    @property
    def is_soft(self) -> bool:
        """Whether the model should match its labels as they are, and not tell their top class."""
        return self.target == OPINIONS or self.method == GIVEN or not SCHEMES[self.scheme].has_classes

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        """What the scheme decodes: calibrated probabilities, or a number and its standard deviation."""
        if not SCHEMES[self.scheme].has_classes:
            return np.c_[self.centre + self.spread * logits.astype(float), np.full(len(logits), self.sd)]
        return SCHEMES[self.scheme].probabilities(logits / self.temperature)


def describe(
    task: Task, trainer: str, method: str, columns: InputColumns, pretrained: Pretrained | None, max_length: int
) -> Description:
    """A model of the ``task``, before it is trained. Of a local folder, only the name is kept."""
    name = None
    if pretrained:
        name = pretrained.name.partition("@")[0] if pretrained.commit else pretrained.folder.absolute().name
    return Description(
        softcrowd_version=__version__,
        trainer=trainer,
        scheme=task.scheme.name,
        classes=task.classes,
        columns=columns,
        width=len(task.items["features"].iloc[0]) if "features" in task.items else None,
        pretrained=name,
        commit=pretrained.commit or None if pretrained else None,
        middle_layer=bool(pretrained and pretrained.middle_layer),
        max_length=max_length,
        method=method,
        items=len(task.voted),
        votes=len(task.votes),
        note=task.note,
    )


def read_description(folder: Path) -> Description:
    path = folder / FILE
    if not path.is_file():
        hint = "Name the folder that `softcrowd fit` wrote, or one of a study's under results/models."
        if (folder / "config.json").is_file():
            hint = "If a study kept this model, run the study again: it adds that file, and trains nothing for it."
        raise InputError(f"There is no {path}, so this is no saved softcrowd model. {hint}")
    try:
        content = json.loads(path.read_bytes())
        version = int(content["format_version"])
        content |= _OF_FORMAT_1 if version == 1 else {}
        description = None if version > MODEL_FORMAT_VERSION else Description.model_validate(content)
    except (ValueError, TypeError, KeyError, ValidationError):
        raise InputError(f"{path} is damaged. Copy the model's folder again.") from None
    if description is None:
        raise InputError(
            f"{path} has format version {version}, and this softcrowd reads up to {MODEL_FORMAT_VERSION}. "
            "Upgrade softcrowd."
        )
    if description.unavailable:
        raise InputError(f"{folder} holds no model: {description.unavailable}")
    if lost := [name for name in description.files if not (folder / name).exists()]:
        raise InputError(f"{folder} lacks {quoted(lost)}. Copy the model's whole folder.")
    return description
