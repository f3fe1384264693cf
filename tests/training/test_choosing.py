"""`fit` chooses its features and its encoder, on simulated texts."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import simulate, toy_task

import softcrowd
from softcrowd import InputError, SoftcrowdWarning
from softcrowd.items import TEXT, TOKENS, Content
from softcrowd.training import language
from softcrowd.training.held_out import with_head
from softcrowd.training.ngrams import Summary, Vocabulary

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


@pytest.fixture
def tiny_defaults(models, monkeypatch):
    for name in ("ENGLISH_TEXTS", "MULTILINGUAL"):
        monkeypatch.setattr(language, name, str(models["text"]))


def greek(count, classes=2, seed=0):
    """Texts of made-up words, which the tiny model cannot read. Each class favours some."""
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("αβγδεζηθικλμξπ"), rng.integers(3, 8))) for _ in range(400)]
    favoured, (votes, truth) = rng.dirichlet(np.full(400, 0.4), classes), simulate(count, 5, 3, classes, 0.9, seed)
    return pd.Series([" ".join(rng.choice(words, rng.integers(5, 8), p=favoured[one])) for one in truth]), votes, truth


def test_n_grams_win_where_the_encoder_cannot_read(tiny_defaults, models, tmp_path):
    texts, votes, truth = greek(600)
    votes = votes[votes["item"] < 400]
    model = softcrowd.fit(votes, texts[:400])
    losses = model.description.compared
    assert min(losses["n-grams"], losses["both"]) < losses["tiny-text"] - 0.1
    assert "kept" in repr(model)
    model.save(tmp_path / "model")
    assert (softcrowd.load(tmp_path / "model").predict(texts[400:]) == truth[400:]).mean() > 0.8
    named = softcrowd.fit(votes, texts[:400], model=models["text"])
    assert not named.description.ngrams
    assert (named.predict(texts[400:]) == truth[400:]).mean() < 0.65


@pytest.mark.parametrize("classes", [2, pytest.param(12, marks=pytest.mark.slow)])
def test_n_grams_match_scikit_learn_at_its_best_penalty(classes):
    texts, _, truth = greek(1500, classes)
    model = softcrowd.fit(items=texts[:600], labels=pd.Series(truth[:600]), model="ngrams")
    rows = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)).fit(texts[:600]).transform(texts)
    peers = (LogisticRegression(C=strength).fit(rows[:600], truth[:600]) for strength in (3, 10, 30, 100))
    theirs = min(log_loss(truth[600:], peer.predict_proba(rows[600:])) for peer in peers)
    assert log_loss(truth[600:], model.predict_proba(texts[600:])) < 1.05 * theirs


def test_n_grams_stay_within_words_and_ignore_case_and_spacing():
    inputs = pd.DataFrame({"text": ["ab cd", " CD\n\tAb", "abcd", ""]})
    rows = Vocabulary.of(TEXT, inputs).features(TEXT, inputs).toarray()
    assert rows[0] == pytest.approx(rows[1])
    # The space; then for each word 2 letters, 3 pairs, 2 triples and 1 of four.
    assert (rows > 0).sum(axis=1).tolist() == [17, 17, 19, 2]


def test_a_head_on_the_summary_is_one_on_the_n_grams():
    inputs = greek(50)[0].to_frame("text")
    summary = Summary.of(TEXT, inputs[:30])
    dense = summary.features(TEXT, inputs)
    head = np.random.default_rng(0).normal(size=(2, dense.shape[1] + 1))
    same = summary.on_ngrams(head)
    ours = summary.vocabulary.features(TEXT, inputs) @ same[:, :-1].T + same[:, -1]
    assert ours == pytest.approx(dense @ head[:, :-1].T + head[:, -1], abs=0.02)


@pytest.mark.parametrize("kind", ["pair", "tokens"])
def test_n_grams_read_pairs_and_words(kind):
    task = toy_task(kind, 160)
    model = softcrowd.fit(task.votes, task.items.drop(columns="gold"), model="ngrams")
    assert (model.predict(task.items[120:]).to_numpy() == task.items["gold"][120:]).mean() > 0.9


def test_joint_takes_n_grams():
    texts, votes, truth = greek(260)
    one_each = votes[votes["item"] < 200].groupby("item").head(1)
    labels = softcrowd.soft_labels(one_each, "joint", items=texts, model="ngrams").idxmax(axis=1)
    assert (labels.iloc[200:].to_numpy() == truth[200:]).mean() > 0.7


@pytest.mark.parametrize(
    ("kind", "options", "message"), [("image", {}, "reads only texts"), ("text", {"trainer": "finetune"}, "no weights")]
)
def test_where_n_grams_do_not_apply(kind, options, message):
    task = toy_task(kind)
    with pytest.raises(InputError, match=message):
        softcrowd.fit(task.votes, task.items, model="ngrams", **options)


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("The old whisker, and a very old cat! @kaimana_qx https://t.co/xqzvbnmwrt 12345", True),
        ("Der alte Kater und a very müde Katze schnurren", False),
        ("قطة عجوز the", False),
        ("老猫在叫", False),
    ],
)
def test_the_encoder_suits_the_language(text, is_english, models, monkeypatch):
    monkeypatch.setattr(language, "ENGLISH_TEXTS", str(models["text"]))
    chosen = language.default_model(TEXT, pd.DataFrame({"text": [text]}))
    assert chosen == (str(models["text"]) if is_english else language.MULTILINGUAL)
    words = pd.DataFrame({"word": text.split(), "sentence": 0})
    assert ("roberta" in language.default_model(TOKENS, words)) == is_english


def test_long_texts_are_counted(models):
    task = toy_task("text")
    items = task.items.drop(columns="gold").assign(text=task.items["text"].mask(task.items.index < 3, "purr " * 19))
    with pytest.warns(SoftcrowdWarning, match="3 of 72 texts are too long"):
        model = softcrowd.fit(task.votes, items, model=models["text"], settings={"max_length": 20})
    with pytest.warns(SoftcrowdWarning, match="1 of 2 texts are too long"):
        model.predict(["purr " * 18, "purr " * 19])


def opinions(items=900, votes=3):
    """Each item has its own chances of three answers, which its features tell."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(items, 8))
    odds = np.exp(features[:, :3] + np.array([1, 0, -1]))
    chances = odds / odds.sum(axis=1, keepdims=True)
    labels = (chances.cumsum(axis=1)[:, None] > rng.random((items, votes, 1))).argmax(axis=2).ravel()
    table = {"item": np.arange(items).repeat(votes), "annotator": np.tile(range(votes), items), "label": labels}
    return pd.DataFrame(table), features, chances


