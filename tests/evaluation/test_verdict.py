import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from verdict import Design, simulated_verdict, winners

from softcrowd.evaluation.advice import advise
from softcrowd.evaluation.calibration import cll, halvings
from softcrowd.evaluation.f1 import macro_f1
from softcrowd.evaluation.metrics import RUN_SCORES
from softcrowd.evaluation.offsets import losses_with_offsets
from softcrowd.evaluation.predictions import Predictions
from softcrowd.evaluation.summaries import performance
from softcrowd.evaluation.verdict import Bootstrap, compare
from softcrowd.reporting.captions import method_name
from softcrowd.reporting.figures import gains
from softcrowd.reporting.study_report import task_tables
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


def tables(methods, seeds=10, blind=(0.3, 0.7)):
    """Each method is its F1, its CLL, the standard error of both, and perhaps how many seeds it kept."""
    rng = np.random.default_rng(0)

    def runs(f1, loss, error, kept=seeds):
        resampled = np.r_[np.zeros((1, 2)), rng.normal(0, error, (1000, 2))] + np.array([f1, loss])
        return {seed: resampled + rng.normal(0, 1e-4, 2) for seed in range(kept)}

    scores, losses = {name: runs(*values) for name, values in methods.items()}, [one[1] for one in methods.values()]
    shares = compare(scores, runs(*blind, 0), 1000).assign(cll=losses, cll_with_offsets=losses, shifted_class="")
    shares = shares.assign(shares_f1=blind[0], shares_cll=blind[1], shares_cll_with_offsets=blind[1])
    rows = [(name, "ok", *run[0], *run[0]) for name, own in scores.items() for run in own.values()]
    measured = performance(pd.DataFrame(rows, columns=["method", "status", *RUN_SCORES]), list(methods))
    return {"verdict": advise(scores, "majority", seeds, 1000, 0.05), "class_shares": shares, "performance": measured}


def words(*arguments, **keywords):
    found = tables(*arguments, **keywords)
    return verdict_words(found["verdict"], found["class_shares"])


KINDS = {
    "train on Agg": {"mace": (0.65, 0.3, 0.005), "ds": (0.7, 0.45, 0.01), "agg": (0.701, 0.35, 0.01)},
    "train on DS": {"mace": (0.7, 0.35, 0.05), "ds": (0.75, 0.4, 0.002), "agg": (0.7, 0.41, 0.01)},
    "train on Majority": {"ds": (0.6, 0.5, 0.01), "agg": (0.65, 0.45, 0.01)},
    "a trade-off: Agg": {"mace": (0.9, 0.5, 0.02), "agg": (0.7, 0.39, 0.02)},
    "no clear difference; DS": {"mace": (0.7, 0.41, 0.02), "ds": (0.7, 0.38, 0.02), "agg": (0.7, 0.39, 0.02)},
    "no model's probabilities clearly beat": {"ds": (0.7, 0.39, 0.02), "agg": (0.7, 0.41, 0.02)},
}


@pytest.mark.parametrize("headline", KINDS)
def test_the_sentences_the_chart_and_the_tables_agree(headline):
    found = tables({"majority": (0.7, 0.4, 0), **KINDS[headline]}, blind=(0.3, 0.4 if "no model" in headline else 0.7))
    found["calibration"] = found["performance"][["method"]].assign(ece=0, ece_scaled=0, tvd_mean=0, tvd_sd=0)
    verdict, said = found["verdict"], verdict_words(found["verdict"], found["class_shares"])
    assert said.headline.startswith(headline)
    printed = task_tables({name: table.assign(task="t") for name, table in found.items()})
    order = [row[0].text for row in printed["calibration"].rows]
    assert order[0] == method_name(said.choice) and order[0] in said.headline
    assert [row[0].text for row in printed["performance"].rows] == [*order, "Class shares"]
    others = [name for name in order if name != "Majority"]
    assert [row[0].text for row in printed["verdict"].rows] == others
    for axes in gains(verdict, "").axes:
        assert axes.yaxis_inverted()
        assert [name.get_text().removesuffix(" (chosen)") for name in axes.get_yticklabels()] == others

    cells = {row[0].text: [float(cell.text) for cell in row[2:]] for row in printed["verdict"].rows}
    claims = re.findall(
        r"Against Majority, (\w+)'s CLL is ([a-z ]+) \((.*?)\), and its F1 is ([a-z ]+) \((.*?)\)",
        " ".join(said.reasons),
    )
    for name, *parts in claims:
        for way, figures, in_table in zip(parts[::2], parts[1::2], (cells[name][3:], cells[name][:3]), strict=True):
            assert [float(one) for one in re.findall(r"[-+][\d.]+", figures)] == in_table
            assert way == (
                "clearly better" if in_table[1] > 0 else "clearly worse" if in_table[2] < 0 else "too close to call"
            )
    best = method_name(verdict["method"][verdict["cll_gain"].idxmax()])
    assert best in [name for name, *_ in claims]
    assert ("It is not chosen" in " ".join(said.reasons)) == (headline in ("train on Agg", "train on DS"))


def test_offsets_match_a_logistic_regression_and_undo_a_shift():
    rng = np.random.default_rng(0)
    gold, halves = (rng.random(3000) < 0.6).astype(int), halvings(np.arange(3000))
    score = rng.normal(gold - 0.5) - 2  # as sure as it should be, but trained where the class was rare
    losses = losses_with_offsets(np.c_[0 * score, score], gold, halves)
    fitted = LogisticRegression(C=np.inf).fit(score[halves[0], None], gold[halves[0]])
    theirs = log_loss(gold[~halves[0]], fitted.predict_proba(score[~halves[0], None]))
    assert losses[0][~halves[0]].mean() == pytest.approx(theirs, abs=1e-3)
    constant = np.tile([2.0, 0], (3000, 1))
    assert cll(np.c_[0 * score, score], gold, halves) > 0.68
    assert theirs < losses_with_offsets(constant, gold, halves)[0][~halves[0]].mean() - 0.08


def test_a_clear_gain_bought_with_a_loss_is_a_trade_off():
    said = words({"majority": (0.46, 0.45, 0), "mace": (0.7, 0.57, 0.06), "agg": (0.48, 0.43, 0.02)})
    assert (said.choice, said.headline) == ("agg", "a trade-off: Agg for probabilities, MACE for F1")


def test_a_winner_may_be_the_baseline_or_lose_a_trifle():
    assert words({"majority": (0.7, 0.4, 0), "ds": (0.6, 0.5, 0.01)}).headline == "train on Majority"
    said = words({"majority": (0.7, 0.4, 0), "ds": (0.699, 0.3, 0.01)})
    assert (said.headline, said.caveats) == ("train on DS", [])
    assert "DS's CLL is clearly better (gain +0.100, 95% interval +0.07" in said.reasons[0]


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
    said = words({"majority": (0.5, 0.69, 0.001), "agg": (0.5, 0.65, 0.001)}, blind=(0.5, 0.64))
    assert said.headline == "no model clearly beats the class shares; Agg is the best guess"
    assert "(0.650 against 0.640," in said.caveats[0]
