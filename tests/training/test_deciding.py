"""Precision and recall, thresholds, easy gold, and labels that the user gives. The data is simulated."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import precision_recall_fscore_support
from support import simulate, toy_task

import softcrowd
from softcrowd import InputError, SoftcrowdWarning
from softcrowd.cli import main
from softcrowd.evaluation.by_class import by_class

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
KNOWN = 1500


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def problem(seed=0, items=8000):
    """Features, each item's chances of the classes a, b and c, and its class."""
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(items, 5))).add_prefix("f").rename_axis("item")
    chances = special.softmax(2.5 * features.to_numpy()[:, :3], axis=1)
    drawn = (chances.cumsum(axis=1) > rng.random((items, 1))).argmax(axis=1)
    return features, pd.DataFrame(chances, columns=list("abc")), pd.Series(np.array(list("abc"))[drawn])


@pytest.mark.parametrize("shape", [(60,), (60, 4)])
def test_precision_and_recall_match_scikit_learn(shape):
    rng = np.random.default_rng(0)
    labels, gold, weights = *rng.integers(4 if len(shape) == 1 else 2, size=(2, *shape)), rng.integers(3, size=(2, 60))
    theirs = precision_recall_fscore_support(gold, labels, sample_weight=weights[1])
    assert np.array(by_class(labels, gold, 4, weights))[:, 1] == pytest.approx(np.array(theirs))


def test_a_model_reports_them_for_the_held_out_predictions_that_it_keeps():
    features, _, truth = problem(items=300)
    softcrowd.fit(items=features, labels=truth).save("model")
    kept, model = pd.read_parquet("model/held_out.parquet"), softcrowd.load("model")
    precision, recall, *_ = precision_recall_fscore_support(truth[kept["item"].astype(int)], kept["label"])
    assert f"{100 * precision[1]:.2f} {100 * recall[1]:.2f}" in " ".join(repr(model).split())
    assert kept["right"].mean() == pytest.approx(model.scores.loc[("labels", "model"), "accuracy"])


