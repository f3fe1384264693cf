"""The methods for scales, numbers, ticks and spans, on simulated crowds and on the public sets."""

from itertools import combinations, product

import internals
import numpy as np
import pandas as pd
import pytest

from softcrowd import evaluate, soft_labels
from softcrowd.labels.methods.robust import fit_robust

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
TAGS = ["O", "B-x", "I-x", "B-y", "I-y"]


def everyone_votes(values):
    """From an array of shape (items, annotators)."""
    item, who = np.indices(np.shape(values)[:2]).reshape(2, -1)
    return pd.DataFrame({"item": item, "annotator": who, "label": [one for row in values for one in row]})


def is_valid(tags):
    return all(
        not tag.startswith("I-") or before[2:] == tag[2:] for before, tag in zip(["O", *tags], tags, strict=False)
    )


@pytest.mark.parametrize("shares", [None, [0.8, 0.08, 0.06, 0.04, 0.02]])
def test_graded_beats_the_median_of_a_strict_a_fair_and_a_lenient_annotator(shares):
    rng = np.random.default_rng(0)
    truth = rng.choice(5, 600, p=shares)
    votes = everyone_votes(np.round(rng.normal(truth[:, None] + [-0.6, 0, 0.6], [0.4, 0.6, 1])).clip(0, 4))
    ours, plain = (soft_labels(votes, name, scheme="ordinal").to_numpy() for name in (None, "median"))
    assert np.abs(ours.argmax(axis=1) - truth).mean() < np.abs(plain.argmax(axis=1) - truth).mean()
    assert ours.mean(axis=0) == pytest.approx(np.bincount(truth) / 600, abs=0.1)


@pytest.mark.parametrize("scheme", ["ordinal", "numeric"])
def test_gold_shows_an_offset_that_all_share(scheme):
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=300)
    votes = everyone_votes(np.round(rng.normal(truth[:, None] + 0.8, 0.6, (300, 3))).clip(0, 7))
    errors = []
    for gold in (None, dict(enumerate(truth[:60]))):
        labels = soft_labels(votes, gold=gold, scheme=scheme, output="table")["label"].astype(float)
        errors.append((labels - truth)[60:].mean())
    assert labels[:60].tolist() == truth[:60].tolist()
    assert errors[0] > 0.6 and abs(errors[1]) < 0.25


def test_robust_finds_offsets_scales_and_noise_despite_outliers():
    rng = np.random.default_rng(0)
    truth, offset, scale = rng.normal(size=800), np.array([-1, 1, 0, 0, 0]), np.array([1, 1, 0.6, 1.4, 1])
    noise = np.array([0.4, 0.4, 0.4, 0.4, 1])
    values = 50 + rng.normal(offset + scale * truth[:, None], noise)
    values[np.arange(0, 800, 20), rng.integers(5, size=40)] *= 10
    fit = fit_robust(internals.Ratings(*np.indices(values.shape).reshape(2, -1), values.ravel(), np.full(800, np.nan)))
    assert fit.offset == pytest.approx(offset, abs=0.15) and fit.scale == pytest.approx(scale, abs=0.1)
    assert fit.noise == pytest.approx(noise, rel=0.35)
    errors = np.abs(fit.estimate - 50 - truth)
    assert errors.max() < 1 and 0.9 < (errors < 1.96 * fit.sd).mean() < 0.995


def test_ticks_carries_skill_to_a_rare_class_without_inflating_it():
    rng = np.random.default_rng(0)
    truth = rng.random((1500, 3)) < [0.4, 0.3, 0.02]
    seen, invented = np.array([0.95, 0.9, 0.3, 0.3, 0.3])[:, None], 0.01
    ticked = rng.random((1500, 5, 3)) < np.where(truth[:, None], seen, invented)
    names = np.array(["one", "two", "rare"])
    votes = everyone_votes([["|".join(names[vote]) for vote in item] for item in ticked])
    ours, plain = (soft_labels(votes, name, scheme="multilabel", classes=names) for name in (None, "majority"))
    assert evaluate(ours, truth)["f1_rare"] > evaluate(plain, truth)["f1_rare"] + 0.08
    assert ours["p_rare"].mean() == pytest.approx(truth[:, 2].mean(), rel=0.25)


