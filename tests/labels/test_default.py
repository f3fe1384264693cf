"""The one default for single choices, on the designs where a model most easily loses to the majority."""

from pathlib import Path

import designs
import numpy as np
import pandas as pd
import pytest
from defaults import by_set, cases
from pandas.testing import assert_frame_equal
from support import simulate

from softcrowd import audit, fit, next_votes, soft_labels

CASES = Path(__file__).parent / "cases"
# No default may need a warning on these.
pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning", "ignore:The votes tie")


def case(name):
    return pd.read_csv(CASES / f"{name}.csv"), pd.read_csv(CASES / f"{name}_truth.csv", index_col=0).iloc[:, 0]


def accuracy(soft, truth):
    """A tie is shared."""
    top = soft.eq(soft.max(axis=1), axis=0).to_numpy()
    return (top[np.arange(len(soft)), soft.columns.get_indexer(truth[soft.index])] / top.sum(axis=1)).mean()


def test_labels_the_audit_and_next_share_one_estimate():
    votes, _ = simulate(200, 6, 3, 3, 0.75)
    soft, result = soft_labels(votes), audit(votes)
    assert_frame_equal(soft, soft_labels(votes, "calibrated"))
    assert result.method == "calibrated"
    assert result.items["label"].tolist() == soft.idxmax(axis=1).tolist()
    assert result.items["confidence"].tolist() == soft.max(axis=1).tolist()
    assert result.items.sort_values("relabel_rank")["confidence"].round(9).is_monotonic_increasing
    first = next_votes(votes, 1).iloc[0]
    assert first["reason"].endswith(f"is {soft.loc[first['item']].max():.0%} likely")


@pytest.mark.parametrize("name", ["teams_single", "rare_noisy", "rare_unanimous", "one_sided_rules"])
def test_it_is_as_good_as_the_majority(name):
    votes, truth = case(name)
    assert accuracy(soft_labels(votes), truth) >= accuracy(soft_labels(votes, "standard"), truth) - 1e-9


@pytest.mark.parametrize(("name", "most"), [("rare_unanimous", 1.05), ("rare_noisy", 1.5)])
def test_a_rare_class_keeps_its_size(name, most):
    votes, truth = case(name)
    soft, share = soft_labels(votes), (truth == "toxic").mean()
    assert 0.95 <= soft["toxic"].mean() / share <= most
    assert (soft.idxmax(axis=1) == "toxic").mean() <= 1.05 * share


def test_honest_votes_on_a_rare_class():
    assert soft_labels(CASES / "rare_class.csv").mean().min() == pytest.approx(0.048, rel=0.3)


@pytest.mark.parametrize("shared", [0, 5, 30])
def test_a_class_that_only_one_team_saw(shared):
    votes, truth = designs.teams(shared)
    label = soft_labels(votes).idxmax(axis=1)
    assert label[truth == 1].mean() >= 0.95
    assert (label == truth).mean() >= 0.98


def test_many_rules_on_uneven_classes():
    votes, truth = designs.rules((0.6, 0.25, 0.1, 0.05), 3000)
    assert accuracy(soft_labels(votes), truth) >= accuracy(soft_labels(votes, "standard"), truth)


def test_few_items_with_a_few_experts_among_guessers():
    drawn = [designs.quiz(0.12, seed) for seed in range(5)]
    ours, majority = (np.mean([accuracy(soft_labels(v, how), t) for v, t in drawn]) for how in (None, "standard"))
    assert ours >= majority + 0.15


@pytest.mark.parametrize("name", ["teams_single", "one_sided_rules"])
def test_the_audit_rates_teams_and_rules_by_their_real_accuracy(name):
    votes, truth = case(name)
    result, real = audit(votes), (votes["label"] == votes["item"].map(truth)).groupby(votes["annotator"]).mean()
    people = result.annotators.set_index("annotator")
    assert people["quality"].to_dict() == pytest.approx(real.to_dict(), abs=0.07)
    assert (people["flag"] == "").all()
    assert (result.items["label"] == result.items["item"].map(truth)).mean() >= 0.975


@pytest.mark.slow
def test_a_rule_is_kept_and_one_answer_to_everything_is_not():
    votes, _ = designs.rules((0.5, 0.5), 4000)
    lazy = pd.DataFrame({"item": votes["item"].unique()[:500], "annotator": 6, "label": 0})
    people = audit(pd.concat([votes, lazy])).annotators
    assert people["advice"][:6].tolist() == ["keep"] * 6
    assert people["caveat"][:6].str.contains("a rule that abstains").all()
    assert people["advice"][6] != "keep"
    assert people["quality"][6] < 0.7


def test_with_a_model_gold_still_overturns_the_majority():
    votes, truth = simulate(300, 3, 3, 2, np.array([0.9, 0.15, 0.15]))
    probs = pd.DataFrame(0.5, range(300), range(2))
    with pytest.warns(UserWarning, match="falls back"):
        result = audit(votes, gold=pd.Series(truth[:30]), probs=probs)
    assert result.method == "joint"
    assert (result.items["label"] == truth).mean() > 0.9


@pytest.mark.slow
def test_fit_finds_the_class_that_only_one_team_saw():
    (votes, truth), items = case("teams_single"), pd.read_csv(CASES / "teams_single_items.csv")
    found = fit(votes, items).predict(items).to_numpy() == "fraud"
    assert found[truth[items["item"]] == "fraud"].sum() >= 53
    assert found.sum() <= 66


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
def test_the_public_sets(data):
    public = [one for one in cases() if one.group == "public"]
    ours, majority = by_set(public, "calibrated"), by_set(public, "standard")
    assert len(ours) == 26
    assert ours["%"].mean() >= 80
    assert ours["NLL"].mean() <= 0.55
    assert (ours["%"] - majority["%"]).min() >= -1.5
