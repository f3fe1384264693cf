import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import counts_of, methods_of, simulate

from softcrowd import soft_labels
from softcrowd.cli import main
from softcrowd.labels.registry import METHODS

RARE = simulate(1500, 20, 3, 2, 0.97, prior=[0.95, 0.05])[0]


def warned(votes, method, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        soft_labels(votes, method, **options)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("method", ["agg", *methods_of("single", with_model=False)])
def test_a_balanced_crowd_draws_no_warning(method):
    assert warned(simulate(300, 8, 3)[0], method) == []


def test_a_collapsed_method_is_named_once_with_a_better_one():
    (mace,), (agg,) = warned(RARE, "mace"), warned(RARE, "agg")
    assert "'mace' gives the class '1'" in mace
    assert "'agg' averages in 'mace'" in agg
    assert agg.endswith("Try `method='calibrated'`.")
    assert warned(RARE, "calibrated") == warned(RARE, "standard") == []


@pytest.mark.filterwarnings("always::softcrowd.SoftcrowdWarning")
def test_the_shell_names_the_better_method_as_a_flag(tmp_path, capsys):
    RARE.to_csv(tmp_path / "votes.csv", index=False)
    assert main(["labels", str(tmp_path / "votes.csv"), "--method", "agg"]) == 0
    assert "Try --method calibrated.\n" in capsys.readouterr().err


def test_labels_that_go_against_the_gold():
    votes, truth = simulate(300, 3, 3, 2, np.array([0.9, 0.2, 0.25]))
    gold = pd.Series(truth[:30])
    for method in ("agg", "majority"):
        (message,) = warned(votes, method, gold=gold)
        assert "goes against the gold" in message
    assert warned(votes, "calibrated", gold=gold) == []  # it overrules most majorities, and the gold backs it


def test_a_method_that_overrules_clear_majorities(monkeypatch):
    def warning_of(classes, prior=None):
        """Of a method that gives these classes where all votes are for 0, 1 and 2."""
        method = replace(METHODS["majority"], function=lambda crowd: np.eye(3)[classes][crowd.counts.argmax(axis=1)])
        monkeypatch.setitem(METHODS, "contrary", method)
        return " ".join(warned(simulate(200, 5, 5, 3, 1.0, prior=prior)[0], "contrary"))

    assert warning_of([0, 1, 2], [0.8, 0.14, 0.06]) == ""
    assert "overrules 79 of 79" in warning_of([1, 2, 0])
    assert "for the class '2'." in warning_of([0, 1, 0], [0.8, 0.14, 0.06])


@pytest.mark.parametrize("method", ["agg", "standard", "calibrated"])
def test_one_vote_an_item(method):
    (message,) = warned(simulate(200, 5, 1)[0], method)
    assert "200 of 200 items have only one vote" in message
    assert "cannot be known" in message


def test_anonymous_votes_are_sent_to_a_method_that_they_can_use():
    counts = counts_of(simulate(500, 2, 2, 2, 1.0, prior=[0.99, 0.01])[0])
    with pytest.warns(UserWarning, match="Try `method='standard'`"):
        soft_labels(counts, "softmax", layout="counts")