def tagged(words, **annotators):
    rows = [
        (sentence, position, word, who, None if tag == "?" else tag)
        for who, sentences in annotators.items()
        for sentence, tags in enumerate(sentences)
        for position, (word, tag) in enumerate(zip(words.split(), tags.split(), strict=True))
    ]
    return pd.DataFrame(rows, columns=["sentence", "position", "token", "annotator", "tag"])


def test_segments_believes_a_lone_mark_when_the_others_often_miss():
    rng, found, nothing = np.random.default_rng(0), "O B-x I-x O", "O O O O"
    truth = rng.random(80) < 0.6
    marks = {
        who: np.where(truth & (rng.random(80) < recall), found, nothing)
        for who, recall in zip("abcd", [1, 0.4, 0.4, 0.4], strict=True)
    }
    votes, gold = tagged("w w w w", **marks), [tags.split() for tags in np.where(truth, found, nothing)]
    ours, plain = (evaluate(soft_labels(votes, name, scheme="spans"), gold)["f1"] for name in (None, "majority"))
    assert ours == 1 and plain < 0.95


def test_gold_tags_stand_and_spans_stay_valid():
    votes = tagged("w w w w", a=["O B-x I-x O"] * 5, b=["O B-x I-x O"] * 5)
    table = soft_labels(votes, scheme="spans", gold={"0:0": "B-x", "0:1": "I-x", "0:2": "O", "1:1": "O"})
    first, second, third = table["label"].to_numpy().reshape(-1, 4)[:3].tolist()
    assert first == ["B-x", "I-x", "O", "O"] and third == ["O", "B-x", "I-x", "O"]
    assert second[1] == "O" and is_valid(second)


def test_the_chance_of_a_stretch_equals_a_count_of_all_sets():
    rng = np.random.default_rng(0)
    start = rng.integers(12, size=9)
    stop, scores = start + rng.integers(1, 4, 9), rng.normal(size=9)
    sets = [chosen for size in range(10) for chosen in combinations(range(9), size)]
    sets = [one for one in sets if all(stop[a] <= start[b] or stop[b] <= start[a] for a, b in combinations(one, 2))]
    weights = np.exp([scores[list(one)].sum() for one in sets])
    expected = [weights @ [n in one for one in sets] / weights.sum() for n in range(9)]
    assert np.exp(scores + internals.Intervals(start, stop).log_room(scores)) == pytest.approx(expected)


def test_the_best_tags_are_the_best_of_all_valid_ones():
    sentences = np.repeat(range(8), [1, 4, 2, 3, 4, 1, 3, 4])
    scores = np.random.default_rng(0).normal(size=(len(sentences), 5)) + np.array([0, 0, 1, 0, 1])
    found = internals.best_tags(scores, TAGS, sentences)
    for rows in pd.Series(sentences).groupby(sentences).indices.values():
        valid = [one for one in product(range(5), repeat=len(rows)) if is_valid([TAGS[tag] for tag in one])]
        assert tuple(found[rows]) == max(valid, key=lambda one, rows=rows: scores[rows, one].sum())


def test_the_public_sets(data):
    def scores(folder, votes, scheme):
        return evaluate(soft_labels(data / folder / votes, scheme=scheme), data / folder / "truth.csv")

    assert scores("crowd/web", "label.csv", "ordinal")["accuracy"] >= 0.85
    assert scores("schemes/movie_reviews", "votes.csv", "numeric")["rmse"] <= 0.06
    assert scores("schemes/medical_relations", "votes.csv", "multilabel")["f1_TREATS"] >= 0.82
