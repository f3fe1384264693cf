"""Rates from biased judges and a sample of gold, on simulated panels."""

import numpy as np
import pandas as pd
import pytest
from ppi_py import ppi_mean_ci
from statsmodels.stats.proportion import proportion_confint

from softcrowd import InputError, SoftcrowdWarning, next_votes, rates, read_votes
from softcrowd.cli import main
from softcrowd.curation.rates import Survey
from softcrowd.evaluation.rates import Rates

pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning")


def panel(items=2000, share=0.3, judges="abc", seed=0):
    """The judges miss a third of the toxic items, and mostly the same ones."""
    rng = np.random.default_rng(seed)
    system = np.where(np.arange(items) % 2, "new", "old")
    toxic = rng.random(items) < share * np.where(system == "new", 0.5, 1.5)
    looks = toxic & (rng.random(items) < 0.67)
    said = {who: np.where(looks ^ (rng.random(items) < 0.03), "toxic", "fine") for who in judges}
    votes = pd.DataFrame({"item": range(items), "system": system, **said})
    return votes.melt(["item", "system"], var_name="annotator", value_name="label"), pd.Series(
        np.where(toxic, "toxic", "fine")
    )


@pytest.mark.parametrize("judges", ["a", "abc"])
def test_the_judges_bias_is_corrected(judges):
    votes, truth = panel(judges=judges)
    table = rates(votes, truth.sample(300, random_state=0))
    assert list(table)[:7] == ["class", "rate", "low", "high", "gold_low", "gold_high", "effective_gold"]
    assert table["rate"].sum() == pytest.approx(1)
    row = table.set_index("class").loc["toxic"]
    assert row["voted"] < row["low"] < (truth == "toxic").mean() < row["high"]
    assert row["effective_gold"] > 450


@pytest.mark.slow
@pytest.mark.parametrize(("share", "size"), [(0.3, 150), (0.3, 50), (0.03, 50), (0.03, 150)])
def test_the_interval_holds(share, size):
    votes, truth = panel(1000, share)
    survey, rng = Survey(read_votes(votes)), np.random.default_rng(0)
    answers, held, refused = np.c_[truth == "fine", truth == "toxic"].astype(float), [], 0
    for _ in range(600):
        gold, known = np.full(answers.shape, np.nan), rng.choice(1000, size, replace=False)
        gold[known] = answers[known]
        found = Rates.of(answers[known], survey.predicted(gold), known, survey.ends(gold))
        held.append(found.low[1] <= answers[:, 1].mean() <= found.high[1])
        refused += bool(survey.bias(gold))
    assert np.mean(held) >= 0.92
    assert refused <= 3


def test_it_agrees_with_wilson_and_with_ppi_python():
    rng, ends = np.random.default_rng(0), np.array([[0], [1]])
    truth = (rng.random((200_000, 1)) < 0.2).astype(float)
    guess, known = 0.7 * (truth.astype(bool) ^ (rng.random(truth.shape) < 0.1)), np.arange(1000)
    alone, ours = (Rates.of(truth[known], one, known, ends) for one in (0 * guess, guess))
    wilson = proportion_confint(truth[known].sum(), 1000, method="wilson")
    assert (*alone.low, *alone.high) == pytest.approx(wilson, abs=2e-4)
    theirs = ppi_mean_ci(truth[known], guess[known], guess[1000:], alpha=0.05, lam=1)
    assert (*ours.low, *ours.high) == pytest.approx(np.ravel(theirs), abs=1e-3)


def test_gold_on_every_item_leaves_no_doubt():
    votes, truth = panel(60)
    row = rates(votes, truth).iloc[1]
    assert (row["low"], row["rate"], row["high"]) == pytest.approx(((truth == "toxic").mean(),) * 3)


