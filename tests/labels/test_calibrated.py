import internals
import numpy as np
import pandas as pd
import pytest
from designs import Design
from designs import simulate as simulate_design
from scipy import special
from support import frame, simulate

from softcrowd import soft_labels
from softcrowd.evaluation.metrics import smoothed_nll
from softcrowd.labels.methods.ebcc import _digamma

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


def scores(votes, gold, method, seed=0):
    soft = soft_labels(votes, method, seed=seed)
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
    assert ours[:, 0].mean() >= 84
    assert ours[:, 1].mean() <= agg[:, 1].mean()
    assert (ours[:, 0] >= agg[:, 0] - 1).all()


@pytest.mark.parametrize(
    "crowd", [{"annotators": 30, "classes": 2, "votes": 3, "prior": [0.9, 0.1]}, {"annotators": 1500, "classes": 3}]
)
def test_skewed_classes_and_few_votes_an_annotator(crowd):
    votes, truth = simulate(1000, skill=np.random.default_rng(0).uniform(0.5, 0.95, crowd["annotators"]), **crowd)
    ours, agg = (scores(votes, pd.Series(truth), method) for method in ("calibrated", "agg"))
    assert ours[0] >= agg[0] - 0.5
    assert ours[1] <= agg[1] + 0.01


def test_pos_is_within_half_a_point_of_agg(real_task):
    task = real_task("pos")
    gold = task.items.set_index("item")["gold"]
    assert scores(task.votes, gold, "calibrated")[0] >= scores(task.votes, gold, "agg")[0] - 0.5


@pytest.mark.parametrize(
    "design",
    [
        Design(3, 3, 2000, 2, 0.1),
        Design(20, 3, 3000, 2, 0.05, uneven=True),
        Design(8, 8, 3000, 2, 0.01),
        Design(500, 5, 3000, 2, 0.1),
        Design(10, 5, 3000, 5, 0.01),
    ],
)
def test_a_rare_class_keeps_its_share(design):
    crowd = simulate_design(design)
    share = (crowd.truth == design.classes - 1).mean()
    assert 0.75 <= soft_labels(crowd.votes, "calibrated").iloc[:, -1].mean() / share <= 1.3


def test_four_stray_votes_make_no_class():
    votes, _ = simulate(1000, 8, 3, 2, 1.0, prior=[1, 0])
    votes.loc[[0, 300, 600, 900], "label"] = 1
    assert soft_labels(votes, "calibrated")[1].max() < 0.2


@pytest.mark.parametrize(("classes", "gold_items"), [(2, 12), (3, 30), (6, 60)])
def test_a_little_gold_turns_a_swapped_majority_round(classes, gold_items):
    votes, truth = simulate(400, 3, 3, classes, 0.88)
    swap = np.array([1, 0, *range(2, classes)])
    votes["label"] = np.where(votes["annotator"] > 0, swap[votes["label"]], votes["label"])
    assert (soft_labels(votes, "calibrated").idxmax(axis=1) == truth)[truth < 2].mean() < 0.2
    soft = soft_labels(votes, "calibrated", gold=pd.Series(truth[:gold_items]))
    assert (soft.idxmax(axis=1) == truth)[truth < 2].mean() > 0.9


@pytest.mark.parametrize("method", ["calibrated", "ebcc"])
def test_a_shortlist_of_classes_changes_little(monkeypatch, method):
    votes, truth = simulate(600, 10, 3, 30, 0.75)
    results = []
    for width in (20, 30):
        monkeypatch.setattr(internals.class_shortlist, "WIDTH", width)
        # The random start of ebcc alone moves its accuracy by a point.
        results.append(np.mean([scores(votes, pd.Series(truth), method, seed) for seed in range(5)], axis=0))
    short, whole = results
    assert short[0] == pytest.approx(whole[0], abs=1)
    assert short[1] == pytest.approx(whole[1], abs=0.05)


def test_ebcc_and_bwa_beat_the_majority(data):
    # Majority vote is 89.0% and 91.9% right.
    for name, floor in (("sentiment_polarity", 91), ("rte", 92.5)):
        votes = pd.read_csv(data / "crowd" / name / "label.csv")
        gold = pd.read_csv(data / "crowd" / name / "truth.csv", index_col=0)["truth"]
        assert min(scores(votes, gold, method)[0] for method in ("ebcc", "bwa")) >= floor


def test_bwa_by_hand():
    # Everything is symmetric, so the class's mean is 1/2 and both annotators have one precision v. An agreed
    # item scores z = (1/2 + 2v) / (1 + 2v), and v = (15 + 4) / (15 x 1/4 + 2 (1 - z)^2 + 2 x 1/4).
    votes = frame(
        *((item, who, label) for item, pair in enumerate(["xx", "yy", "xy", "yx"]) for who, label in enumerate(pair))
    )
    z = 1.0
    for _ in range(20):
        v = 19 / (3.75 + 2 * (1 - z) ** 2 + 0.5)
        z = (0.5 + 2 * v) / (1 + 2 * v)
    assert soft_labels(votes, "bwa")["x"].tolist() == pytest.approx([z, 1 - z, 0.5, 0.5], abs=1e-4)


def test_the_quick_digamma():
    x = np.geomspace(0.004, 1e6, 200)
    assert _digamma(x) == pytest.approx(special.digamma(x), abs=0.002)
