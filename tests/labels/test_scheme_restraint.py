"""The defaults for scales, numbers, ticks and spans go no further from their baselines than the votes support.

The crowds are simulated, except in the last test.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import schemes as benchmark
from scheme_crowds import SIMULATORS, Panel

from softcrowd import audit, evaluate, fit, soft_labels

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
DESIGNS = Path(__file__).parent / "scheme_designs"


def design(name):
    votes, truth = (pd.read_csv(DESIGNS / f"{name}{end}.csv", keep_default_na=False) for end in ("", "_truth"))
    return votes, truth.set_index("item")["gold"]


def labelled(votes, scheme, method=None, **options):
    table = soft_labels(votes, method, scheme=scheme, output="table", **options)
    table = table.astype({"label": float}) if scheme == "ordinal" else table
    return table.set_index(table["item"].astype(int))


def simulated(scheme, panel):
    return SIMULATORS[scheme](panel, np.random.default_rng(0))


def rmse(table, truth):
    return np.sqrt(np.square(table["label"] - truth).mean())


def holds(table, truth):
    return (table["label"] - truth).abs() < 1.96 * table["sd"]


def test_teams_that_share_no_numbers_get_no_offsets():
    votes, truth = design("teams_numeric")
    ours = labelled(votes, "numeric")
    assert rmse(ours, truth) < 1.01 * rmse(labelled(votes, "numeric", "mean"), truth)
    assert holds(ours, truth).mean() > 0.9
    people = audit(votes, scheme="numeric").annotators
    assert people["model_offset"].abs().max() < 0.5 and people["scale"].between(0.8, 1.2).all()
    assert (people["flag"] == "").all()


def test_teams_that_share_no_ratings_keep_their_batches():
    votes, truth = design("teams_ordinal")
    ours, plain = (labelled(votes, "ordinal", name)["label"] for name in (None, "median"))
    assert (ours == truth).mean() >= (plain == truth).mean() > 0.87
    found = audit(votes, scheme="ordinal")
    assert found.items["label"].astype(float).tolist() == ours.tolist() and (found.annotators["flag"] == "").all()


def test_a_class_that_only_one_team_saw_stays():
    votes, truth = design("teams_multilabel")
    ours, plain = (labelled(votes, "multilabel", name)["label"].map("|".join) for name in (None, "majority"))
    assert (ours == truth).mean() >= (plain == truth).mean() > 0.96
    is_legal = truth.str.contains("legal")
    assert ours[is_legal].str.contains("legal").sum() >= 92 and ours[~is_legal].str.contains("legal").sum() <= 1


def test_a_model_learns_a_class_that_only_one_team_saw():
    votes, truth = design("teams_multilabel")
    features = truth.str.get_dummies().add_prefix("has_")
    items = (features + np.random.default_rng(0).normal(0, 0.2, features.shape)).reset_index()
    predicted = fit(votes, items, scheme="multilabel").predict_proba(items)
    assert evaluate(predicted, DESIGNS / "teams_multilabel_truth.csv")["f1_legal"] > 0.95


def test_one_shared_item_supports_less_of_an_offset_than_many():
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(0, 5, (400, 1)) + np.array([-1, -1, -1, 1, 1, 1]))
    item, who = np.indices(values.shape).reshape(2, -1)
    votes = pd.DataFrame({"item": item, "annotator": who, "label": values.ravel()})

    def offset(shared):
        people = audit(votes[(item < shared) | (item % 2 == who // 3)], scheme="numeric").annotators
        return people["model_offset"][3:].mean()

    assert abs(offset(0)) < 0.05 and abs(offset(1)) < 0.3 and offset(100) == pytest.approx(1, abs=0.15)


def test_the_intervals_follow_noise_that_grows_with_the_value():
    votes, truth = design("growing_noise")
    ours = labelled(votes, "numeric")
    assert holds(ours, truth)[truth >= truth.quantile(0.9)].mean() >= 0.85
    assert 0.92 < holds(ours, truth)[truth < truth.median()].mean() < 0.99
    assert rmse(ours, truth) < 1.01 * rmse(labelled(votes, "numeric", "mean"), truth)


@pytest.mark.parametrize("scheme", ["ordinal", "numeric"])
def test_a_label_lies_within_its_votes(scheme):
    votes = simulated(scheme, Panel(30, 2, 400, careless=0.2, bias=2))[0]
    given = votes.groupby("item")["label"]
    assert labelled(votes, scheme)["label"].between(given.min(), given.max()).all()


def test_a_lone_number_is_corrected_by_an_offset_that_shared_items_show():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 5, 200)
    item, who = np.indices((200, 3)).reshape(2, -1)
    votes = pd.DataFrame({"item": item, "annotator": who, "label": rng.normal(truth[item] + 2 * (who - 1), 0.3)})
    labels = labelled(votes[(item < 100) | (who == 2)], "numeric")["label"]
    assert abs((labels - truth)[100:].mean()) < 0.2


def test_unanimous_ticks_stand():
    votes = simulated("multilabel", Panel(30, 2, 400, careless=0.3, bias=2))[0]
    shares = votes["label"].str.get_dummies()[list("abcde")].groupby(votes["item"]).mean().to_numpy()
    soft = labelled(votes, "multilabel").filter(like="p_").to_numpy()
    assert soft[shares == 1].min() > 0.5 > soft[shares == 0].max()


def test_a_sentence_that_all_tag_alike_stands():
    votes = simulated("spans", Panel(10, 2, 150, careless=0.3))[0]
    tags = votes.groupby(["sentence", "position"])["tag"]
    alike = (tags.nunique() == 1).groupby("sentence").transform("all").to_numpy()
    labels = soft_labels(votes, scheme="spans")["label"].to_numpy()
    assert (labels[alike] == tags.first().to_numpy()[alike]).all() and (labels[alike] != "O").any()


@pytest.mark.parametrize("scheme", ["ordinal", "multilabel"])
def test_a_lone_vote_stands_but_is_not_certain(scheme):
    votes = simulated(scheme, Panel(5, 1, 200))[0]
    ours, plain = (labelled(votes, scheme, name) for name in (None, "majority"))
    assert ours["label"].tolist() == plain["label"].tolist()
    assert ours.filter(like="p_").max(axis=1).max() < 0.999


@pytest.mark.parametrize("scheme", ["ordinal", "numeric"])
def test_controls_from_the_top_of_the_scale_are_not_taken_for_an_offset(scheme):
    """The crowd lies a whole step below them, but only because it shuns the ends of the scale."""
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=300)
    item, who = np.indices((300, 3)).reshape(2, -1)
    votes = pd.DataFrame({"item": item, "annotator": who, "label": rng.normal(1 + truth[item] / 2, 0.5).round()})
    gold = dict.fromkeys(np.flatnonzero(truth == 4)[:20], 4)
    without, with_gold = (labelled(votes, scheme, gold=one)["label"] for one in (None, gold))
    assert abs((with_gold - without).drop(list(gold)).mean()) < 0.25


def test_two_annotators_keep_the_spans_that_one_of_them_missed():
    votes, truth = simulated("spans", Panel(2, 2, 200))
    ours, plain = (evaluate(soft_labels(votes, name, scheme="spans"), truth)["f1"] for name in (None, "majority"))
    assert ours > plain - 0.01


def test_the_order_of_the_sentences_changes_nothing():
    votes = simulated("spans", Panel(4, 3, 80))[0]
    votes["token"] = votes["token"].mask(
        (votes["tag"] != "O").groupby([votes["sentence"], votes["position"]]).transform("all"), "Name"
    )
    number = np.random.default_rng(0).permutation(80)
    moved = votes.assign(sentence=number[votes["sentence"]]).sort_values(["sentence", "annotator", "position"])
    first, second = (soft_labels(one, scheme="spans").filter(like="p_").to_numpy() for one in (votes, moved))
    assert np.array_equal(first, second.reshape(80, -1)[number].reshape(first.shape))


@pytest.mark.parametrize("scheme", benchmark.PUBLIC)
def test_no_default_loses_to_its_baseline_on_a_public_set(data, scheme, monkeypatch):
    monkeypatch.setenv("SOFTCROWD_DATA", str(data))
    least = {
        ("web", "% right"): 85,
        ("football", "micro F1"): 88,
        ("ner_mturk", "exact F1"): 75,
        ("oei", "exact F1"): 62,
    }
    table = pd.DataFrame(benchmark.rows(schemes=[scheme]))
    assert table["set"].nunique() == len(benchmark.PUBLIC[scheme])
    for row in table.itertuples():
        assert row.loss <= (3 if row.score in benchmark.ERRORS else 1), row
        assert row.default >= least.get((row.set, row.score), 0), row