def test_slices_may_have_unequal_samples_and_get_their_difference():
    votes, truth = panel(4000)
    gold = pd.concat([truth[::2].sample(300, random_state=0), truth[1::2].sample(100, random_state=0)])
    table = rates(votes, gold, by="system").query("`class` == 'toxic'").set_index("slice")
    old, new = ((truth[start::2] == "toxic").mean() for start in (0, 1))
    for name, true in {"old": old, "new": new, "new - old": new - old}.items():
        assert table.loc[name, "low"] < true < table.loc[name, "high"]
    assert table.loc["new - old", "high"] < 0
    by_series = rates(votes.drop(columns="system"), gold, by=votes.groupby("item")["system"].first())
    assert by_series.query("`class` == 'toxic'")["rate"].tolist() == table["rate"].tolist()


def test_a_slice_without_gold_gets_no_rate():
    votes, truth = panel(400)
    with pytest.warns(SoftcrowdWarning, match="Under 10 items have gold in 'new'"):
        table = rates(votes, truth[::2].sample(50, random_state=0), by="system")
    assert table.groupby("slice")["rate"].count().to_dict() == {"new": 0, "new - old": 0, "old": 2}


@pytest.mark.parametrize("scheme", ["numeric", "ordinal"])
def test_the_mean_of_a_generous_judge(scheme):
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.integers(1, 6, 1500))
    votes = pd.DataFrame(
        {"item": range(1500), "annotator": "judge", "label": (truth + rng.integers(0, 2, 1500)).clip(1, 5)}
    )
    row = rates(votes, truth.sample(100, random_state=0), scheme=scheme).set_index("class").loc["mean"]
    assert row["low"] < truth.mean() < row["high"] < row["voted"]
    assert row["high"] - row["low"] < 0.6 * (row["gold_high"] - row["gold_low"])


def test_each_tick_has_its_rate():
    votes, truth = panel()
    ticks = {"toxic": "toxic|rude", "fine": "rude"}
    gold = truth.map(ticks).sample(200, random_state=1)
    table = rates(votes.assign(label=votes["label"].map(ticks)), gold, scheme="multilabel").set_index("class")
    assert table.loc["rude", "rate"] == 1
    assert table.loc["toxic", "low"] < (truth == "toxic").mean() < table.loc["toxic", "high"]


def test_people_beside_named_judges_are_the_gold():
    votes, truth = panel()
    gold = truth.sample(150, random_state=0)
    person = pd.DataFrame({"item": gold.index, "annotator": "person", "label": gold.to_numpy()})
    both = pd.concat([votes.drop(columns="system"), person])
    pd.testing.assert_frame_equal(rates(both, candidates=list("abc")), rates(votes, gold))


def test_gold_that_is_missing_or_chosen_is_refused():
    votes, truth = panel()
    flagged = votes.query("label == 'toxic'")["item"].value_counts()
    with pytest.raises(InputError, match="Rates need gold"):
        rates(votes)
    for chosen in (flagged.index[:80], flagged.index[-80:], truth.groupby(truth).head(75).index):
        with pytest.raises(InputError, match=r"no random sample.*gold_sample="):
            rates(votes, truth[chosen])
    missed = truth.drop(flagged.index).loc[lambda one: one == "toxic"][:12]
    with pytest.raises(InputError, match="every gold item is 'toxic'"):
        rates(votes, missed)


def test_from_a_drawn_sample_to_a_rate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    votes, truth = panel()
    votes.to_csv("votes.csv", index=False)
    assert main(["next", "votes.csv", "--gold-sample", "100", "--out", "first.csv"]) == 0
    first = pd.read_csv("first.csv")
    first.assign(gold=truth[first["item"]].to_numpy()).to_csv("gold.csv", index=False)
    more = next_votes("votes.csv", gold_sample=300, gold="gold.csv")
    everything = [*first["item"], *more["item"].astype(int)]
    assert len(set(everything)) == 400
    row = rates(votes, truth[everything]).iloc[1]
    assert more.attrs["expected_widths"]["toxic"] == pytest.approx(row["high"] - row["low"], rel=0.25)
    capsys.readouterr()
    assert main(["rates", "votes.csv", "--gold", "gold.csv", "--by", "system", "--out", "rates.csv"]) == 0
    assert f"{pd.read_csv('rates.csv')['rate'][0]:.1%}" in capsys.readouterr().out
    assert main(["rates", "votes.csv", "--gold", "gold.csv", "--by", "sistem"]) == 1
    assert "Did you mean 'system'" in capsys.readouterr().err
