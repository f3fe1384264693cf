"""A toy trainer: the nearest class mean of numeric features."""

import json

import numpy as np

from softcrowd.progress import silent
from softcrowd.sections import Section
from softcrowd.training.model import Model
from softcrowd.training.trainers.base import Trainer


class Settings(Section):
    sharpness: float = 1.0


class Centroids(Model):
    def __init__(self, description, means, sharpness):
        super().__init__(description)
        self.means, self.sharpness = np.array(means), sharpness

    def logits(self, inputs, progress=silent):
        return -self.sharpness * np.square(np.stack(inputs["features"])[:, None] - self.means).sum(axis=2)

    def save_weights(self, folder):
        (folder / "means.json").write_text(json.dumps([self.means.tolist(), self.sharpness]))

    @classmethod
    def load(cls, folder, description):
        return cls(description, *json.loads((folder / "means.json").read_text()))


class CentroidTrainer(Trainer):
    model, settings = Centroids, Settings

    def fit(self, task, targets, split, setup):
        features, weights = np.stack(task.inputs(task.voted[split.train])["features"]), targets[split.train]
        return Centroids(
            setup.description, weights.T @ features / weights.sum(axis=0)[:, None], setup.settings.sharpness
        )


TRAINER = CentroidTrainer()
