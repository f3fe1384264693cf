import numpy as np
import pytest
import torch
from scipy import special
from support import stored, toy_task

from softcrowd.evaluation.f1 import macro_f1
from softcrowd.training.devices import Hardware
from softcrowd.training.encoders import encode
from softcrowd.training.frozen import train_heads
from softcrowd.training.loading import load_tokenizer
from softcrowd.training.runs import apply_heads, read_runs, write_runs
from softcrowd.training.scaling import fit_scaling, scaled
from softcrowd.training.splits import Split, bootstrap, split_voted, validation_targets
from softcrowd.training.texts import tokenise

CPU = Hardware(torch.device("cpu"))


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
    votes = task.votes.assign(label="dog")
    assert set(validation_targets(stored(task, tmp_path), votes)) == {0, 1}
    task.shift = "annotators"
    assert set(validation_targets(stored(task, tmp_path), votes)) == {1}


def test_no_word_is_dropped(models, tmp_path):
    task = toy_task("tokens", 40)
    task.items["sentence"] = 0
    task.items.loc[[3, 4, 9], "word"] = ["\u200b", "", "purrs " * 20]
    tokenizer = load_tokenizer(models["tokens"], "tokens")
    sequences = tokenise(stored(task, tmp_path), np.arange(40), tokenizer, 10)
    assert sequences.lengths.max() == 10
    assert np.concatenate(sequences.rows).tolist() == list(range(40))
    firsts = np.concatenate([ids[marks == 1] for ids, marks in zip(sequences.ids, sequences.marks, strict=True)])
    expected = task.items["word"].replace({"\u200b": "[UNK]", "": "[UNK]", "purrs " * 20: "purr"})
    assert tokenizer.convert_ids_to_tokens(firsts.tolist()) == expected.tolist()


@pytest.mark.parametrize("kind", ["text", "pair", "tokens", "image"])
def test_features_do_not_depend_on_batching(models, tmp_path, kind):
    items = stored(toy_task(kind), tmp_path)
    together, singly = (encode(items, items.test, models[kind], CPU, piece_size=size) for size in (None, 1))
    assert together.shape == (24, 64 if kind == "pair" else 32)
    assert together == pytest.approx(singly, abs=1e-4)
    assert together.std(axis=0).mean() > 0.01