@pytest.mark.parametrize("scheme", ["single", "ordinal", "multilabel"])
def test_a_model_of_opinions_gives_the_chance_of_each_vote(scheme, tmp_path):
    votes, features, chances = opinions()
    votes = votes[votes["item"] < 600]
    model, sharp = (softcrowd.fit(votes, features[:600], scheme=scheme, target=one) for one in ("opinions", "truth"))
    ours, theirs = (np.abs(one.predict_proba(features[600:]) - chances[600:]).mean(axis=None) for one in (model, sharp))
    assert ours < 0.04 < 0.05 < theirs
    scores = model.scores["cross_entropy"]
    assert scores["votes", "model"] < scores["votes", "class_shares"] - 0.05
    model.save(tmp_path)
    assert json.loads((tmp_path / "softcrowd.json").read_text())["target"] == "opinions"
    assert "the chance that another annotator" in " ".join(repr(softcrowd.load(tmp_path)).split())


def test_the_prior_of_opinions_is_held_out():
    votes, features, chances = opinions()
    question = replace(softcrowd.read_votes(votes[votes["item"] < 600]), target="opinions")

    def prior(features):
        content = Content(pd.Index(map(str, range(900)), dtype="str"), features, np.arange(900))
        return with_head(replace(question, content=content), 0).probs.to_numpy()

    assert np.abs(prior(features) - chances).mean() < 0.03
    assert prior(np.random.default_rng(1).normal(size=(900, 300))).std(axis=0).max() < 0.03
