"""Weighted kappa and the intraclass correlations, against independent libraries. The crowds are simulated."""

import internals
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import cohens_kappa

from softcrowd import audit

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
ITEMS, PEOPLE, NOISE = 1.0, 0.3, 0.5  # variances


def ratings(items, people, each, seed=0, teams=1):
    rng = np.random.default_rng(seed)
    item = np.arange(items).repeat(each)
    who = rng.random((items, people // teams)).argsort(axis=1)[:, :each].ravel() * teams + item * teams // items
    truth = rng.normal(0, ITEMS**0.5, items)
    value = truth[item] + rng.normal(0, PEOPLE**0.5, people)[who] + rng.normal(0, NOISE**0.5, len(item))
    return pd.DataFrame({"item": item, "annotator": who, "label": value.round(3)})


def steps(votes):
    return votes.assign(label=(votes["label"] + 3).round().clip(1, 5).astype(int))


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_equals_scikit_learn(weights):
    votes = steps(ratings(400, 2, 2))
    wide = votes.pivot(index="item", columns="annotator", values="label")
    ours = audit(votes, scheme="ordinal").agreement.loc[f"{weights}_kappa"]
    assert ours["value"] == pytest.approx(cohen_kappa_score(wide[0], wide[1], weights=weights))
    theirs = cohens_kappa(pd.crosstab(wide[0], wide[1]).to_numpy(), wt=weights)
    assert ours["high"] - ours["low"] == pytest.approx(theirs.kappa_upp - theirs.kappa_low, rel=0.01)

    votes = steps(ratings(150, 4, 3))
    wide = votes.pivot(index="item", columns="annotator", values="label")
    pairs = audit(votes, scheme="ordinal").pair_agreement
    both = [
        wide[[int(one), int(other)]].dropna().to_numpy().T
        for one, other in zip(pairs["one"], pairs["other"], strict=True)
    ]
    theirs = [cohen_kappa_score(*pair, weights=weights, labels=range(1, 6)) for pair in both]
    assert len(theirs) == 6 and pairs[f"{weights}_kappa"].tolist() == pytest.approx(theirs)


@pytest.mark.slow
def test_the_intraclass_correlations_equal_pingouin(monkeypatch):
    import pingouin

    for name in [name for name in pingouin.options if name.startswith("round")]:
        monkeypatch.setitem(pingouin.options, name, None)
    votes = ratings(30, 4, 4)
    theirs = pingouin.intraclass_corr(votes, "item", "annotator", "label")
    expected = np.column_stack([theirs["ICC"], theirs.filter(like="CI").iloc[:, 0].tolist()])
    assert audit(votes, scheme="numeric").agreement.filter(like="icc", axis=0).to_numpy() == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(("people", "each", "teams"), [(30, 3, 1), (200, 2, 1), (30, 3, 10)])
def test_they_hold_where_not_everyone_rates_everything(people, each, teams):
    crowds = (ratings(300, people, each, seed, teams) for seed in range(400))
    tables = [
        internals.intraclass_correlations(*(votes[name].to_numpy() for name in votes), named=True) for votes in crowds
    ]
    for name, true in (("icc2", ITEMS / (ITEMS + PEOPLE + NOISE)), ("icc3", ITEMS / (ITEMS + NOISE))):
        found = pd.DataFrame([table.loc[name] for table in tables])
        assert found["value"].mean() == pytest.approx(true, abs=0.015)
        assert ((found["low"] <= true) & (true <= found["high"])).mean() >= 0.88


def test_teams_with_batches_that_differ_keep_their_reliability():
    votes = ratings(300, 9, 3, teams=3)
    found = audit(votes.assign(label=votes["label"] + 3 * (votes["item"] // 100)), scheme="numeric").agreement["value"]
    assert found["icc2"] == pytest.approx(7 / (7 + PEOPLE + NOISE), abs=0.04)


def test_kappa_does_not_fall_when_each_annotator_rates_little():
    whole = steps(ratings(600, 300, 30))
    dense, sparse = (
        internals.weighted_kappas(
            votes["item"].to_numpy(), votes["annotator"].to_numpy(), votes["label"].to_numpy() - 1, 5
        )
        for votes in (whole, whole.groupby("item").head(2))
    )
    assert ((sparse["low"] < dense["value"]) & (dense["value"] < sparse["high"])).all()
