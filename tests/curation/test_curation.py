import internals
import krippendorff
import numpy as np
import pandas as pd
import pytest
from cleanlab import multiannotator
from scipy import special
from statsmodels.stats.inter_rater import fleiss_kappa
from support import counts_of, frame, simulate

from softcrowd import InputError, SoftcrowdWarning, audit, soft_labels
from softcrowd.curation.learning_curve import fit_curve


def model_for(truth, k, signal=2.0):
    logits = np.random.default_rng(0).normal(size=(len(truth), k)) + signal * np.eye(k)[truth]
    return pd.DataFrame(special.softmax(logits, axis=1))


def test_crowdlab_equals_cleanlab_on_balanced_data():
    votes, truth = simulate(300, 8, 4, 3, np.linspace(0.55, 0.9, 8))
    votes = votes[(votes.index % 4 < 2) | (votes.index % 3 > 0)]
    probs, wide = model_for(truth, 3), votes.pivot(index="item", columns="annotator", values="label")
    theirs = multiannotator.get_label_quality_multiannotator(wide, probs.to_numpy(), verbose=False)
    ours = audit(votes, probs=probs)
    assert ours.items["label"].tolist() == theirs["label_quality"]["consensus_label"].tolist()
    assert ours.items["confidence"].tolist() == pytest.approx(
        theirs["label_quality"]["consensus_quality_score"].tolist()
    )
    quality = theirs["annotator_stats"]["annotator_quality"].sort_index()
    assert ours.annotators["quality_crowdlab"].tolist() == pytest.approx(quality.tolist())
    soft = soft_labels(votes, "crowdlab", probs=probs).to_numpy()
    assert soft[np.arange(300), ours.items["label"]].tolist() == ours.items["confidence"].tolist()


def test_crowdlab_keeps_unanimous_minority_items():
    votes, truth = simulate(400, 10, 3, 2, 0.85, prior=[0.9, 0.1])
    probs = pd.DataFrame(0.05 + 0.9 * np.eye(2)[truth * (np.arange(400) % 2)])  # misses half the minority
    unanimous = votes.groupby("item")["label"].min() == 1
    wide = votes.pivot(index="item", columns="annotator", values="label")
    theirs = multiannotator.get_label_quality_multiannotator(wide, probs.to_numpy(), verbose=False)["label_quality"]
    assert (theirs["consensus_label"][unanimous] == 0).any()
    with pytest.warns(SoftcrowdWarning, match="cannot overrule"):
        ours = audit(votes, probs=probs)
    assert (ours.items["label"][unanimous] == 1).all()
    assert "blind guess" in ours.notes[0]


@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
def test_crowdlab_on_cifar10s(data):
    votes, probs = (
        pd.read_csv(data / "cifar10s/annotations.csv"),
        pd.read_csv(data / "cifar10s/model_probs.csv", index_col=0),
    )
    gold = pd.read_parquet(data / "cifar10s/train.parquet").set_index("item")["gold"]
    for cast, floor in ((votes, 0.955), (votes.groupby("item").head(2), 0.925)):
        items = audit(cast, probs=probs).items.set_index("item")
        assert (items["label"] == gold[items.index]).mean() >= floor


def test_rte_without_gold(data):
    votes, gold = (
        pd.read_csv(data / "crowd/rte/label.csv"),
        pd.read_csv(data / "crowd/rte/truth.csv", index_col=0)["truth"],
    )
    result = audit(votes)
    right = (votes["label"] == votes["item"].map(gold)).groupby(votes["worker"]).mean()
    people = result.annotators.set_index("annotator")
    assert (people["flag"][(right < 0.6) & (people["votes"] > 100)] != "").tolist() == [True] * 5
    assert (people["flag"][right >= 0.8] == "").all()
    wrong = result.items["label"] != result.items["item"].map(gold)
    assert wrong[result.items["relabel_rank"] <= 80].sum() >= 0.45 * wrong.sum()
    assert result.agreement["value"].tolist()[:2] == pytest.approx([0.629, 0.241], abs=0.001)


def test_planted_patterns_are_flagged_with_their_reason():
    votes, truth = simulate(600, 12, 6, 3, 0.8)
    who, rng = votes["annotator"], np.random.default_rng(0)
    votes.loc[who == 0, "label"] = rng.integers(3, size=(who == 0).sum())
    votes.loc[who == 1, "label"] = 2
    votes.loc[who == 2, "label"] = np.array([1, 0, 2])[truth[votes["item"][who == 2]]]
    votes = pd.concat([votes, votes[who == 3].assign(annotator=12), frame((999, 1, 2))])
    result = audit(votes)
    flag = result.annotators["flag"].str.partition(";")[0]
    assert flag[flag != ""].to_dict() == {
        0: "near chance",
        1: "always one answer",
        2: "swaps classes",
        3: "copying",
        12: "copying",
    }
    assert "with '3'" in result.annotators["reason"][12]
    assert (
        set(result.annotators["advice"][flag != ""])
        == {"review"}
        != set(result.annotators["advice"][flag == ""])
        == {"keep"}
    )
    rest = soft_labels(votes[votes["annotator"].isin(flag.index[flag == ""])]).idxmax(axis=1)
    without = result.items.set_index("item")["label_without_flagged"]
    assert without.dropna().to_dict() == rest.to_dict()
    assert without[999] is None


@pytest.mark.slow
def test_honest_crowds_are_rarely_flagged_and_intervals_cover():
    covered, flagged = [], []
    for seed in range(8):
        skill = np.random.default_rng(seed).uniform(0.65, 0.95, 25)
        people = audit(simulate(400, 25, 3 + seed % 3, 2 + seed % 4, skill, seed)[0]).annotators
        covered += list((people["quality_low"] <= skill) & (skill <= people["quality_high"]))
        flagged += list(people["flag"] != "")
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(flagged) <= 0.01


