import numpy as np
import pytest
from verdict import simulated_verdict

from softcrowd.evaluation.calibration import cll, halvings
from softcrowd.evaluation.f1 import macro_f1
from softcrowd.evaluation.verdict import Bootstrap, compare
from softcrowd.reporting.study_report import verdict_words


def test_the_point_estimates_are_the_studys_metrics():
    rng = np.random.default_rng(0)
    gold, units = rng.integers(4, size=4000), np.arange(4000) // 3
    logits, halves = rng.normal(size=(4000, 4)) + np.eye(4)[gold], halvings(units)
    scores = Bootstrap(gold, units, halves).scores(logits)
    assert scores[0] == pytest.approx([macro_f1(logits.argmax(axis=1), gold), cll(logits, gold, halves)], abs=1e-5)
    assert scores[1:, 0].std() == pytest.approx(np.sqrt(0.25 / 4000), rel=0.15)


def test_without_a_true_difference_a_winner_is_rare():
    tables = [simulated_verdict(number, methods=5, seeds=4, items=150) for number in range(100)]
    assert sum(table["recommended"].any() for table in tables) <= 5
    assert verdict_words(tables[0])[0] == "no clear difference"


def test_a_true_difference_is_named():
    headline, reasons = verdict_words(simulated_verdict(0, methods=4, edge=0.8))
    assert headline == "train on m3"
    assert "better (95% interval 0." in reasons
    assert verdict_words(simulated_verdict(0, methods=2, edge=-0.8))[0] == "train on m0"


def test_one_seed_or_none_gives_no_verdict():
    assert "two or more seeds" in verdict_words(simulated_verdict(0, seeds=1, edge=3))[1]
    assert not compare({"majority": {}, "agg": {}}, "majority")["recommended"].any()
