"""`export`: the graph gives `predict`'s probabilities, when served by the manual's own lines."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import transformers
from PIL import Image
from support import FILLER, WORDS, code_blocks, toy_task

import softcrowd
from softcrowd import InputError
from softcrowd.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")]
TEXTS = ["Purr  meow", "bark [SEP] woof </s> ünknown", "", "the old whisker " * 20]
SHAPE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def serving(what):
    """The manual's lines, without those that set an example's inputs."""
    (block,) = (block for block in code_blocks("models.md", "python") if f"\n{what} = [" in block)
    return "\n".join(line for line in block.splitlines() if not line.startswith(f"{what} = ["))


def served(model, what, items):
    model.export("served")
    names = {what: items}
    exec(serving(what), names)
    return names["probabilities"]


def fitted(kind, **options):
    task = toy_task(kind)
    return softcrowd.fit(task.votes, task.items.drop(columns="gold"), **options)


@pytest.fixture
def like_roberta(tmp_path):
    """It has no token types, and two separators between a pair."""
    letters = sorted({*"".join([*FILLER, *WORDS["cat"], *WORDS["dog"]]), "Ġ"})
    vocabulary = {token: number for number, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>", *letters])}
    transformers.RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained("roberta")
    transformers.RobertaModel(transformers.RobertaConfig(vocab_size=40, **SHAPE)).save_pretrained("roberta")
    return "roberta"


@pytest.mark.parametrize(
    ("kind", "network", "trainer"),
    [
        ("text", "bert", "frozen"),
        ("text", "ngrams", "frozen"),
        ("pair", "both", "frozen"),
        ("pair", "roberta", "frozen"),
        ("pair", "bert", "finetune"),
    ],
)
def test_texts_and_pairs(kind, network, trainer, models, like_roberta, monkeypatch):
    monkeypatch.setattr("softcrowd.training.language.ENGLISH_TEXTS", str(models["text"]))
    monkeypatch.setattr("softcrowd.training.resampling.against_labels", lambda _: None)  # unjudged, it keeps both
    monkeypatch.setattr("softcrowd.training.content.EMBEDDERS", [str(models["text"])])
    named = {"bert": models["text"], "both": None}.get(network, network)
    settings = {"max_length": 24} | ({"epochs": 8, "learning_rate": 0.003} if trainer == "finetune" else {})
    model = fitted(kind, model=named, trainer=trainer, settings=settings)
    texts = TEXTS if kind == "text" else list(zip([TEXTS[0], "purr [SEP] a", *TEXTS[2:]], TEXTS[::-1], strict=True))
    model.save("model")
    expected = softcrowd.load("model").predict_proba(texts).to_numpy()
    assert np.ptp(expected[:, 0]) > 0.01
    assert served(model, "texts", texts) == pytest.approx(expected, abs=1e-5)
    alone = {"texts": texts[2:3]}
    exec(serving("texts"), alone)
    assert alone["probabilities"] == pytest.approx(expected[2:3], abs=1e-5)


@pytest.mark.parametrize("trainer", ["frozen", "finetune"])
def test_images(trainer, models):
    model = fitted(
        "image", model=models["image"], trainer=trainer, settings={"epochs": 1} if trainer != "frozen" else {}
    )
    paths = ["small.png", "wide.png", "large.png"]
    for path, shape in zip(paths, [(9, 9, 3), (12, 50, 3), (70, 70, 3)], strict=True):
        Image.fromarray(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)).save(path)
    assert served(model, "paths", paths) == pytest.approx(model.predict_proba(paths).to_numpy(), abs=1e-5)


@pytest.mark.parametrize("scheme", ["multilabel", "numeric"])
def test_numeric_features_from_the_shell_and_without_torch(scheme):
    items = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["z", "a", "m"])
    labels = items["z"].round(2) if scheme == "numeric" else np.where(items["z"] > 0, "up|both", "both")
    model = softcrowd.fit(items=items, labels=pd.Series(labels), scheme=scheme)
    model.save("model")
    assert main(["export", "model", "--out", "served"]) == 0
    code = f"import sys; sys.modules['torch'] = None; rows = {items[:5].to_numpy().tolist()}\n{serving('rows')}\n"
    printed = subprocess.check_output([sys.executable, "-c", code + "print(probabilities.tolist())"], text=True)
    assert np.array(json.loads(printed)) == pytest.approx(model.predict_proba(items[:5]).to_numpy(), abs=1e-5)


def test_what_cannot_be_exported_says_why(models, monkeypatch):
    with pytest.raises(InputError, match="tags words"):
        fitted("tokens", model="ngrams").export("served")
    model = fitted("features")
    model.save("model")
    with pytest.raises(InputError, match="is no exported model"):
        model.export("model")
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(InputError, match=r"softcrowd\[export\]"):
        model.export("served")
