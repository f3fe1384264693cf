"""The target opinions: labels, groups, the comparison on held-out votes, and the next round. Crowds are simulated."""

from pathlib import Path

import numpy as np
import opinions as benchmark
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import special

from softcrowd import InputError, SoftcrowdWarning, compare, evaluate, next_votes, soft_labels
from softcrowd.cli import main

CASES = Path(__file__).parent / "cases"
pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning")


def crowd(items=600, people=20, votes=3, leaning=1.0, seed=0):
    """The votes, and the share of the whole pool that would say 1 of each item."""
    rng = np.random.default_rng(seed)
    chances = special.expit(rng.normal(-0.5, 1.5, (items, 1)) + rng.normal(0, leaning, people))
    item, who = np.repeat(np.arange(items), votes), rng.random((items, people)).argsort(axis=1)[:, :votes].ravel()
    label = (rng.random(len(item)) < chances[item, who]).astype(int)
    return pd.DataFrame({"item": item, "annotator": who, "label": label}), chances.mean(axis=1)


def error(found, true):
    return np.square(np.asarray(found) - true).mean()


def baseline(votes):
    return benchmark.dirichlet_multinomial(pd.crosstab(votes["item"], votes["label"]).to_numpy())


@pytest.mark.parametrize(("leaning", "people", "most"), [(1.5, 20, 0.9), (0, 20, 1.01), (0, 300, 1.05)])
def test_allowing_for_who_voted_gains_where_they_differ_and_costs_little_elsewhere(leaning, people, most):
    crowds = [crowd(leaning=leaning, people=people, seed=seed) for seed in range(4)]
    ours = sum(error(soft_labels(votes, target="opinions")[1], true) for votes, true in crowds)
    assert ours < most * sum(error(baseline(votes)[:, 1], true) for votes, true in crowds)


def test_many_votes_give_their_shares():
    votes, _ = crowd(items=40, people=200, votes=200)
    assert soft_labels(votes, target="opinions")[1].to_numpy() == pytest.approx(
        votes.groupby("item")["label"].mean().to_numpy(), abs=0.04
    )


def test_a_team_keeps_its_batch():
    votes, truth = pd.read_csv(CASES / "teams_single.csv"), pd.read_csv(CASES / "teams_single_truth.csv", index_col=0)
    is_fraud = truth.iloc[:, 0] == "fraud"
    theirs = baseline(votes)[:, 0][is_fraud.sort_index()].mean()
    assert soft_labels(votes, target="opinions")["fraud"][is_fraud].mean() > theirs - 0.03


def test_a_model_of_the_items_is_the_prior():
    votes, true = crowd()
    blurred = special.expit(special.logit(true) + np.random.default_rng(1).normal(0, 0.5, len(true)))
    alone, helped, misled = (
        error(soft_labels(votes, target="opinions", probs=probs)[1], true)
        for probs in (None, *(pd.DataFrame({0: 1 - one, 1: one}) for one in (blurred, blurred[::-1])))
    )
    assert helped < 0.5 * alone
    assert misled < 1.05 * alone


@pytest.mark.parametrize("scheme", ["single", "multilabel"])
def test_content_is_learnt_and_labels_items_without_votes(scheme):
    votes, true = crowd(300)
    votes = votes.assign(label=votes["label"].map({0: "a", 1: "b"}))
    features, options = pd.DataFrame({"item": range(300), "x": special.logit(true)}), {"scheme": scheme}
    options |= {"target": "opinions", "output": "table"}
    with pytest.warns(SoftcrowdWarning, match="10 items have no votes"):
        table = soft_labels(votes[votes["item"] >= 10], items=features, **options)
    assert error(table["p_b"], true) < 0.4 * error(soft_labels(votes, **options)["p_b"], true)


def test_a_vote_on_a_scale_speaks_for_the_steps_beside_it():
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(300), 3)
    label = rng.normal(rng.uniform(1, 7, 300)[item], 0.8).round().clip(1, 7).astype(int)
    label[:3] = 2
    votes = pd.DataFrame({"item": item, "annotator": np.tile(list("abc"), 300), "label": label})
    first = soft_labels(votes, target="opinions", scheme="ordinal").iloc[0]
    assert first["2"] > first["3"] > 3 * first["6"]


def test_gold_changes_no_opinion():
    votes, _ = crowd(60)
    with pytest.warns(SoftcrowdWarning, match="no true answer"):
        with_gold = soft_labels(votes, target="opinions", gold={0: 1, 1: 0})
    assert_frame_equal(with_gold, soft_labels(votes, target="opinions"))


