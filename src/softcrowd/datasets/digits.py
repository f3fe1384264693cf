"""scikit-learn's digits with a simulated crowd: two tasks that need no download."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.majority import majority_of
from softcrowd.items import FEATURES
from softcrowd.task import Task

CLASSES = [str(digit) for digit in range(10)]
_ANNOTATORS = 24
_SPAMMERS = 4
_TEST_SHARE = 0.4


def load_input_shift(files: Mapping[str, str]) -> Task:
    """The test images are smeared sideways and noisy."""
    rng = np.random.default_rng(0)
    items, pixels, look = _digits(rng)
    test = (items["split"] == "test").to_numpy()
    images = pixels[test].reshape(-1, 8, 8)
    smeared = (0.7 * images + 0.3 * np.roll(images, 1, axis=2)) * rng.normal(1, 0.3, images.shape)
    pixels[test] = smeared.clip(0, 16).reshape(-1, 64)
    items["features"] = list(pixels)
    votes = _simulate(rng, items["item"][~test], look[~test], "a", 5, _SPAMMERS)
    return Task(FEATURES, CLASSES, items, votes, note="simulated crowd and shift")


def load_pool_shift(files: Mapping[str, str]) -> Task:
    """The test votes come from another pool, which leans towards other digits."""
    rng = np.random.default_rng(1)
    items, pixels, look = _digits(rng)
    test = (items["split"] == "test").to_numpy()
    items["features"] = list(pixels)
    votes = _simulate(rng, items["item"][~test], look[~test] + rng.normal(0, 0.8, 10), "a", 5, _SPAMMERS)
    others = _simulate(rng, items["item"], look + rng.normal(0, 0.8, 10), "b", 9, 0)
    items["gold"] = majority_of(others, items["item"], CLASSES)
    held_out = others[others["item"].isin(items["item"][test])]
    return Task(FEATURES, CLASSES, items, votes, held_out, "annotators", "simulated crowd and shift")


def _digits(rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The items, their pixels, and how much each looks like each digit, as logits."""
    from sklearn.datasets import load_digits

    pixels, digit = load_digits(return_X_y=True)
    centres = np.stack([pixels[digit == k].mean(axis=0) for k in range(10)])
    look = -np.square(pixels[:, None] - centres).sum(axis=2) / 350 + np.eye(10)[digit]
    split = np.where(rng.random(len(digit)) < _TEST_SHARE, "test", "train")
    items = pd.DataFrame({"item": np.arange(len(digit)).astype(str), "split": split, "gold": digit.astype(str)})
    return items, pixels.astype(np.float32), look


def _simulate(
    rng: np.random.Generator, items: pd.Series, look: np.ndarray, pool: str, votes: int, spammers: int
) -> pd.DataFrame:
    """Annotators differ in how sharply they see and in what they lean to. Spammers do not look."""
    sharpness = rng.uniform(0.5, 1.4, _ANNOTATORS)
    sharpness[:spammers] = 0
    leaning = rng.normal(0, 0.5, (_ANNOTATORS, 10))
    who = rng.random((len(items), _ANNOTATORS)).argsort(axis=1)[:, :votes]
    seen = sharpness[who, None] * look[:, None] + leaning[who] + rng.gumbel(size=(*who.shape, 10))
    return pd.DataFrame(
        {
            "item": np.repeat(items.to_numpy(), votes),
            "annotator": [f"simulated-{pool}{number}" for number in who.ravel()],
            "label": seen.argmax(axis=2).ravel().astype(str),
        }
    )


INPUT_SHIFT = Dataset(FEATURES, load_input_shift)
POOL_SHIFT = Dataset(FEATURES, load_pool_shift, has_test_votes=True)
