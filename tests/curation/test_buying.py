"""Which votes to buy. But for the replay of rte, the crowds are simulated."""

import io

import numpy as np
import pandas as pd
import pytest
from common import quality
from designs import Design, simulate
from next_replay import Market, Rules, by_next, replay
from scheme_crowds import SIMULATORS, Panel

import softcrowd
from softcrowd import next_votes, soft_labels
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
COLUMNS = ["item", "annotator", "label"]


def crowd(annotators=12, votes=3, items=400, seed=0, **design):
    return simulate(Design(annotators, votes, items, **design), seed)


def with_items(votes, **answers):
    """Each further item's answers go to the first annotators."""
    names = sorted(votes["annotator"].unique())
    rows = [(item, *vote) for item, labels in answers.items() for vote in zip(names, labels, strict=False)]
    return pd.concat([votes.astype({"item": str}), pd.DataFrame(rows, columns=COLUMNS)], ignore_index=True)


def accuracy(votes, truth):
    return quality(soft_labels(votes, "calibrated"), pd.Series(truth))[0] / 100


def test_nobody_is_asked_twice_and_the_work_is_spread():
    votes = crowd().votes
    found = next_votes(votes, 240)
    assert list(found) == ["item", "annotator", "reason"]
    assert len(found) == 240
    assert not pd.concat([votes, found]).duplicated(["item", "annotator"]).any()
    assert found["annotator"].value_counts().max() <= 2 * 240 / 12
    assert found["annotator"].nunique() == 12
    pd.testing.assert_frame_equal(next_votes(votes.sample(frac=1, random_state=0), 240), found)
    pd.testing.assert_frame_equal(next_votes(votes, 50), found[:50])


def test_a_split_that_one_vote_can_settle_comes_before_one_that_has_lasted():
    votes = with_items(crowd(accuracy=(0.8, 0.8)).votes, fresh=[0, 1], lasting=[0, 1] * 5, sure=[1] * 10)
    order = next_votes(votes, 10_000)["item"].drop_duplicates().tolist()
    assert order[0] == "fresh"
    assert order.index("lasting") > 50
    assert "sure" not in order


def test_flagged_annotators_and_gold_items_are_left_out():
    made = crowd(10, 5, 600, trouble="spammers")
    first = next_votes(made.votes, 100)
    spammers = np.flatnonzero(made.role != "good")
    assert len(spammers) == 2
    assert not first["annotator"].isin(spammers).any()
    assert "the audit flags them" in " ".join(first.attrs["notes"])
    gold = pd.Series(made.truth)[first["item"].unique()]
    assert not next_votes(made.votes, 100, gold=gold)["item"].isin(gold.index).any()


def test_three_annotators_who_saw_everything_need_a_fourth():
    found = next_votes(crowd(3).votes, 30)
    assert set(found["annotator"]) == {""}
    assert found["item"].is_unique
    assert "Bring in someone new" in " ".join(found.attrs["notes"])


def test_a_budget_is_not_spent_on_settled_items():
    votes = crowd(votes=7, accuracy=(0.97, 0.99)).votes
    found = next_votes(votes, 1000)
    assert (votes.groupby("item")["label"].nunique()[found["item"]] > 1).all()
    assert "Keep the other" in found.attrs["notes"][0]
    assert next_votes(votes, 0).empty


@pytest.mark.slow
@pytest.mark.parametrize("design", [{}, {"classes": 4}, {"rare": 0.1}])
def test_the_expected_gain_and_the_cost_of_fewer_votes_come_true(design):
    made = crowd(12, 12, 3000, **design)
    market = Market(made.votes, 3, 0)
    votes = market.bought
    found, before = next_votes(votes, 900), accuracy(votes, made.truth)
    market.buy(found, 900, named=True)
    gain = (accuracy(market.bought, made.truth) - before) * 3000
    assert 0.5 < found.attrs["expected_gain"] / gain < 2  # as its note says
    assert [row["votes_an_item"] for row in found.attrs["fewer_votes"]] == [2, 1]
    for row in found.attrs["fewer_votes"]:
        fewer = Market(votes, row["votes_an_item"], 1).bought
        assert row["votes_saved"] == len(votes) - len(fewer)
        assert row["accuracy_lost"] == pytest.approx(before - accuracy(fewer, made.truth), rel=0.4, abs=0.01)


def test_lone_votes_promise_nothing():
    found = next_votes(crowd(votes=1).votes, 100)
    assert len(found) == 100
    assert "expected_gain" not in found.attrs
    assert "Cannot tell" in " ".join(found.attrs["notes"])


