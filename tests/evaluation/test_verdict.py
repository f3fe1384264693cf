import numpy as np
import pytest
from verdict import Design, simulated_verdict, winners

from softcrowd.evaluation.advice import advise
from softcrowd.evaluation.calibration import cll, halvings
from softcrowd.evaluation.f1 import macro_f1
from softcrowd.evaluation.predictions import Predictions
from softcrowd.evaluation.verdict import Bootstrap, compare
from softcrowd.reporting.verdict_text import verdict_words


def test_the_point_estimates_are_the_studys_metrics():
    rng = np.random.default_rng(0)
    gold, units = rng.integers(4, size=4000), np.arange(4000) // 3
    logits, halves = rng.normal(size=(4000, 4)) + np.eye(4)[gold], halvings(units)
    scores = Bootstrap(units, halves).scores(Predictions(logits, gold, halves))
    assert scores[0] == pytest.approx([macro_f1(logits.argmax(axis=1), gold), cll(logits, gold, halves)], abs=1e-5)
    assert scores[1:, 0].std() == pytest.approx(np.sqrt(0.25 / 4000), rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", [{}, {"groups": 6}, {"votes": 2, "items": 3000}], ids=["none", "groups", "ties"])
def test_without_a_true_difference_a_winner_is_rare(trouble):
    assert winners(Design(methods=3, seeds=4, **trouble), 20) <= 2


def test_a_true_difference_is_named():
    table = simulated_verdict(0, Design(methods=4, edge=0.8))
    assert (table["method"][table["recommended"]].tolist(), set(table["certainty"])) == (["m3"], {"clear"})


def words(methods, seeds=10, blind=(0.3, 0.7)):
    """Each method is its F1, its CLL, the standard error of both, and perhaps how many seeds it kept."""
    rng = np.random.default_rng(0)

    def runs(f1, loss, error, kept=seeds):
        resampled = np.r_[np.zeros((1, 2)), rng.normal(0, error, (1000, 2))] + np.array([f1, loss])
        return {seed: resampled + rng.normal(0, 1e-4, 2) for seed in range(kept)}

    scores = {name: runs(*values) for name, values in methods.items()}
    shares = compare(scores, runs(*blind, 0), 1000).assign(shares_cll=blind[1])
    return verdict_words(advise(scores, "majority", seeds, 1000, 0.05), shares)


def test_a_clear_gain_bought_with_a_loss_is_a_trade_off():
    said = words({"majority": (0.46, 0.45, 0), "mace": (0.7, 0.57, 0.06), "agg": (0.48, 0.43, 0.02)})
    assert (said.choice, said.headline) == ("agg", "a trade-off: Agg for probabilities, MACE for F1")


def test_a_winner_may_be_the_baseline_or_lose_a_trifle():
    assert words({"majority": (0.7, 0.4, 0), "ds": (0.6, 0.5, 0.01)}).headline == "train on Majority"
    said = words({"majority": (0.7, 0.4, 0), "ds": (0.699, 0.3, 0.01)})
    assert (said.headline, said.caveats) == ("train on DS", [])
    assert "DS's CLL is 0.100 better (95% interval 0.07" in said.reasons[1]


@pytest.mark.parametrize(("kept", "choice"), [(2, "agg"), (7, "agg"), (8, "ds")])
def test_a_method_that_lost_many_seeds_cannot_win(kept, choice):
    said = words({"majority": (0.7, 0.4, 0), "ds": (0.9, 0.2, 0.01, kept), "agg": (0.7, 0.39, 0.01)})
    assert said.choice == choice
    assert f"Some runs diverged: {10 - kept} of DS" in said.caveats[0]


def test_there_is_always_a_choice():
    said = words({"majority": (0.7, 0.4, 0), "agg": (0.9, 0.2, 0)}, seeds=1)
    assert said.headline == "no clear difference; Agg is the best guess"
    assert "two or more seeds" in said.reasons[0]
    assert words({"majority": (0.7, 0.4, 0, 0), "agg": (0.6, 0.5, 0)}).choice == "agg"
    assert "every run diverged" in words({"majority": (0, 0, 0, 0), "agg": (0, 0, 0, 0)}).headline


def test_models_that_do_not_beat_the_class_shares_are_said_not_to():
    said = words({"majority": (0.5, 0.69, 0.001), "agg": (0.5, 0.65, 0.001)}, blind=(0.4, 0.64))
    assert said.headline == "no model clearly beats the class shares; Agg is the best guess"
    assert "(CLL 0.640)" in said.caveats[0]