def test_what_has_no_opinions_is_refused():
    votes, _ = crowd(30)
    for options, problem in (
        ({"target": "opinion"}, "Did you mean 'opinions'"),
        ({"target": "opinions", "scheme": "numeric"}, "single choices, scales and ticks"),
        ({"target": "opinions", "candidates": [0]}, "exclude"),
    ):
        with pytest.raises(InputError, match=problem):
            soft_labels(votes, **options)


def test_each_group_gets_its_own_chances_and_a_small_one_none(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng, people = np.random.default_rng(0), [f"{group}{n}" for group in "ab" for n in range(4)] + ["c0", "c1"]
    views = {group: rng.random(200) < 0.5 for group in "abc"}
    rows = [(n, who, "yes" if views[who[0]][n] ^ (rng.random() < 0.1) else "no") for n in range(200) for who in people]
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv("votes.csv", index=False)
    pd.DataFrame({"Group": [who[0] for who in people], "Name": people}).to_csv("roster.csv", index=False, sep=";")
    with pytest.warns(SoftcrowdWarning, match="2 annotators in groups of under 3"):
        table = soft_labels("votes.csv", target="opinions", roster="roster.csv")
    assert list(table.filter(like="@")) == ["p_no@a", "p_yes@a", "p_no@b", "p_yes@b"]
    for group in "ab":
        assert table[f"p_yes@{group}"][views[group]].mean() > 0.75
        assert table[f"p_yes@{group}"][~views[group]].mean() < 0.25
    table.to_csv("labels.csv", index=False)
    assert evaluate("labels.csv", votes="votes.csv")["tvd"] < 0.15
    assert main(["labels", "votes.csv", "--roster", "roster.csv", "--out", "roster.csv"]) == 1
    assert "overwritten" in capsys.readouterr().err


def test_a_trait_of_the_export_can_be_the_group():
    votes, _ = crowd(100, people=8)
    table = soft_labels(
        votes.assign(country=np.where(votes["annotator"] < 4, "FR", "DE")), target="opinions", roster="country"
    )
    assert list(table.filter(like="p_1@")) == ["p_1@DE", "p_1@FR"]


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("annotator,limit\n0,5\n1,many\n", "line 3.*not a number"),
        ("annotator,limit\n0,5\n1,-2\n", "line 3.*no number of votes"),
        ("annotator,group\n0,a\n0,b\n", "line 3 repeats an annotator"),
        ("group,limit\na,3\n", "no column of annotators"),
    ],
)
def test_a_bad_roster_is_named(tmp_path, rows, problem):
    (tmp_path / "roster.csv").write_text(rows)
    with pytest.raises(InputError, match=problem):
        next_votes(crowd(30)[0], 5, roster=tmp_path / "roster.csv")


@pytest.mark.parametrize("target", ["truth", "opinions"])
def test_only_the_roster_is_asked_and_within_its_limits(target):
    votes, _ = crowd(200, leaning=0)
    roster = pd.DataFrame({"annotator": [0, 1, 2, 99], "limit": [3, 0, 10, 5]})
    found = next_votes(votes, 30, roster=roster, target=target)
    assert found["annotator"].value_counts().to_dict() == {0: 3, 2: 10, 99: 5, "": 12}
    assert found.merge(votes.astype({"annotator": object}), on=["item", "annotator"]).empty
    assert "everyone on the roster" in " ".join(found.attrs["notes"])


def test_votes_are_bought_where_the_spread_is_least_known():
    votes, _ = crowd(100, votes=12, leaning=0)
    few = votes[(votes["item"] >= 20) | (votes.groupby("item").cumcount() < 2)]
    assert next_votes(few, 15, target="opinions")["item"].max() < 20


def test_without_gold_the_methods_are_compared_on_held_out_votes():
    votes, _ = crowd()
    table = compare(votes)
    assert (table.attrs["target"], table.attrs["recommended"], table.index[0]) == ("opinions",) * 3
    assert table.loc[["agg", "majority"], "nll_low"].min() > 0
    assert "nothing of the target truth" in table.attrs["notes"][1]
    assert_frame_equal(compare(votes, {0: 1}, target="opinions"), table)


@pytest.mark.slow
def test_it_beats_the_baseline_on_every_public_set(data):
    table = pd.DataFrame(benchmark.rows(["opinions"], more=False)).groupby("set").mean(numeric_only=True)
    assert len(table) == 4
    assert (table["opinions"] < table["Dirichlet-multinomial"]).all()
