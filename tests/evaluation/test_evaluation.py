import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from scipy.spatial import distance
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from softcrowd.evaluation import summaries
from softcrowd.evaluation.calibration import Scaling, cll, halvings, reliability
from softcrowd.evaluation.f1 import macro_f1
from softcrowd.evaluation.metrics import excess_kurtosis, smoothed_nll, tvd
from softcrowd.evaluation.significance import mann_whitney, mean_interval, outcome, progress_marks, smallest_p, wilcoxon


def predictions(scale=3.0, signal=1.5, n=600, k=4):
    rng = np.random.default_rng(0)
    gold = rng.integers(k, size=n)
    return scale * (rng.normal(size=(n, k)) + signal * np.eye(k)[gold]), gold


def test_macro_f1():
    # Class 0: 2/3. Class 1: 1/2. Class 3: 0. Class 2 occurs nowhere, so it does not count.
    assert macro_f1(np.array([0, 1, 1, 3]), np.array([0, 0, 1, 1])) == pytest.approx((2 / 3 + 1 / 2) / 3)
    logits, gold = predictions()
    assert macro_f1(logits.argmax(1), gold) == pytest.approx(sk.f1_score(gold, logits.argmax(1), average="macro"))


def test_smoothed_nll():
    assert smoothed_nll(np.eye(2), np.array([0, 0])) == pytest.approx(-(np.log(0.995) + np.log(0.005)) / 2)
    logits, gold = predictions()
    probs = special.softmax(logits, axis=1)
    assert smoothed_nll(probs, gold) == pytest.approx(sk.log_loss(gold, 0.99 * probs + 0.0025))


def test_tvd_and_kurtosis():
    assert tvd(np.array([[0.7, 0.3], [1, 0]]), np.array([[0.5, 0.5], [0, 1]])) == pytest.approx([0.2, 1])
    assert excess_kurtosis(np.array([0.0, 1, 0, 1])) == pytest.approx(-2)
    p, q = np.random.default_rng(0).dirichlet(np.ones(3), (2, 50))
    assert tvd(p, q) == pytest.approx([distance.cityblock(a, b) / 2 for a, b in zip(p, q, strict=True)])
    assert excess_kurtosis(tvd(p, q)) == pytest.approx(stats.kurtosis(tvd(p, q)))


def test_cll_by_hand():
    # Each half is 3/4 right with one confidence, so the best temperature gives 3/4 whatever the logits.
    logits, gold = np.tile([5.0, 0], (8, 1)), np.tile([0, 0, 0, 1], 2)
    assert cll(logits, gold, np.arange(8)[None] < 4) == pytest.approx(stats.entropy([0.75, 0.25]), abs=1e-5)


@pytest.mark.parametrize(("scale", "items"), [(0.05, 1), (1, 1), (3, 1), (200, 1), (3, 40)])
def test_cll_matches_scipy(scale, items):
    """A large set starts from a sample, which here is unlike the whole."""
    logits, gold = (np.repeat(part, items, axis=0) for part in predictions(scale))
    if items > 1:
        logits[::2] /= 2
    halves = halvings(np.arange(len(gold)))

    def nll(log_t, rows):
        return -special.log_softmax(logits[rows] / np.exp(log_t), axis=1)[np.arange(rows.sum()), gold[rows]].mean()

    fits = [optimize.minimize_scalar(nll, bounds=(-4.6, 9), args=(half,)).x for half in halves]
    expected = np.mean([nll(fit, ~half) for fit, half in zip(fits, halves, strict=True)])
    assert cll(logits, gold, halves) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("scale", "signal"), [(1, -2), (0, 0), (1, 30), (1e4, 1), (1e-4, 1)])
def test_the_temperature_is_never_worse_than_one(scale, signal):
    logits, gold = predictions(scale, signal)
    scaling, (half,) = Scaling(logits, gold), halvings(np.arange(len(gold)), 1)
    assert scaling.losses(scaling.fit(half))[half].mean() <= scaling.losses(1)[half].mean() + 1e-7


def test_halvings_keep_sentences_whole_and_repeat():
    halves = halvings(np.repeat(np.arange(10), 3))
    assert (halves == halvings(np.repeat(np.arange(10), 3))).all()
    assert (halves.reshape(5, 10, 3).sum(axis=2) % 3 == 0).all()
    assert (halves.sum(axis=1) == 15).all()


