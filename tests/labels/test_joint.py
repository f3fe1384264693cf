"""`joint` and its head, on simulated crowds and features."""

from dataclasses import replace

import internals
import numpy as np
import pandas as pd
import pytest
from support import simulate

import softcrowd
from softcrowd import read_votes

pytestmark = pytest.mark.filterwarnings("ignore:.*only one vote")


def crowd_with_features(items=240, classes=3, distance=3.0, seed=0, **crowd):
    votes, truth = simulate(items, classes=classes, seed=seed, **crowd)
    features = np.random.default_rng(seed + 1).normal(size=(items, max(classes, 4)))
    features[np.arange(items), truth] += distance
    return votes, features, truth


def accuracy(soft, truth):
    return (np.asarray(soft).argmax(axis=1) == truth).mean()


def head(votes, features, groups=None):
    question = read_votes(votes, classes=range(3))
    content = internals.Content(question.coded.items, features, np.arange(len(features)) if groups is None else groups)
    return internals.with_head(replace(question, content=content), 0).probs.to_numpy()


def test_no_votes_of_an_item_or_its_group_reach_its_prior():
    votes, features, _ = crowd_with_features(90, votes=3)
    groups = np.arange(90) // 3
    changed = votes.assign(label=np.where(votes["item"] < 3, (votes["label"] + 1) % 3, votes["label"]))
    before, after = head(votes, features, groups), head(changed, features, groups)
    assert np.array_equal(before[:3], after[:3])
    assert (before != after).any(axis=1).mean() > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        {"votes": 3, "annotators": 3, "skill": 0.65},
        {"votes": 1, "skill": 0.7},
        {"votes": 1, "skill": 0.7, "distance": 10},
    ],
)
def test_it_beats_the_votes_and_keeps_up_with_its_head(design):
    votes, features, truth = crowd_with_features(**design)
    joint = accuracy(softcrowd.soft_labels(votes, "joint", items=features), truth)
    assert joint > accuracy(softcrowd.soft_labels(votes, "calibrated"), truth) + 0.1
    assert joint > accuracy(head(votes, features), truth) - 0.01


def test_a_weak_model_hardly_overrules_good_lone_votes():
    votes, features, truth = crowd_with_features(400, distance=1.2, votes=1, skill=0.96)
    assert (
        accuracy(softcrowd.soft_labels(votes, "joint", items=features), truth) > (votes["label"] == truth).mean() - 0.02
    )


def test_a_rare_class_keeps_its_size():
    votes, features, truth = crowd_with_features(700, 2, 2.0, votes=3, skill=0.88, prior=[0.95, 0.05])
    assert softcrowd.soft_labels(votes, "joint", items=features)[1].mean() == pytest.approx(truth.mean(), rel=0.25)


def test_the_model_can_pick_a_class_beyond_an_items_candidates():
    votes, _, truth = crowd_with_features(500, 40, votes=1, skill=0.6)
    probs = pd.DataFrame(0.002 + 0.92 * np.eye(40)[truth])
    assert accuracy(softcrowd.soft_labels(votes, "joint", probs=probs), truth) > 0.95


@pytest.mark.parametrize("useless", ["shuffled", "constant", "too few"])
def test_useless_content_gives_calibrated_and_says_so(useless):
    votes, features, _ = crowd_with_features(6 if useless == "too few" else 120, votes=3)
    features = {"shuffled": np.random.default_rng(5).permutation(features), "constant": 0 * features}.get(
        useless, features
    )
    with pytest.warns(softcrowd.SoftcrowdWarning, match="falls back to the votes"):
        soft = softcrowd.soft_labels(votes, "joint", items=features)
    assert np.array_equal(soft, softcrowd.soft_labels(votes, "calibrated"))


def test_gold_turns_a_crowd_that_swaps_the_classes():
    votes, features, truth = crowd_with_features(150, 2, votes=3, annotators=3, skill=[0.9, 0.15, 0.15])
    soft = softcrowd.soft_labels(votes, "joint", items=features, gold=dict(enumerate(truth[:30])))
    assert (soft.to_numpy()[np.arange(30), truth[:30]] == 1).all()
    assert accuracy(soft[30:], truth[30:]) > 0.95


def test_items_without_votes_get_the_models_label_or_their_gold():
    votes, features, truth = crowd_with_features(150, votes=3)
    wrong = (truth[4] + 1) % 3
    with pytest.warns(softcrowd.SoftcrowdWarning, match="37 items have no votes"):
        soft = softcrowd.soft_labels(votes[votes["item"] % 4 > 0], "joint", items=features, gold={4: wrong})
    assert soft.index.tolist() == list(range(150))
    assert soft.attrs["from_model"] == [n for n in range(0, 150, 4) if n != 4]
    assert soft.loc[4, wrong] == 1
    assert accuracy(soft[8::4], truth[8::4]) > 0.85


def test_the_order_of_rows_decides_nothing():
    votes, features, _ = crowd_with_features(60, votes=3)
    items = pd.DataFrame(features).add_prefix("f").assign(item=range(60))
    first = softcrowd.soft_labels(votes, "joint", items=items)
    again = softcrowd.soft_labels(votes[::-1], "joint", items=items[::-1])
    pd.testing.assert_frame_equal(first, again)


def test_the_audit_judges_lone_votes_by_the_model():
    skills = [0.95, 0.9, 0.85, 0.8, 1 / 3]
    votes, features, truth = crowd_with_features(450, votes=1, annotators=5, skill=skills)
    assert softcrowd.audit(votes).annotators["quality"].isna().all()
    audit = softcrowd.audit(votes, items=features)
    people, true = audit.annotators, (votes["label"] == truth).groupby(votes["annotator"]).mean()
    assert audit.method == "joint"
    assert people["flag"].tolist() == ["", "", "", "", "near chance"]
    assert people["advice"].tolist() == ["keep"] * 4 + ["review"]
    assert true.between(people["quality_low"], people["quality_high"]).all()
    assert people["quality"].to_numpy() == pytest.approx(true.to_numpy(), abs=0.1)


def test_the_audit_accuses_nobody_for_a_batch_of_one_class_or_by_a_useless_model():
    _, _, truth = crowd_with_features(400)
    truth, rng = np.sort(truth), np.random.default_rng(0)
    votes = pd.DataFrame({"item": range(400), "annotator": np.arange(400) // 80, "label": truth})
    guesses = np.exp(rng.normal(size=(400, 3)) + 1.5 * np.eye(3)[truth])
    probs = pd.DataFrame(guesses / guesses.sum(axis=1, keepdims=True))
    assert (softcrowd.audit(votes, probs=probs).annotators["flag"] == "").all()
    blind = softcrowd.audit(votes, probs=pd.DataFrame(rng.permutation(probs.to_numpy())))
    assert blind.annotators["quality"].isna().all()
    assert any("too poorly" in note for note in blind.notes)