def test_a_folder_holds_no_text_even_where_the_ids_are_the_texts(tmp_path):
    task = toy_task("text")
    votes = task.votes.assign(text=task.votes["item"].map(task.items["text"] + " and the very")).drop(columns="item")
    softcrowd.fit(votes, model="ngrams").save("model")
    assert not pd.read_parquet("model/held_out.parquet").map(str).stack().str.contains("very").any()
    assert not any(b"very" in path.read_bytes().replace(b"every", b"") for path in (tmp_path / "model").iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_decided_items_reach_the_precision_and_few_are_needlessly_left(seed):
    features, _, truth = problem(seed)
    made = softcrowd.fit(items=features[:KNOWN], labels=truth[:KNOWN]).predict(features[KNOWN:], precision_at=0.85)
    right = (made["label"] == truth[KNOWN:])[made["confidence"].sort_values(ascending=False).index]
    assert right[made["decided"]].mean() >= 0.85
    assert made["decided"].sum() > 0.8 * np.flatnonzero(right.expanding().mean() >= 0.85).max()


def test_the_shell_says_what_is_left_and_when_nothing_can_be_decided(capsys):
    features = pd.DataFrame({"size": np.r_[-2:-1:30j, 1:2:30j]}).rename_axis("item")
    features.to_csv("items.csv")
    softcrowd.fit(items=features, labels=features["size"] > 0).save("model")
    warnings.simplefilter("always")
    most = stats.binomtest(60, 60, alternative="greater").proportion_ci(0.997).low  # 0.908
    for precision, left, words in (("0.9", 0, "with 99.7% confidence"), ("0.91", 60, f"vouch for is {most:.3f}")):
        assert main(["predict", "model", "items.csv", "--precision-at", precision, "--out", "out.csv"]) == 0
        said, undecided = capsys.readouterr().err, (~pd.read_csv("out.csv")["decided"]).sum()
        assert words in said
        assert f"{undecided} of 60 items" in said
        assert undecided == pytest.approx(left, abs=2)
    assert main(["predict", "model", "items.csv", "--precision-at", "95"]) == 1
    assert "between 0 and 1" in capsys.readouterr().err


def test_votes_vouch_for_a_precision_by_their_majority():
    votes, truth = simulate(300, 6, 4, 2, 0.7)
    model = softcrowd.fit(votes, np.random.default_rng(0).normal(2 * truth)[:, None])
    kept, ones = model.held_out, votes.groupby("item")["label"].mean().to_numpy()
    agreeing = np.where(kept["label"] == "1", ones, 1 - ones)
    assert kept["right"].tolist() == np.select([agreeing > 0.5, agreeing == 0.5], [1, 0.5], 0).tolist()


@pytest.mark.parametrize("network", ["encoder", "ngrams"])
def test_an_empty_text_spoils_no_batch_and_is_left_for_people(network, models):
    task = toy_task("text", 200)
    model = softcrowd.fit(task.votes, task.items, model=models["text"] if network == "encoder" else network)
    with pytest.warns(SoftcrowdWarning, match="1 item with an empty text"):
        made = model.predict(["purr meow", "", "bark woof"], precision_at=0.6)
    assert made["decided"].tolist() == [True, False, True]
    assert made["label"][::2].tolist() == ["cat", "dog"]
    assert made["confidence"][1] < 0.8


def test_every_tick_of_a_decided_item_must_be_right():
    features, _, truth = problem()
    ticks = truth + np.where(features["f4"] > 0, "|d", "")
    made = softcrowd.fit(items=features[:KNOWN], labels=ticks[:KNOWN]).predict(features[KNOWN:], precision_at=0.8)
    assert made["decided"].mean() > 0.3
    assert (made["label"].map("|".join) == ticks[KNOWN:])[made["decided"]].mean() >= 0.8


def test_easy_gold_does_not_make_a_model_too_sure():
    """The control items are the clearest, and everyone gets them right."""
    features, chances, truth = problem()
    votes, _ = simulate(KNOWN, 10, 3)
    easy = chances[:KNOWN].max(axis=1).nlargest(600).index
    easy = easy[chances.idxmax(axis=1)[easy] == truth[easy]]
    slips = np.random.default_rng(0).choice(list("abc"), len(votes))
    errs = (np.random.default_rng(1).random(len(votes)) < 0.15) & ~votes["item"].isin(easy)
    votes["label"] = np.where(errs, slips, truth[votes["item"]])
    with pytest.warns(SoftcrowdWarning, match="agree clearly more on the items with gold"):
        model = softcrowd.fit(votes, features[:KNOWN], gold=truth[easy])
    assert softcrowd.evaluate(model.predict_proba(features[KNOWN:]), truth[KNOWN:])["ece"] < 0.03
    assert softcrowd.fit(votes, features[:KNOWN], gold=truth[:150]).description.calibrated_on == "gold"


@pytest.mark.parametrize("prefix", ["", "p_", "prob_"])
def test_a_student_matches_its_teachers_probabilities(prefix):
    features, chances, _ = problem(items=600)
    chances[:400].add_prefix(prefix).rename_axis("item").to_csv("teacher.csv")
    features.to_csv("items.csv")
    assert main(["fit", "--labels", "teacher.csv", "--items", "items.csv", "--out", "model"]) == 0
    assert (softcrowd.load("model").predict_proba(features[400:]) - chances[400:]).abs().mean(axis=None) < 0.01


def test_probabilities_of_a_class_that_is_never_the_likeliest_are_learnt():
    features, chances, _ = problem(items=300)
    model = softcrowd.fit(items=features, labels=pd.DataFrame({"no": 1 - chances["a"] / 3, "yes": chances["a"] / 3}))
    assert model.predict_proba(features)["yes"].corr(chances["a"]) > 0.8


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("scheme", ["single", "ordinal", "multilabel", "numeric"])
def test_what_labels_writes_can_be_learnt(scheme, ending):
    votes, truth = simulate(150, 5, 3, 3, 0.9)
    votes.to_csv("votes.csv", index=False)
    pd.DataFrame(np.random.default_rng(0).normal(np.eye(3)[truth], 0.05)).add_prefix("f").rename_axis("item").to_csv(
        "items.csv"
    )
    assert main(["labels", "votes.csv", "--scheme", scheme, "--out", f"labels.{ending}"]) == 0
    model = softcrowd.fit(items="items.csv", labels=f"labels.{ending}")
    assert model.scheme.name == scheme
    assert np.ravel(model.predict(np.eye(3)).tolist()).astype(float) == pytest.approx([0, 1, 2], abs=0.25)


def test_a_corrected_label_overrules_its_probabilities_and_the_file_may_hold_the_texts():
    table = pd.DataFrame({"text": [f"purr {n}" for n in range(20)] + [f"bark {n}" for n in range(20)]})
    table = table.assign(label=["cat"] * 20 + ["Dog"] * 20, p_cat=0.8, p_dog=0.2)
    table.loc[0, ["p_cat", "p_dog"]] = None
    table.loc[1, "label"] = None
    with pytest.warns(SoftcrowdWarning, match="20 labels in the column 'label' differ"):
        model = softcrowd.fit(labels=table, model="ngrams")
    assert model.description.items == 40
    assert model.predict_proba(["purr 7", "bark 7"])["cat"].tolist() == pytest.approx([0.8, 0], abs=0.07)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("item,a,b\n1,0.5,0.5\n2,0.9,0.3\n", [], "labels.csv, line 3: '0.9', '0.3' are not probabilities"),
        ("item,p_a,p_b\n1,0.5,half\n", [], "line 2: 'p_b' is 'half', not a number"),
        ("item,label,p_a,p_b\n1,c,0.5,0.5\n", [], "has 'c', besides the classes 'a', 'b'"),
        ("item,remark\n1,fine\n", [], "needs a column 'label', or one for each class"),
        ("item,label\n1,a\n1,b\n", [], "repeats an item id"),
        ("item,label\n1,a\n", ["--method", "ds"], "--method is for votes"),
        ("item,label\n1,a\n", ["--annotator", "who"], "--annotator is for votes"),
        ("item,label\n1,a\n", ["votes.csv"], "Give one of the two"),
    ],
)
def test_unfit_labels_are_a_clear_error(content, flags, message, tmp_path, capsys):
    (tmp_path / "labels.csv").write_text(content)
    assert main(["fit", *flags, "--labels", "labels.csv", "--out", "model"]) == 1
    assert message in capsys.readouterr().err


def test_numbers_have_no_threshold():
    features = problem(items=60)[0]
    with pytest.raises(InputError, match="is for classes and ticks"):
        softcrowd.fit(items=features, labels=features["f0"]).predict(features, precision_at=0.9)
