"""`fit`, `predict` and `evaluate` for scales, ticks and spans, on simulated data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from miniature import described
from sklearn.linear_model import RidgeCV
from support import FILLER, WORDS

import softcrowd
from softcrowd import InputError
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
TRAINERS = {"frozen": {}, "finetune": {"epochs": 20, "learning_rate": 0.001}}
EACH_TRAINER = ["frozen", pytest.param("finetune", marks=pytest.mark.slow)]
STEPS = ["low", "middle", "high"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def thrice(items):
    return items.merge(pd.DataFrame({"annotator": list("abc")}), how="cross")


def ticked_texts(count=120):
    rng = np.random.default_rng(0)
    labels = [[name for name in WORDS if rng.random() < 0.5] for _ in range(count)]
    texts = [" ".join([*rng.choice(FILLER, 3), *(WORDS[name][0] for name in label)]) for label in labels]
    return pd.DataFrame({"item": range(count), "text": texts, "label": labels})


def tagged_words(sentences=60):
    """The words "purr meow" are a span of two tokens, and "bark" one of another type."""
    rng, rows = np.random.default_rng(0), []
    for sentence in range(sentences):
        words = [[(word, "O")] for word in rng.choice(FILLER, 4)] + [[("purr", "B-cat"), ("meow", "I-cat")]]
        words += [[("bark", "B-dog")]]
        in_order = [word for place in rng.permutation(6) for word in words[place]]
        rows += [(f"s{sentence}", position, *word) for position, word in enumerate(in_order)]
    return pd.DataFrame(rows, columns=["sentence", "position", "token", "tag"])


def test_a_scale_in_words_keeps_its_order_and_gets_its_own_scores():
    heat = np.linspace(0, 3, 90, endpoint=False)
    items = pd.DataFrame({"item": range(90), "heat": heat})
    truth = np.array(STEPS)[heat.astype(int)]
    votes = thrice(items[["item"]].assign(label=truth))
    softcrowd.fit(votes, items, scheme="ordinal", classes=STEPS).save("model")
    stored = json.loads(Path("model/softcrowd.json").read_text())
    del stored["scores"][0]["by_class"]  # earlier releases did not write it
    Path("model/softcrowd.json").write_text(json.dumps(stored))
    model = softcrowd.load("model")
    assert model.classes == STEPS and "graded" in repr(model)
    assert model.scores.loc[("votes", "model"), "mae"] < 0.1 < model.scores.loc[("votes", "class_shares"), "mae"]

    items.to_csv("items.csv", index=False)
    assert main(["predict", "model", "items.csv", "--out", "out.csv"]) == 0
    out = pd.read_csv("out.csv")
    assert list(out) == ["item", "label", "confidence", "tie", "p_low", "p_middle", "p_high", "mean"]
    assert out["mean"].iloc[[0, 45, -1]].tolist() == pytest.approx([1, 2, 3], abs=0.1)
    in_python, from_file = (softcrowd.evaluate(one, list(truth)) for one in (model.predict_proba(items), "out.csv"))
    assert in_python["rps"] == pytest.approx(from_file["rps"]) and in_python["mae"] < 0.1


@pytest.mark.parametrize("trainer", EACH_TRAINER)
def test_ticks_get_a_probability_each(trainer, models):
    items = ticked_texts()
    options = {"model": models["text"], "trainer": trainer, "settings": TRAINERS[trainer]}
    softcrowd.fit(thrice(items), scheme="multilabel", **options).save("model")
    model, new = softcrowd.load("model"), ["the old and", "a very the purr bark", "the a old bark"]
    assert model.predict(new).tolist() == [[], ["cat", "dog"], ["dog"]]
    assert model.predict_proba(new).sum(axis=1).round().tolist() == [0, 2, 1]
    assert described(model)["scores"][0]["by_class"]["dog"]["f1"] > 0.9 and "'dog'" in repr(model)
    if trainer == "finetune":
        assert json.loads(Path("model/config.json").read_text())["problem_type"] == "multi_label_classification"

    items[["item", "text"]].to_csv("items.csv", index=False)
    for name in ("out.csv", "out.parquet", "out.jsonl"):
        assert main(["predict", "model", "items.csv", "--out", name]) == 0
        assert softcrowd.evaluate(name, items.set_index("item")["label"])["f1"] > 0.9
    assert set(pd.read_csv("out.csv")["label"].fillna("")) == {"", "cat", "dog", "cat|dog"}
    assert main(["predict", "model", "items.csv", "--spans", "spans.csv"]) == 1


def test_gold_ticks_need_no_votes_and_may_cover_one_class():
    features = np.random.default_rng(0).normal(size=(100, 2))
    labels = [[name for name, value in zip("xy", row, strict=True) if value > 0] for row in features]
    votes = thrice(pd.DataFrame({"item": range(60), "label": labels[:60]}))
    rows = [(n, name, int(name in labels[n])) for n in range(60, 100) for name in ("xy" if n < 90 else "x")]
    model = softcrowd.fit(votes, features, gold=pd.DataFrame(rows, columns=["item", "class", "gold"]))
    assert model.scores["items"].xs("model", level="of").to_dict() == {"gold": 30, "votes": 60}
    assert model.predict([[2, -2], [-2, -2]]).tolist() == [["x"], []]


@pytest.mark.parametrize("trainer", EACH_TRAINER)
def test_spans_from_tokens_to_whole_texts(trainer, models):
    words = tagged_words()
    votes = thrice(words)
    votes.loc[votes["token"] == "old", "tag"] = None
    options = {"model": models["text"], "trainer": trainer, "settings": TRAINERS[trainer]}
    softcrowd.fit(votes, scheme="spans", **options).save("model")
    model = softcrowd.load("model")
    assert described(model)["items"] == (words["token"] != "old").sum()
    assert model.scores.loc[("votes", "model"), "f1"] > 0.9
    assert model.predict([["a", "purr", "meow"], ["bark"]]).tolist() == ["O", "B-cat", "I-cat", "B-dog"]
    assert not model.predict(["meow meow"]).iloc[0].startswith("I-")

    texts = pd.DataFrame({"id": ["x", "x", "y"], "text": ["  the purr   meow a", "bark the", ""]})
    texts.to_json("texts.jsonl", orient="records", lines=True)
    assert main(["predict", "model", "texts.jsonl", "--out", "out.conll", "--spans", "spans.csv"]) == 0
    expected = [["x", 6, 17, "purr   meow", "cat"], ["x", 0, 4, "bark", "dog"]]
    assert pd.read_csv("spans.csv").iloc[:, :5].to_numpy().tolist() == expected
    assert model.predict_spans(texts).iloc[:, :5].to_numpy().tolist() == expected
    assert Path("out.conll").read_text().endswith("a\tO\n\nbark\tB-dog\nthe\tO\n\n")

    known = words[words["token"] != "old"].assign(position=lambda table: table.groupby("sentence").cumcount())
    known.drop(columns="tag").to_csv("words.csv", index=False)
    assert main(["predict", "model", "words.csv", "--out", "out.csv"]) == 0
    assert softcrowd.evaluate("out.csv", known)["f1"] > 0.9
    assert softcrowd.evaluate(model.predict_proba("words.csv"), known["tag"].tolist())["f1"] > 0.9


@pytest.mark.parametrize(("noise", "width"), [(0.05, 5), (3.0, 40)])
def test_numeric_votes_train_a_model_as_good_as_ridge_regression(noise, width, tmp_path):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1200, width))
    truth = 5000 + 100 * (features @ rng.normal(size=width) + noise * rng.normal(size=1200))
    votes = thrice(pd.DataFrame({"item": range(400), "label": truth[:400].round(1)}))
    softcrowd.fit(votes, features[:400], scheme="numeric").save(tmp_path / "model")
    model = softcrowd.load(tmp_path / "model")
    ours, theirs = (
        np.sqrt(np.square(one.predict(features[400:]) - truth[400:]).mean())
        for one in (model, RidgeCV().fit(features[:400], truth[:400]))
    )
    assert ours < 1.03 * theirs
    assert model.predict_proba(features[:1])["sd"].item() == pytest.approx(ours, rel=0.15)
    assert "the mean" in repr(model)


def test_scores_of_a_scale_by_hand():
    probs = pd.DataFrame([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]], columns=STEPS)
    scores = softcrowd.evaluate(probs, ["high", "high"], scheme="ordinal")
    assert scores[["mae", "rps"]].tolist() == pytest.approx([1, (0.5**2 + 0.75**2 + 0.1**2 + 0.2**2) / 4])
    with pytest.raises(InputError, match="not on the scale"):
        softcrowd.evaluate(probs, ["high", "lowest"], scheme="ordinal")


def test_scores_of_ticks_by_hand():
    probs = pd.DataFrame({"u": [0.9, 0.8, 0.1], "v": [0.6, 0.4, 0.3]})
    for gold in ([["u", "v"], [], []], np.array([[1, 1], [0, 0], [0, 0]]), {0: "u|v", 1: "", 2: ""}):
        scores = softcrowd.evaluate(probs, gold, scheme="multilabel")
        assert scores[["f1", "f1_u", "f1_v"]].tolist() == pytest.approx([5 / 6, 2 / 3, 1])
        assert scores["nll"] == pytest.approx(-np.log([0.9, 0.2, 0.9, 0.6, 0.6, 0.7]).mean())
    only_u = pd.DataFrame({"item": [0, 2], "class": "u", "gold": [1, 0]})
    assert softcrowd.evaluate(probs, only_u, scheme="multilabel")["nll"] == pytest.approx(-np.log(0.9))
    with pytest.raises(InputError, match="multilabel"):
        softcrowd.evaluate(probs, ["u", "u", "v"])


def test_span_f1_counts_whole_spans():
    words = tagged_words(1)
    table = softcrowd.soft_labels(thrice(words), "standard", scheme="spans")
    scores = softcrowd.evaluate(table, words.replace({"tag": {"I-cat": "O"}}))
    assert scores[["f1", "accuracy"]].tolist() == pytest.approx([0.5, 6 / 7])