def model_of(truth, rng):
    return pd.DataFrame(np.eye(2)[truth] * 2 + rng.normal(size=(len(truth), 2))).pipe(
        lambda scores: np.exp(2 * scores).div(np.exp(2 * scores).sum(axis=1), axis=0)
    )


def test_a_model_weighs_new_items_against_voted_ones():
    made = crowd(items=900)
    votes, probs = made.votes[made.votes["item"] < 600], model_of(made.truth, np.random.default_rng(0))
    found = next_votes(votes, 150, probs=probs)
    new = found["item"][found["item"] >= 600].unique()
    assert 0 < len(new) < found["item"].nunique()
    assert probs.loc[new].max(axis=1).mean() < probs.loc[600:].max(axis=1).mean() - 0.1
    assert found["reason"][found["item"] >= 600].str.startswith("no votes yet; by the model").all()
    useless = next_votes(votes, 150, probs=model_of(made.truth[::-1], np.random.default_rng(0)))
    assert (useless["item"] >= 600).all()
    assert useless["item"].is_unique


@pytest.mark.slow
def test_the_content_finds_the_lone_votes_that_are_wrong():
    """The share that it finds varies by a third between draws of the features, so this takes five."""
    made, draws = crowd(votes=1, items=600), [np.random.default_rng(seed).normal(size=(600, 4)) for seed in range(5)]
    asked = pd.concat(next_votes(made.votes, 60, items=made.truth[:, None] * 1.5 + noise)["item"] for noise in draws)
    is_wrong = made.votes.set_index("item")["label"] != made.truth
    assert is_wrong[asked].mean() > 2 * is_wrong.mean()


@pytest.mark.parametrize("scheme", list(SIMULATORS))
def test_every_scheme_gets_a_list_and_the_cost_of_fewer_votes(scheme):
    table, _ = SIMULATORS[scheme](Panel(8, 3, 80), np.random.default_rng(0))
    votes = softcrowd.read_votes(table, scheme=scheme)
    found = next_votes(votes, 20)
    unit = votes.items.set_index("item")["sentence"] if scheme == "spans" else {}
    seen = votes.votes.assign(item=votes.votes["item"].replace(dict(unit))).drop_duplicates(["item", "annotator"])
    assert len(found) == 20
    assert found["item"].isin(seen["item"]).all()
    assert not pd.concat([seen, found]).duplicated(["item", "annotator"]).any()
    two, one = found.attrs["fewer_votes"]
    measure = "mean_shift" if scheme == "numeric" else "labels_changed"
    assert (two["votes_saved"], one["votes_saved"]) == (80, 160)
    assert min(two[measure], one[measure]) > 0
    assert two[measure] < one[measure] or scheme == "spans"


def test_the_command_keeps_text_as_text_and_its_input_safe(tmp_path, capsys):
    path, out = tmp_path / "votes.csv", tmp_path / "next.csv"
    with_items(crowd().votes, **{"=1+1": [0, 1]}).to_csv(path, index=False)
    assert main(["next", str(path), "--budget", "40", "--out", str(out)]) == 0
    assert "Buy 40 votes" in capsys.readouterr().out
    assert "'=1+1" in pd.read_csv(out)["item"].tolist()
    assert main(["next", str(path), "--budget", "40"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), pd.read_csv(out))
    before = path.read_bytes()
    assert main(["next", str(path), "--budget", "40", "--out", str(path)]) != 0
    assert path.read_bytes() == before


@pytest.mark.parametrize("budget", [-1, 2.5, "10", True])
def test_a_budget_is_a_whole_number(budget):
    with pytest.raises(softcrowd.InputError, match="budget"):
        next_votes(crowd().votes, budget)


def test_on_rte_three_and_a_half_votes_do_the_work_of_five(data):
    votes = pd.read_csv(data / "crowd/rte/label.csv").rename(columns={"worker": "annotator"})
    gold = pd.read_csv(data / "crowd/rte/truth.csv", index_col=0)["truth"]
    bought = replay(Market(votes, 2, 0), by_next, Rules(named=False), 1.5, 0)
    assert len(bought) == 3.5 * 800
    assert accuracy(bought, gold) > accuracy(Market(votes, 5, 0).bought, gold) - 0.01


@pytest.mark.slow
def test_a_sample_of_a_large_crowd_shows_the_same_cost_of_fewer_votes(monkeypatch):
    votes = crowd(items=4000).votes
    whole = next_votes(votes, 0).attrs["fewer_votes"]
    monkeypatch.setattr("softcrowd.curation.buying.outlook._MOST_THINNED", 6000)
    for sampled, row in zip(next_votes(votes, 0).attrs["fewer_votes"], whole, strict=True):
        assert sampled == pytest.approx(row, abs=0.02)
        assert sampled != row