def test_ece():
    binned = reliability(np.array([[1.0, 0], [1.0, 0], [0.62, 0.38], [0.36, 0.64]]), np.array([0, 1, 0, 1]))
    assert (binned.count[9], binned.count[14]) == (2, 2)
    assert binned.ece == pytest.approx(0.5 * 0.5 + 0.5 * 0.37)
    logits, gold = predictions(1)
    probs = special.softmax(logits, axis=1)
    binned = reliability(probs, gold)
    accuracy, confidence = calibration_curve(probs.argmax(1) == gold, probs.max(1), n_bins=15)
    assert binned.accuracy[binned.count > 0] == pytest.approx(accuracy)
    assert binned.confidence[binned.count > 0] == pytest.approx(confidence)


def test_rank_tests():
    # Two of the 20 ways to split six ranks are this extreme.
    assert mann_whitney(np.array([4, 5, 6]), np.array([1, 2, 3])) == (pytest.approx(0.1), 1)
    assert mann_whitney(np.ones(3), np.ones(3)) == mann_whitney(np.ones(0), np.ones(3)) == (1, 0)
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    assert mann_whitney(a, b + 3) == (stats.mannwhitneyu(a, b + 3).pvalue, -1)
    assert wilcoxon(-np.arange(6.0)) == pytest.approx((2 / 2**5, -1))
    for differences in (a - b, np.array([1, 1, -2, 3, 3, 4.0])):
        assert wilcoxon(differences)[0] == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert [outcome(0.005, -1, tests) for tests in (7, 56)] == [-1, 0]
    assert smallest_p(4) * 7 > 0.05 > smallest_p(10) * 56
    assert mean_interval(a)[1:] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())


def test_progress_marks():
    groups = [np.arange(10) + shift for shift in (0, 1, 20, 21, 40)]
    assert progress_marks(groups, 7) == [(False, False), (False, False), (True, True), (True, False), (True, True)]


def runs(levels):
    rows = [
        (method, len(method.split("+")), seed, "ok", level + seed / 1000, 1 - level + seed / 1000)
        for method, level in levels.items()
        for seed in range(10)
    ]
    table = pd.DataFrame(rows, columns=["method", "n_methods", "seed", "status", "f1", "cll"])
    return table.assign(validation_f1=1.0, validation_cll=0.0)


def test_significance_score_counts_only_the_heatmap_and_sums_to_zero():
    table = runs({"majority": 0.1, "ds": 0.5, "glad": 0.5, "agg": 0.7, "own": 0.9})
    soft = ["ds", "glad", "agg"]
    tests = summaries.significance(table, ["majority", *soft, "own"], soft, alpha=0.05, paired=True)
    corrections = tests[["in_heatmap", "tests", "tests_strict"]].drop_duplicates().to_numpy().tolist()
    assert corrections == [[False, 4, 20], [True, 2, 6]]
    assert (tests[tests["method"] == "own"][["outcome", "outcome_paired"]] == 1).all(axis=None)
    score = summaries.significance_score(tests, soft)
    assert score["f1"].tolist() == score["cll"].tolist() == [-1, -1, 2]


def test_diverged_runs_are_counted_and_never_averaged():
    table = runs({"ds": 0.5})
    table.loc[1:, ["status", "f1"]] = "diverged", 0.0
    row = summaries.performance(table, ["ds"]).iloc[0]
    assert (row["runs"], row["diverged"], row["f1_mean"]) == (1, 9, 0.5)


def test_subset_curve_uses_the_same_seeds_and_only_subsets():
    table = runs({"majority": 0, "agg": 0, "own": 0, "ds": 0.4, "glad": 0.6, "ds+glad": 0.8})
    curve = summaries.subset_curve(table, ["ds", "glad"], range(6), alpha=0.05)
    assert curve["runs"].tolist() == [12, 6, 12, 6]
    assert curve["mean"].tolist() == pytest.approx([0.5025, 0.8025, 0.5025, 0.2025])
    assert curve["beats_single"].tolist() == [False, True, False, True]
