import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import simulate

from softcrowd import soft_labels
from softcrowd.callers import Shell, called_from
from softcrowd.labels.crowd import index_votes
from softcrowd.labels.objections import overruled_majorities
from softcrowd.labels.registry import estimate, methods_for, needs_model
from softcrowd.schemes.single import SINGLE

RARE = simulate(1500, 20, 3, 2, 0.97, prior=[0.95, 0.05])[0]


def warned(votes, method, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        soft_labels(votes, method, **options)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("method", ["agg", *(name for name in methods_for(SINGLE) if not needs_model(name))])
def test_a_balanced_crowd_draws_no_warning(method):
    assert warned(simulate(300, 8, 3)[0], method) == []


def test_a_collapsed_method_is_named_once_with_a_better_one():
    (mace,), (agg,) = warned(RARE, "mace"), warned(RARE, "agg")
    assert "'mace' gives the class '1'" in mace
    assert "'agg' averages in 'mace'" in agg
    assert agg.endswith("Try `method='calibrated'`.")
    with called_from(Shell()):
        assert warned(RARE, "agg")[0].endswith("Try --method calibrated.")
    assert warned(RARE, "calibrated") == warned(RARE, "standard") == []


def test_labels_that_go_against_the_gold():
    votes, truth = simulate(300, 3, 3, 2, np.array([0.9, 0.2, 0.25]))
    gold = pd.Series(truth[:30])
    for method in ("agg", "majority"):
        (message,) = warned(votes, method, gold=gold)
        assert "goes against the gold" in message
    assert warned(votes, "calibrated", gold=gold) == []  # it overrules most majorities, and the gold backs it


def test_overruled_majorities():
    crowd = index_votes(simulate(200, 5, 5, 3, 1.0, prior=[0.8, 0.14, 0.06])[0])
    soft = estimate(crowd, "majority")
    assert overruled_majorities(crowd, soft) is None
    assert "200 of 200" in overruled_majorities(crowd, np.roll(soft, 1, axis=1))
    soft[soft[:, 2] == 1] = [1, 0, 0]
    assert overruled_majorities(crowd, soft).endswith("for the class '2'")


@pytest.mark.parametrize("method", ["agg", "standard", "calibrated"])
def test_one_vote_an_item(method):
    (message,) = warned(simulate(200, 5, 1)[0], method)
    assert "200 of 200 items have only one vote" in message
    assert "cannot be known" in message


def test_anonymous_votes_are_sent_to_a_method_that_they_can_use():
    crowd = replace(index_votes(simulate(500, 2, 2, 2, 1.0, prior=[0.99, 0.01])[0]), anonymous=True)
    with pytest.warns(UserWarning, match="Try `method='standard'`"):
        estimate(crowd, "softmax")
