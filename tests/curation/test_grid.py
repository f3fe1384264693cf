"""A quick part of the grid that benchmarks/crowds.py measures in full."""

import pandas as pd
import pytest
from crowds import score_audit
from designs import TROUBLES, grid


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_spread_of_designs():
    designs = grid()[::19]
    assert {design.trouble for design in designs} == set(TROUBLES)
    scores = pd.DataFrame([score_audit(design, seed=0) for design in designs])
    assert not scores["false_alarm"].any()
    assert not scores["unexplained"].any()
    assert (scores["covered"] / scores["intervals"]).mean() >= 0.85


@pytest.mark.slow
def test_random_answerers_with_two_co_raters():
    designs = [design for design in grid() if (design.annotators, design.votes, design.trouble) == (20, 3, "spammers")]
    scores = pd.DataFrame([score_audit(design, seed=0) for design in designs])
    assert scores["caught"].sum() >= 0.8 * scores["catchable"].sum() > 0
