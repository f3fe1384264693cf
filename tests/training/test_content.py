"""The items' content at the commands, and the cache of its features. The tasks are simulated."""

import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from miniature import described
from support import frame, toy_task

import softcrowd
from softcrowd.cli import main
from softcrowd.training.encoders import Encoder

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """How many items each call encoded. The cache starts empty."""
    monkeypatch.setenv("SOFTCROWD_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    counts, encode = [], Encoder.encode

    def counted(self, inputs, *more):
        counts.append(len(inputs))
        return encode(self, inputs, *more)

    monkeypatch.setattr(Encoder, "encode", counted)
    return counts


def files(kind):
    """A quarter of the items have no votes. The items' file also has their true classes."""
    task = toy_task(kind, 96)
    task.votes.to_csv("votes.csv", index=False)
    task.items.drop(columns="split").to_parquet("items.parquet")
    return task


@pytest.mark.parametrize("kind", ["text", "pair", "tokens", "image", "features"])
def test_labels_reads_every_kind_of_item(kind, models, encoded, capsys):
    task = files(kind)
    model = ["--model", str(models[kind])] if kind in models else []
    assert main(["labels", "votes.csv", "--items", "items.parquet", "--method", "joint", *model]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table["item"].tolist() == list(range(96))
    assert table["from_model"].tolist() == (table["votes"] == 0).tolist() == [False] * 72 + [True] * 24
    assert not table["control"].any()
    assert (table["label"] == task.items["gold"]).mean() > 0.85
    assert set(task.kind.readable) <= set(table)


def test_commands_share_features_until_the_model_or_an_item_changes(models, encoded, tmp_path):
    task, model = files("text"), shutil.copytree(models["text"], tmp_path / "model")
    given = ["votes.csv", "--items", "items.parquet", "--model", str(model)]
    assert main(["labels", *given, "--method", "crowdlab", "--out", "labels.csv"]) == 0
    assert main(["fit", *given, "--method", "joint", "--no-gold", "--out", "fitted"]) == 0
    assert encoded == [96]
    assert described(softcrowd.load("fitted"))["method"] == "joint"

    items, votes = task.items[["item", "text"]].copy(), task.votes[task.votes["item"] < 5]
    items.loc[3, "text"] = "a very very very old woof"
    softcrowd.soft_labels(votes, "crowdlab", items=items, model=model)
    os.utime(model / "model.safetensors", (0, 0))
    softcrowd.soft_labels(votes, "crowdlab", items=items, model=model)
    assert encoded == [96, 1, 96]


def test_the_export_can_carry_the_content(models, encoded):
    task = toy_task("text", 40)
    export = task.votes.assign(text=task.items["text"][task.votes["item"]].to_numpy())
    assert softcrowd.audit(export, content=True, model=models["text"]).method == "joint"
    assert encoded == [30]


@pytest.mark.parametrize("kind", ["text", "pair", "tokens", "image"])
def test_a_model_does_not_depend_on_what_the_cache_held(kind, models, encoded, monkeypatch):
    task = toy_task(kind, 48)

    def fitted(start, stop):
        votes = task.votes[task.votes["item"].between(start, stop - 1)]
        return softcrowd.fit(votes, task.items[start:stop], method="standard", model=models[kind], precision="float32")

    *_, cached = (fitted(*part) for part in ((9, 27), (0, 36), (0, 36)))
    assert len(encoded) == 2
    assert encoded[0] == 18 >= encoded[1]
    monkeypatch.setenv("SOFTCROWD_CACHE", "off")
    pd.testing.assert_frame_equal(cached.predict_proba(task.items), fitted(0, 36).predict_proba(task.items), atol=1e-3)


def test_the_cache_keeps_what_a_stopped_command_encoded_and_may_be_unwritable(models, tmp_path, monkeypatch):
    texts, seen, stops = [f"text {n}" for n in range(2100)], [], iter([False, True])
    votes = frame(*((n, who, "ab"[n % 2]) for n in range(2100) for who in "xy"))

    def encode(self, inputs, *_):
        if next(stops, False):
            raise KeyboardInterrupt
        seen.extend(inputs["text"])
        return np.array([[int(text[-1]) % 2, len(text)] for text in inputs["text"]], np.float32)

    def fitted(cache, count=2100):
        monkeypatch.setenv("SOFTCROWD_CACHE", str(cache))
        return softcrowd.fit(votes[votes["item"] < count], texts[:count], method="standard", model=models["text"])

    monkeypatch.setattr(Encoder, "encode", encode)
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path)
    damaged = next(tmp_path.rglob("*.parquet")).with_name("damaged.parquet")
    damaged.write_text("nothing")
    assert fitted(tmp_path).scores.loc[("votes", "model"), "accuracy"] == 1
    assert seen == texts
    with pytest.warns(softcrowd.SoftcrowdWarning, match="SOFTCROWD_CACHE"):
        assert fitted(damaged / "below", 40).scores.loc[("votes", "model"), "items"] == 40


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ([], "--items"),
        (["--items", "few.csv"], "that few.csv lacks"),
        (["--items", "items.parquet", "--model", "any"], "Leave out --model"),
        (["--items", "items.parquet", "--out", "items.parquet"], "overwritten"),
        (["--items", "items.parquet", "--scheme", "multilabel"], "cannot take votes of the scheme"),
    ],
)
def test_errors(words, problem, encoded, capsys):
    files("features")
    pd.DataFrame({"item": [0, 1], "size": [0.5, 2]}).to_csv("few.csv", index=False)
    assert main(["labels", "votes.csv", "--method", "joint", *words]) == 1
    assert problem in capsys.readouterr().err


@pytest.mark.slow
def test_numeric_features_need_no_torch(encoded):
    files("features")
    code = "import softcrowd, sys; softcrowd.soft_labels('votes.csv', 'joint', items='items.parquet'); "
    subprocess.run([sys.executable, "-W", "ignore", "-c", code + "assert 'torch' not in sys.modules"], check=True)
