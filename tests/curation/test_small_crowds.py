"""Few annotators, a rare class, a little gold: where an audit is most easily wrong."""

from pathlib import Path

import internals
import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from support import ROOT, counts_of, frame, simulate

from softcrowd import audit, read_votes

CROWDS = Path(__file__).parent / "crowds"
pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")


def flags(result):
    people = result.annotators.set_index("annotator")
    return people["flag"][people["flag"] != ""].to_dict()


def noted(result, words):
    return any(words in note for note in result.notes)


def with_copies(votes, source, *names):
    return pd.concat([votes, *(votes[votes["annotator"] == source].assign(annotator=name) for name in names)])


def test_two_good_annotators_beside_a_weak_one_are_not_copying():
    result = audit(CROWDS / "one_weak_of_three.csv")
    assert flags(result) == {"0": "near chance"}
    people, truth = result.annotators, np.array([0.44, 0.87, 0.92])
    assert ((people["quality_low"] <= truth) & (truth <= people["quality_high"])).all()
    assert flags(audit(ROOT / "examples/reviews/votes.csv")) == {"simulated-5": "near chance"}


def test_two_near_perfect_annotators_still_show_up_a_random_one():
    result = audit(simulate(400, 3, 3, 2, np.array([0.5, 0.985, 0.985]), seed=1)[0])
    assert flags(result) == {0: "near chance"}
    assert noted(result, "cannot tell whether they are copying or simply right")


def test_copies_count_once_and_the_honest_keep_their_score():
    votes, truth = simulate(1000, 3, 3, 2, np.array([0.72, 0.85, 0.85]))
    result = audit(with_copies(votes, 0, 3, 4))
    assert flags(result) == dict.fromkeys([0, 3, 4], "copying")
    assert result.annotators["quality"].tolist() == pytest.approx([0.72, 0.85, 0.85, 0.72, 0.72], abs=0.05)
    assert (result.items["label"] == truth).mean() > 0.85


def test_copies_beside_one_annotator_take_gold_to_prove():
    votes, truth = simulate(300, 2, 2, 2, np.array([0.7, 0.9]))
    votes = with_copies(votes, 0, 2)
    blind = audit(votes)
    assert flags(blind) == {}
    assert blind.annotators["quality"].isna().all()
    assert blind.annotators["advice"][[0, 2]].tolist() == ["unclear"] * 2
    assert flags(audit(votes, gold=pd.Series(truth[:40]))) == dict.fromkeys([0, 2], "copying")


@pytest.mark.parametrize("accuracy", [0.85, 0.98])
def test_two_schools_are_named_and_nobody_is_accused(accuracy):
    votes, _ = simulate(600, 6, 6, 2, accuracy)
    votes["label"] ^= (votes["annotator"] < 3) & (votes["item"] < 150)
    result = audit(votes)
    assert flags(result) == {}
    assert noted(result, "school")
    assert result.annotators["quality_low"].isna().all()
    assert (result.annotators["caveat"] != "").all()


def test_half_the_annotators_swapping_classes_is_no_proof_against_either_half():
    votes, _ = simulate(300, 4, 4, 3, 0.9)
    votes["label"] = np.where(votes["annotator"] < 2, np.array([1, 0, 2])[votes["label"]], votes["label"])
    result = audit(votes)
    assert flags(result) == {}
    assert noted(result, "two schools")


def test_two_annotators_cannot_be_told_apart():
    result = audit(simulate(300, 2, 2, 2, np.array([0.5, 0.95]))[0])
    assert flags(result) == {}
    assert result.annotators["advice"].tolist() == ["unclear"] * 2
    assert result.annotators["quality"].isna().all()
    assert noted(result, "cannot show who is wrong")


def test_gold_decides_who_is_right():
    result = audit(CROWDS / "gold_inverted.csv")
    assert flags(result) == dict.fromkeys(["bad1", "bad2"], "swaps classes; poor on gold")
    truth = pd.read_csv(CROWDS / "gold_inverted_truth.csv")["truth"]
    assert (result.items["label"].astype(int) == truth).mean() > 0.9
    assert result.confusion.query("truth == label").groupby("annotator")["probability"].mean().idxmax() == "good"
    assert flags(audit(CROWDS / "gold_swapped.csv")) == dict.fromkeys(["flip1", "flip2"], "swaps classes; poor on gold")


def test_gold_that_is_only_checked_against_raises_no_flag():
    votes, truth = simulate(100, 4, 4, 2, 0.9)
    question, gold = read_votes(votes), pd.DataFrame({"item": range(100), "gold": 1 - truth}, dtype="str")
    result = internals.audit_question(question, checked=question.with_gold(gold, "gold"))
    assert flags(result) == {}
    assert (result.annotators["gold_accuracy"] < 0.2).all()


def test_random_answers_are_caught_under_skew():
    votes, truth = simulate(1600, 12, 3, 2, np.array([0.5] * 3 + [0.92] * 9), prior=[0.9, 0.1])
    mimic = votes["annotator"] == 2  # answers at random too, but in the classes' proportions, so is 82% right
    votes.loc[mimic, "label"] = np.random.default_rng(1).binomial(1, 0.1, mimic.sum())
    result = audit(votes)
    assert {who: flag.split("; ")[0] for who, flag in flags(result).items()} == dict.fromkeys(range(3), "near chance")
    assert result.method == "calibrated"
    assert set(result.annotators["advice"]) == {"review", "keep"}
    assert result.annotators["balanced_accuracy"][2] < 0.6 < 0.75 < result.annotators["quality"][2]

    rare = result.annotator_classes[result.annotator_classes["class"] == 1]
    hit = (votes["label"] == 1) & (truth[votes["item"]] == 1)
    for column, total in (("recall", truth[votes["item"]] == 1), ("precision", votes["label"] == 1)):
        actual = hit.groupby(votes["annotator"]).sum() / pd.Series(total).groupby(votes["annotator"]).sum()
        assert np.abs(rare[column].to_numpy() - actual).mean() < 0.08


