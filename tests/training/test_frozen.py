import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression
from support import stored, toy_task

from softcrowd.evaluation.f1 import macro_f1
from softcrowd.schemes.single import SINGLE
from softcrowd.training.heads import train_heads
from softcrowd.training.linear import fit_head
from softcrowd.training.runs import apply_heads, read_runs, write_runs
from softcrowd.training.scaling import fit_scaling, scaled
from softcrowd.training.splits import Split, bootstrap, split_voted, validation_targets


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 12)).astype(np.float32)
    logits = features @ rng.normal(0, 0.4, size=(12, 3)) + [0.5, 0, -0.5]
    targets = np.stack([special.softmax(logits * sharpness, axis=1) for sharpness in (1, 2, 1e3)], axis=1)
    return features, targets, Split(np.arange(340), np.arange(340, 400), logits[340:].argmax(axis=1))


def test_a_head_trained_among_others_equals_it_trained_alone(problem):
    features, targets, split = problem
    together = train_heads(features, targets, "abc", split, seed=1)
    for place, run in enumerate(together):
        (alone,) = train_heads(features, targets[:, [place]], "x", split, seed=1)
        assert alone.epoch == run.epoch
        assert alone.head == pytest.approx(run.head, abs=1e-5)
    assert not np.allclose(train_heads(features, targets, "abc", split, seed=2)[0].head, together[0].head)


def test_heads_minimise_the_kl_loss_and_survive_storage(problem, tmp_path):
    features, targets, split = problem
    write_runs(
        tmp_path / "runs.parquet",
        train_heads(features, targets, "abc", split, seed=0, learning_rate=0.1, weight_decay=0),
        "xyz",
        {},
    )
    (run,) = read_runs(tmp_path / "runs.parquet", ["a"])
    (logits,) = apply_heads(run.head[None], features)
    assert special.softmax(logits, axis=1) == pytest.approx(targets[:, 0], abs=0.1)
    assert logits[split.validation] == pytest.approx(run.validation_logits, abs=1e-4)
    assert 0 <= run.losses[-1] < 0.005 < run.losses[0]


def test_the_best_epoch_is_kept(problem):
    features, targets, split = problem
    # Against contrary validation labels, learning only hurts.
    contrary = Split(split.train, split.validation, (split.gold + 1) % 3)
    best, last = (train_heads(features, targets, "abc", s, seed=0, learning_rate=0.01)[0] for s in (contrary, split))
    assert best.epoch < last.epoch
    assert macro_f1(best.validation_logits.argmax(1), contrary.gold) > macro_f1(
        last.validation_logits.argmax(1), contrary.gold
    )


def test_a_diverged_head_leaves_its_neighbours_alone(problem):
    features, targets, split = problem
    broken = targets.copy()
    broken[0, 1] = np.nan
    assert [run.status for run in train_heads(features, broken, "abc", split, seed=0)] == ["ok", "diverged", "ok"]


def test_constant_features_are_zeroed():
    features = np.c_[np.full(50, 3.0), np.arange(50.0)]
    assert scaled(np.array([[9.0, 1e9]]), **fit_scaling(features)).tolist() == [[0, 6]]


def test_validation_is_stratified_and_out_of_the_bootstrap(tmp_path):
    task = toy_task("features", 400)
    items = stored(task, tmp_path)
    targets = (np.arange(300) < 60).astype(int)
    split = split_voted(items, targets, 0)
    assert np.bincount(split.gold).tolist() == [24, 6]
    drawn = bootstrap(split, items.units[items.voted], 0)
    assert len(drawn.train) == 270 > len(set(drawn.train))
    assert not set(drawn.train) & set(split.validation)
    assert set(split_voted(items, targets, 1).validation) != set(split.validation)


def test_under_a_pool_shift_validation_ignores_gold(tmp_path):
    task = toy_task("features")
    task.votes["label"] = "dog"
    assert set(validation_targets(stored(task, tmp_path))) == {0, 1}
    task.shift = "annotators"
    assert set(validation_targets(stored(task, tmp_path))) == {1}


@pytest.mark.parametrize("shape", [(300, 8), (60, 200)])
def test_the_head_of_fit_is_scikit_learns_at_the_chosen_penalty(shape):
    rng = np.random.default_rng(0)
    features = rng.normal(size=shape).astype(np.float32)
    labels = (3 * features[:, :3] + rng.normal(size=(shape[0], 3))).argmax(axis=1)
    folds = np.arange(shape[0]) % 5
    found = fit_head(features, np.eye(3)[labels], folds, SINGLE)

    def theirs(rows):
        model = LogisticRegression(C=1 / (found.penalty * rows.sum()), tol=1e-8, max_iter=5000)
        return model.fit(features[rows].astype(float), labels[rows]).predict_proba(features)

    ours = special.softmax(apply_heads(found.head[None], features)[0], axis=1)
    assert ours == pytest.approx(theirs(folds >= 0), abs=0.02)
    held_out = special.softmax(found.held_out, axis=1)
    assert held_out[folds == 0] == pytest.approx(theirs(folds != 0)[folds == 0], abs=0.05)
