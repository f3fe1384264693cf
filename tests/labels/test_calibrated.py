import numpy as np
import pandas as pd
import pytest
from support import simulate

from softcrowd import soft_labels
from softcrowd.evaluation.metrics import smoothed_nll
from softcrowd.labels import shrunk


def scores(votes, gold, method):
    soft = soft_labels(votes, method)
    gold = gold[gold.index.isin(soft.index)]
    soft = soft.loc[gold.index]
    return 100 * (soft.idxmax(axis=1) == gold).mean(), smoothed_nll(soft.to_numpy(), soft.columns.get_indexer(gold))


def test_the_eight_benchmark_sets(data):
    sets = [
        (pd.read_csv(f / "label.csv"), pd.read_csv(f / "truth.csv", index_col=0)["truth"])
        for f in (data / "crowd").iterdir()
    ]
    ours, agg = (np.array([scores(*one, method) for one in sets]) for method in ("calibrated", "agg"))
    assert len(sets) == 8
    assert ours[:, 0].mean() >= 84.5
    assert ours[:, 1].mean() <= 0.45
    assert (ours[:, 0] >= agg[:, 0] - 1).all()


@pytest.mark.parametrize(
    "crowd", [{"annotators": 30, "classes": 2, "votes": 3, "prior": [0.9, 0.1]}, {"annotators": 1500, "classes": 3}]
)
def test_skewed_classes_and_few_votes_an_annotator(crowd):
    votes, truth = simulate(1000, skill=np.random.default_rng(0).uniform(0.5, 0.95, crowd["annotators"]), **crowd)
    ours, agg = (scores(votes, pd.Series(truth), method) for method in ("calibrated", "agg"))
    assert ours[0] >= agg[0] - 0.5
    assert ours[1] <= agg[1] + 0.01


def test_the_size_of_blocks_does_not_matter(monkeypatch):
    votes, _ = simulate()
    whole = soft_labels(votes, "calibrated").to_numpy()
    monkeypatch.setattr(shrunk, "_CELLS_AT_ONCE", 200)
    assert soft_labels(votes, "calibrated").to_numpy() == pytest.approx(whole, abs=1e-5)