def test_single_votes_never_count_but_gold_does():
    votes, _ = simulate(100, 4, 4, 2)
    lone = frame(*((1000 + n, "lone", n % 2) for n in range(30))).assign(seconds=range(30))
    row = audit(pd.concat([votes, lone])).annotators.set_index("annotator").loc["lone"]
    assert row[["quality", "quality_majority", "quality_ds"]].isna().all()
    assert (row["advice"], row["median_seconds"]) == ("too few votes", 14.5)
    result = audit(pd.concat([votes, lone]), gold={1000 + n: 0 for n in range(30)})
    row = result.annotators.set_index("annotator").loc["lone"]
    assert (row["gold_votes"], row["gold_accuracy"], row["quality"]) == (30, 0.5, pytest.approx(0.5))
    assert result.items["relabel_rank"][result.items["control"]].min() == 101


@pytest.mark.parametrize("method", ["wawa", "zbs", "ds", "glad", "mace", "calibrated"])
def test_gold_anchors_the_estimates(method):
    # Two of three annotators are always wrong, which only gold can show.
    votes, truth = simulate(100, 3, 3, 2, np.array([1, 0, 0]))
    gold = pd.Series(truth[:70])
    plain, anchored = (soft_labels(votes, method, gold=g).to_numpy()[np.arange(100), truth] for g in (None, gold))
    assert (anchored[:70] == 1).all()
    assert anchored[70:].mean() > 0.5 > plain[70:].mean()


def test_bad_gold():
    with pytest.raises(InputError, match="Use the same ids"):
        soft_labels(simulate()[0], gold={"x": 0})
    with pytest.raises(InputError, match="item '1': '7' is not among the classes"):
        soft_labels(simulate()[0], gold={1: 7})


@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("votes", [simulate(30, 1, 1)[0], frame((1, "a", 0), (1, "b", 0)), simulate(2, 500, 500)[0]])
def test_degenerate_crowds(votes):
    probs = pd.DataFrame(1 / 3, votes["item"].unique(), range(3))
    for given in (None, probs):
        items = audit(votes, classes=range(3), probs=given).items
        assert sorted(items["relabel_rank"]) == list(range(1, len(items) + 1))
        assert items["confidence"].between(0, 1).all()


def test_kappa_and_alpha_match_independent_libraries():
    even, _ = simulate(200, 8, 5, 4, 0.7)
    uneven = even.sample(frac=0.55, random_state=0)
    theirs = fleiss_kappa(pd.crosstab(even["item"], even["label"]))
    assert audit(even).agreement["value"]["fleiss_kappa"] == pytest.approx(theirs)
    theirs = krippendorff.alpha(
        value_counts=pd.crosstab(uneven["item"], uneven["label"]), level_of_measurement="nominal"
    )
    assert audit(uneven).agreement["value"]["krippendorff_alpha"] == pytest.approx(theirs)


def test_unequal_votes_by_hand():
    result = audit(frame((1, 1, "x"), (1, 2, "x"), (1, 3, "y"), (2, 1, "y"), (2, 2, "y"), (3, 1, "x")))
    # Agreement 1/3 and 1; mean shares 1/3 and 2/3, so chance is 5/9.
    assert result.agreement["value"].tolist()[:2] == pytest.approx([2 / 3, 0.25])
    assert result.confused_classes.to_numpy().tolist() == [["x", "y", 1, 0.4]]


@pytest.mark.slow
def test_agreement_intervals_cover():
    crowds = [simulate(150, 9, 4, 2, 0.8, seed)[0].sample(frac=0.8, random_state=0) for seed in range(80)]
    tables = [audit(counts_of(votes), layout="counts").agreement for votes in crowds]
    true = np.array([0.68, 0.36, 0.36, 0.36])
    assert (np.mean([(t["low"] <= true) & (true <= t["high"]) for t in tables], axis=0) >= 0.88).all()


def test_a_planted_power_law_is_recovered():
    rng, sizes = np.random.default_rng(0), np.tile(np.arange(100, 1001, 100), (5, 1))

    def noisy(a):
        return 0.2 * (sizes / 1000) ** -a * np.exp(rng.normal(0, 0.04, sizes.shape) + rng.normal(0, 0.02, (5, 1)))

    curves = [fit_curve(sizes, noisy(0.5), 0.95) for _ in range(300)]
    assert np.mean([curve.a for curve in curves]) == pytest.approx(0.5, abs=0.005)
    assert np.median([curve.needed for curve in curves]) == pytest.approx(16_000, rel=0.03)
    assert 0.92 <= np.mean([curve.low <= 16_000 <= curve.high for curve in curves]) <= 0.98
    cases = [(noisy(0.5), 0.95), (noisy(0.5), 0.7), (noisy(0.5), 0.999), (np.full(sizes.shape, 0.2), 0.95)]
    assert [fit_curve(sizes, *case).outlook for case in cases] == ["needs more", "reached", "out of reach", "flat"]


@pytest.mark.slow
def test_the_intervals_of_a_huge_crowd_cover(monkeypatch):
    monkeypatch.setattr(internals.skill, "_HUGE", 0)
    skill = np.random.default_rng(0).uniform(0.55, 0.95, 300)
    people = audit(simulate(6000, 300, 5, 4, skill)[0]).annotators
    assert 0.9 <= ((people["quality_low"] <= skill) & (skill <= people["quality_high"])).mean() <= 0.99
