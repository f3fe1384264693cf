import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegressionCV

from softcrowd.config import load_study
from softcrowd.datasets.kinds import FEATURES
from softcrowd.datasets.task import Task
from softcrowd.errors import InputError
from softcrowd.evaluation.calibration import cll, halvings
from softcrowd.training.runs import apply_heads
from softcrowd.training.seeds import heads_by_recipe
from softcrowd.training.splits import Split

TRAIN, HELD, ALL = 800, 1000, 5000


def problem(width, signal, bias=0.0):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(ALL, width)).astype(np.float32)
    chances = special.softmax(features @ rng.normal(0, signal / width**0.5, (width, 3)) + [bias, 0, 0], axis=1)
    return features, chances, (chances.cumsum(axis=1) > rng.random((ALL, 1))).argmax(axis=1)


def heads(features, targets, gold):
    task = Task(FEATURES, list("abc"), pd.DataFrame({"item": range(HELD), "split": "train", "gold": None}))
    split, names = Split(np.arange(TRAIN), np.arange(TRAIN, HELD), gold[TRAIN:HELD]), "xyz"[: len(targets)]
    return heads_by_recipe(task, features[:HELD], np.stack(targets, axis=1)[:HELD], names, split, 0, {"tuned": True})


@pytest.mark.parametrize(("width", "signal", "bias"), [(5, 4, 0), (200, 1.5, 0), (30, 1.5, 4)])
def test_a_head_matches_cross_validated_logistic_regression(width, signal, bias):
    features, _, gold = problem(width, signal, bias)
    (run,) = heads(features, [np.eye(3)[gold]], gold)
    peer = LogisticRegressionCV(scoring="neg_log_loss", l1_ratios=[0], use_legacy_attributes=False)
    theirs = peer.fit(features[:TRAIN], gold[:TRAIN]).decision_function(features[HELD:])
    ours, halves = apply_heads(run.head[None], features[HELD:])[0], halvings(np.arange(ALL - HELD))
    assert cll(ours, gold[HELD:], halves) < cll(theirs, gold[HELD:], halves) + 0.02


def test_a_head_is_as_sure_as_its_labels_and_owes_nothing_to_its_neighbours():
    features, chances, gold = problem(12, 1.5)
    flat, broken = special.softmax(np.log(chances) / 3, axis=1), np.full(chances.shape, np.nan)
    together = heads(features, [chances, broken, flat], gold)
    assert [run.status for run in together] == ["ok", "diverged", "ok"]
    for run, labels in ((together[0], chances), (together[2], flat)):
        probs = special.softmax(apply_heads(run.head[None], features)[0], axis=1)
        assert probs.max(axis=1).mean() == pytest.approx(labels.max(axis=1).mean(), abs=0.015)
        assert run.head == pytest.approx(heads(features, [labels], gold)[0].head, abs=1e-3)


def test_a_head_learns_when_every_validation_item_ties():
    features, chances, _ = problem(12, 3)
    (run,) = heads(features, [chances], np.full(ALL, -1))
    assert (run.validation_logits.argmax(axis=1) == chances[TRAIN:HELD].argmax(axis=1)).mean() > 0.9


def test_any_explicit_setting_asks_for_the_fixed_recipe():
    assert load_study({"frozen": {}}).frozen.tuned
    for given in ({"epochs": 10}, {"weight_decay": 0.5}, {"tuned": False}):
        study = load_study({"frozen": given})
        assert not study.frozen.tuned
        assert load_study(study.resolved()).frozen == study.frozen
    with pytest.raises(InputError, match="`epochs` has no meaning with `tuned: true`"):
        load_study({"frozen": {"tuned": True, "epochs": 3}})
