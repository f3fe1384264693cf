"""The linear heads of a study and of `fit`."""

import internals
import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from softcrowd.evaluation.calibration import cll, halvings
from softcrowd.schemes.single import SINGLE
from softcrowd.training import head
from softcrowd.training.runs import Run, apply_heads, read_runs, write_runs
from softcrowd.training.seeds import validated_heads
from softcrowd.training.splits import Split

TRAIN, HELD, ALL = 800, 1000, 5000


def problem(width, signal, bias=0.0):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(ALL, width)).astype(np.float32)
    chances = special.softmax(features @ rng.normal(0, signal / width**0.5, (width, 3)) + [bias, 0, 0], axis=1)
    return features, chances, (chances.cumsum(axis=1) > rng.random((ALL, 1))).argmax(axis=1)


def heads(features, targets, gold):
    task = internals.Task(
        internals.KINDS["features"], list("abc"), pd.DataFrame({"item": range(HELD), "split": "train", "gold": None})
    )
    split, names = Split(np.arange(TRAIN), np.arange(TRAIN, HELD), gold[TRAIN:HELD]), "xyz"[: len(targets)]
    found = validated_heads(task, features[:HELD], np.stack(targets, axis=1)[:HELD], split, 0)
    return [
        one and Run(name, "ok", one.step, np.empty(0), split.validation, split.gold, one.held_out, one.weights)
        for name, one in zip(names, found, strict=True)
    ]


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
    assert [run is None for run in together] == [False, True, False]
    for run, labels in ((together[0], chances), (together[2], flat)):
        probs = special.softmax(apply_heads(run.head[None], features)[0], axis=1)
        assert probs.max(axis=1).mean() == pytest.approx(labels.max(axis=1).mean(), abs=0.015)
        assert run.head == pytest.approx(heads(features, [labels], gold)[0].head, abs=1e-3)


def test_a_head_learns_when_every_validation_item_ties():
    features, chances, _ = problem(12, 3)
    (run,) = heads(features, [chances], np.full(ALL, -1))
    assert (run.validation_logits.argmax(axis=1) == chances[TRAIN:HELD].argmax(axis=1)).mean() > 0.9


def test_heads_follow_their_labels_and_survive_storage(tmp_path):
    features, chances, gold = problem(12, 1.5)
    write_runs(tmp_path / "runs.parquet", heads(features, [chances, np.eye(3)[gold]], gold), "abc", {})
    (run,) = read_runs(tmp_path / "runs.parquet", ["x"])
    (logits,) = apply_heads(run.head[None], features[:HELD])
    assert special.softmax(logits, axis=1) == pytest.approx(chances[:HELD], abs=0.1)
    assert logits[TRAIN:] == pytest.approx(run.validation_logits, abs=1e-4)


@pytest.mark.parametrize("shape", [(300, 8), (60, 200)])
def test_the_head_is_scikit_learns_at_a_given_penalty(shape, monkeypatch):
    """With and without a fold, and up to its sharpness, which it takes from its labels."""
    monkeypatch.setattr(head, "PENALTIES", np.full(4, 0.3))
    monkeypatch.setattr(head, "_sharpness", lambda *_: 1.0)
    rng = np.random.default_rng(0)
    features = rng.normal(size=shape).astype(np.float32)
    labels = (3 * features[:, :3] + rng.normal(size=(shape[0], 3))).argmax(axis=1)
    folds = np.arange(shape[0]) % 5
    (found,) = head.fit_heads(features, np.eye(3)[labels][:, None], SINGLE, np.arange(shape[0]), folds, None, 0)

    def theirs(rows):
        model = LogisticRegression(C=1 / (found.penalty * len(rows)), tol=1e-8, max_iter=5000)
        return model.fit(features[rows].astype(float), labels[rows]).predict_proba(features)

    ours = special.softmax(apply_heads(found.weights[None], features)[0], axis=1)
    assert ours == pytest.approx(theirs(folds >= 0), abs=0.02)
    held_out = special.softmax(found.held_out, axis=1)
    assert held_out[folds == 0] == pytest.approx(theirs(folds != 0)[folds == 0], abs=0.05)
