"""The audit with a roster's groups. The crowds are simulated."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from groups import alike_groups
from support import ANSWERS, scheme_crowd, simulate

from softcrowd import Audit, audit

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")


def roster(groups):
    return pd.DataFrame({"annotator": range(len(groups)), "group": list(groups)})


def test_rates_and_agreement_by_hand():
    votes = simulate(80, 9, 4, 3, 0.7)[0]
    result = audit(votes, roster=roster("xxxxyyyyy"))
    votes["group"] = np.where(votes["annotator"] < 4, "x", "y")
    votes = votes[votes.groupby("item")["group"].transform("nunique") == 2]
    shares = pd.get_dummies(votes["label"]).groupby([votes["group"], votes["item"]]).mean().groupby("group").mean()
    assert result.group_rates["rate"].tolist() == pytest.approx(shares.to_numpy().ravel())
    assert result.group_rates.eval("low < rate < high").all()

    pairs = votes.merge(votes, on="item").query("annotator_x != annotator_y")
    weight, counts = 1 / (pairs["item"].map(votes["item"].value_counts()) - 1), votes["label"].value_counts()
    chance = 1 - (counts * (counts - 1)).sum() / (len(votes) * (len(votes) - 1))
    for row, (one, other) in zip(result.group_agreement.itertuples(), ["xx", "xy", "yy"], strict=True):
        own = (pairs["group_x"] == one) & (pairs["group_y"] == other)
        differ = np.average((pairs["label_x"] != pairs["label_y"])[own], weights=weight[own])
        assert (row.group, row.other_group, row.items) == (one, other, pairs["item"][own].nunique())
        assert row.low < row.alpha == pytest.approx(1 - differ / chance) != row.high


def test_a_group_that_met_other_items_has_no_other_rate():
    """All are always right. x shares items that are mostly 1 with y, and y shares the rest with z."""
    teams = {"x": range(100), "y": range(200), "z": range(100, 200)}
    rows = [
        (item, 3 * n + who, int(item < 80))
        for n, team in enumerate(teams.values())
        for item in team
        for who in range(3)
    ]
    rates = audit(pd.DataFrame(rows, columns=["item", "annotator", "label"]), roster=roster("xxxyyyzzz")).group_rates
    assert rates["rate"].tolist() == pytest.approx([0.6, 0.4] * 3)
    assert (rates["p"] == 1).all()


def test_a_difference_in_rates_and_one_in_items_are_each_found():
    votes = simulate(400, 20, 6, 2, 0.9)[0]
    second = votes["annotator"] >= 10
    higher = audit(
        votes.assign(label=votes["label"] | (second & (votes.index % 4 == 0))), roster=roster("x" * 10 + "y" * 10)
    )
    assert higher.group_rates["p"].max() < 0.01 and higher.group_agreement["p"].min() > 0.05
    other = audit(
        votes.assign(label=votes["label"] ^ (second & (votes["item"] < 80))), roster=roster("x" * 10 + "y" * 10)
    )
    assert other.group_agreement["p"].max() < 0.01 and other.group_rates["p"].min() > 0.05
    assert "between groups. That is more than random groups" in str(other)


@pytest.mark.slow
def test_groups_that_are_alike_are_seldom_told_apart():
    found = pd.DataFrame([alike_groups(seed) for seed in range(200)]).mean()
    assert found["differ"] <= 0.08
    assert found["rates covered"] >= 0.92


def test_three_against_three_says_that_it_cannot_pass():
    assert "cannot give a p under 0.10" in str(audit(simulate(60, 6, 6)[0], roster=roster("xxxyyy")))


@pytest.mark.parametrize("scheme", ANSWERS)
def test_a_small_group_is_shown_nowhere_and_the_rest_opens_again(scheme, tmp_path):
    votes, _, options = scheme_crowd(scheme, 40, 9, 6, 0.8)
    # The third member of the small group never voted.
    groups = [*["=one"] * 3, *["007"] * 3, "secret", "secret", "", "secret"]
    result = audit(votes, roster=roster(groups), **options)
    result.save(tmp_path)
    assert set(result.group_rates["group"]) == {"=one", "007"}
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.iterdir())
    again = Audit.load(tmp_path)
    for name in ("group_rates", "group_agreement"):
        tables = (
            getattr(one, name).astype({"group": "str"}).drop(columns="class", errors="ignore")
            for one in (again, result)
        )
        pd.testing.assert_frame_equal(*tables, check_dtype=False)


def test_a_group_is_small_if_few_of_it_share_items():
    votes = simulate(40, 9, 9)[0]
    votes.loc[votes["annotator"] == 8, "item"] += 40
    result = audit(votes, roster=roster("xxxyyyzzz"))
    assert set(result.group_rates["group"]) == {"x", "y"} and "leaves out 3 annotators" in str(result)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_crowd_with_groups_and_gold_is_audited(seed):
    rng = np.random.default_rng(seed)
    scheme, people = list(ANSWERS)[seed % 4], rng.choice([6, 9, 30])
    sizes = rng.choice([3, 45]), people, rng.choice([2, 3, people]), rng.choice([0, 0.5, 1], 1 if seed % 3 else people)
    votes, gold, options = scheme_crowd(scheme, *sizes)
    result = audit(votes, gold=gold, roster=roster(rng.choice(list("xy"), people)), **options)
    assert not re.search(r"\bnan\b|-0\.00", str(result))
    assert not (result.group_rates["low"] > result.group_rates["high"]).any()


def test_groups_that_cannot_be_compared():
    votes = pd.DataFrame(itertools.product(range(20), range(3)), columns=["item", "annotator"]).assign(
        label=[0, 1] * 30
    )
    apart = pd.concat([votes, votes.add([20, 3, 0])])
    for cast, groups in ((apart, "xxxyyy"), (votes, "xxx")):
        result = audit(cast, roster=roster(groups))
        assert result.group_rates.empty and "cannot be compared" in str(result)
    assert "group" not in str(audit(votes, roster=roster(["", "", ""])))