def test_many_votes_on_one_class_are_unclear_rather_than_too_few():
    result = audit(CROWDS / "skewed.csv")
    assert result.annotators["advice"].tolist() == ["unclear"] * 3
    assert result.annotators["balanced_accuracy"].isna().all()
    assert result.agreement["value"][["krippendorff_alpha", "gwet_ac1"]].tolist() == pytest.approx(
        [0.260, 0.972], abs=0.001
    )
    assert noted(result, "Alpha is low beside the 97% agreement because 'fine'")


def test_few_votes_each_do_not_pull_the_estimates_down():
    people = audit(simulate(1000, 500, 3, 2, 0.87)[0]).annotators
    assert people["quality"].mean() == pytest.approx(0.87, abs=0.02)
    assert set(people["advice"]) == {"too few votes"}


def test_a_strict_annotator_is_flagged_and_a_careless_one_is_not():
    votes, _ = simulate(500, 6, 5, 2, np.array([0.95, 0.72, 0.95, 0.95, 0.95, 0.95]), prior=[0.83, 0.17])
    votes.loc[(votes["annotator"] == 0) & (votes["item"] % 5 < 3), "label"] = 1
    result = audit(votes)
    assert flags(result) == {0: "strict or lenient"}
    assert result.annotators["reason"][0].startswith("answers '1' on 6")


def test_repeats_give_self_consistency_and_are_no_second_opinion():
    votes, _ = simulate(40, 3, 3, 2, 0.9)
    again = votes[(votes["annotator"] == 0) & (votes["item"] < 10)].copy()
    again["label"] ^= again["item"] < 2
    for options in ({}, {"keep_repeats": True}):
        people = audit(pd.concat([votes, again]), **options).annotators
        assert people["repeated_items"].tolist() == [10, 0, 0]
        assert people["self_consistency"].tolist() == pytest.approx([0.8, np.nan, np.nan], nan_ok=True)
    alone = audit(pd.concat([votes[votes["annotator"] == 0]] * 3), keep_repeats=True)
    assert alone.annotators["judged_votes"].tolist() == [0]
    assert alone.agreement["value"].isna().all()


def test_a_tie_is_shown():
    items = audit(frame((1, "a", "x"), (1, "b", "y"), (2, "a", "y"), (2, "b", "x"), (3, "a", "x"), (3, "b", "x"))).items
    assert items["tie_majority"].tolist() == [True, True, False]
    assert items["tied_classes_majority"].tolist() == ["x | y", "x | y", ""]


@pytest.mark.parametrize("name", ["all_the_same", "one_shared_item"])
def test_undefined_agreement_is_explained(name):
    result = audit(CROWDS / f"{name}.csv")
    assert result.agreement["value"]["pairwise"] == 1
    assert np.isnan(result.agreement["value"]["krippendorff_alpha"])
    assert noted(result, "undefined: on the")


def test_a_scale_gets_its_ordinal_alpha():
    assert noted(audit(CROWDS / "ordinal.csv"), "the ordinal alpha applies, and it is 0.83")


def test_agreement_by_class_and_pair_match_independent_libraries():
    votes, _ = simulate(120, 5, 3, 3, 0.75, prior=[0.6, 0.3, 0.1])
    result, counts = audit(votes), pd.crosstab(votes["item"], votes["label"]).to_numpy()
    binary = [krippendorff.alpha(value_counts=np.c_[own, 3 - own], level_of_measurement="nominal") for own in counts.T]
    assert result.class_agreement["alpha"].tolist() == pytest.approx(binary)
    wide = votes.pivot(index="item", columns="annotator", values="label")
    assert len(result.pair_agreement) == 10
    for one, other, items, agreement, kappa in result.pair_agreement.itertuples(index=False):
        both = wide[[one, other]].dropna()
        theirs = len(both), (both[one] == both[other]).mean(), cohen_kappa_score(both[one], both[other])
        assert (items, agreement, kappa) == pytest.approx(theirs)


def test_anonymous_votes_get_items_and_agreement_only():
    votes, _ = simulate(50, 3, 3)
    result = audit(counts_of(votes), layout="counts")
    assert (len(result.items), len(result.annotators), len(result.pair_agreement)) == (50, 0, 0)
    assert result.agreement.equals(audit(votes).agreement)
    assert result.items["label"].equals(result.items["label_majority"])


@pytest.mark.parametrize("seed", range(25))
def test_any_small_crowd_is_audited(monkeypatch, seed):
    monkeypatch.setattr(internals.skill, "_MOST_DRAWS", 20)  # only for speed
    rng = np.random.default_rng(seed)
    people, k, items = rng.choice([1, 2, 3, 5, 9]), rng.choice([2, 3, 25]), rng.choice([1, 4, 30, 80])
    votes, truth = simulate(items, people, rng.integers(people) + 1, k, rng.choice([0, 0.5, 0.9, 1], people), seed)
    votes = with_copies(votes, 0, *range(20, 20 + rng.integers(3))).sample(frac=rng.uniform(0.6, 1), random_state=0)
    gold = pd.Series(truth)[votes["item"].unique()[: rng.choice([0, 2, 40])]]
    result = audit(votes, gold=gold, classes=range(k))
    people = result.annotators
    assert result.items["confidence"].between(0, 1 + 1e-9).all()
    assert (people["quality_low"].notna() | (people["caveat"] != "")).all()
    assert not ((people["quality_low"] > people["quality"]) | (people["quality"] > people["quality_high"])).any()
