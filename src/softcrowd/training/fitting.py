"""From labelled items to a calibrated model, and from its folder back to the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from softcrowd.callers import option
from softcrowd.errors import InputError, unknown, warn
from softcrowd.files import PathLike
from softcrowd.notes import Note
from softcrowd.progress import Progress
from softcrowd.schemes.registry import SCHEMES
from softcrowd.sections import Section
from softcrowd.tables import read_table
from softcrowd.training.calibrating import HeldOut, blind_logits, nameless_ids
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.content import Encoding, unread
from softcrowd.training.deciding import HELD_OUT
from softcrowd.training.description import describe, read_description
from softcrowd.training.easy_gold import is_gold_easy
from softcrowd.training.labelled import Labelled
from softcrowd.training.model import Model
from softcrowd.training.ngrams import NGRAMS
from softcrowd.training.splits import split_for_fit
from softcrowd.training.trainers.base import Setup, held_out_logits
from softcrowd.training.trainers.registry import TRAINERS

_Checked = TypeVar("_Checked", bound=BaseModel)


class _Shared(Section):
    """The settings of every trainer."""

    max_length: int = Field(default=MAX_LENGTH, ge=8)


@dataclass(frozen=True)
class Recipe:
    """How to train, checked before any slow work."""

    trainer: str
    model: str | None
    settings: Section
    max_length: int
    compute: Compute

    @classmethod
    def of(cls, trainer: str, model: PathLike | None, settings: Mapping[str, Any], compute: Compute) -> "Recipe":
        if trainer not in TRAINERS:
            raise InputError(unknown("trainer", trainer, TRAINERS))
        if model == NGRAMS and TRAINERS[trainer].needs_pretrained:
            raise InputError(f"{option('model', NGRAMS)} has no weights to fine-tune. Leave out {option('trainer')}.")
        section = TRAINERS[trainer].settings
        for name in settings:
            if name not in (known := [*_Shared.model_fields, *section.model_fields]):
                raise InputError(f"{option('settings')}, for the {trainer} trainer: {unknown('setting', name, known)}")
        shared = {name: value for name, value in settings.items() if name in _Shared.model_fields}
        own = checked(section, {name: value for name, value in settings.items() if name not in shared}, "settings.")
        max_length = checked(_Shared, shared, "settings.").max_length
        return cls(trainer, None if model is None else str(model), own, max_length, compute)

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.model, self.compute, self.max_length)


def checked(section: type[_Checked], values: Mapping[str, Any], prefix: str = "") -> _Checked:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = str(problem.get("ctx", {}).get("error", problem["msg"])).removesuffix(".")
        raise InputError(f"{option(prefix + str(problem['loc'][0]), problem['input'])}: {reason}.") from None


def compute_of(device: str, precision: str, piece_size: int | None) -> Compute:
    return checked(Compute, {"device": device, "precision": precision, "piece_size": piece_size})


def fit_model(data: Labelled, recipe: Recipe, seed: int, progress: Progress) -> Model:
    task, trainer, columns, targets = data.task, TRAINERS[recipe.trainer], data.inputs.columns, data.targets
    if trainer.needs_pretrained and not (task.kind.modality or recipe.model):
        raise unread(columns, "trainer")
    pretrained = recipe.encoding.pretrained(data.inputs, frozen=not trainer.needs_pretrained)
    about = describe(task, recipe.trainer, data.method, columns, pretrained, recipe.max_length)
    about.target, about.items = data.target, int(task.scheme.has_label(targets).sum())
    about.ngrams = trainer.reads == "features" and recipe.encoding.tries_ngrams(task.kind)
    if not task.scheme.has_classes:
        about.centre, about.spread = float(np.nanmean(data.labels)), float(np.nanstd(data.labels)) or 1.0
        targets = (targets[:, :1] - about.centre) / about.spread
    split = split_for_fit(task, data.labels, seed)
    model = trainer.fit(task, targets, split, Setup(about, pretrained, recipe.settings, recipe.compute, seed, progress))
    model.compute = recipe.compute.model_copy(update={"precision": Model.compute.precision})
    if model.cross_validated is None:
        rows, logits = split.validation, held_out_logits(model, task, split, progress)
    else:
        rows, logits = np.arange(len(data.labels)), model.cross_validated
    held = HeldOut(
        nameless_ids(task, rows),
        logits,
        data.soft[rows],
        data.labels[rows],
        task.gold[rows],
        task.twins[rows],
        task.sentences[rows],
        blind_logits(about, data.soft, data.labels),
        is_gold_easy(task),
    )
    model.calibrate(held)
    if truncated := model.truncated(task.inputs(task.voted)):
        warn(Note("truncated", texts=truncated, of=len(task.voted)))
    for caveat in model.description.caveats:
        warn(caveat)
    return model


def load_model(folder: PathLike, compute: Compute) -> Model:
    description = read_description(Path(folder))
    for what, name, known in (("trainer", description.trainer, TRAINERS), ("scheme", description.scheme, SCHEMES)):
        if name not in known:
            raise InputError(f"{folder} needs the {what} {name!r}, which this softcrowd lacks. Upgrade softcrowd.")
    model = TRAINERS[description.trainer].model.load(Path(folder), description)
    model.compute = compute
    if HELD_OUT in description.files:
        model.held_out = read_table(Path(folder, HELD_OUT))
    return model
