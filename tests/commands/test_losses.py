"""No command loses a user's file, leaks one, or ends in a traceback for want of room."""

import errno
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import BIN, simulate, toy_task

import softcrowd
from softcrowd.cli import main

OWN = "item,text\n0,my own\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    votes, truth = simulate(40, 4, 3, 2)
    votes.assign(label=votes["label"].map({0: "кот", 1: "犬"})).to_csv("votes.csv", index=False)
    pd.DataFrame({"item": range(40), "x": truth + np.linspace(0, 0.5, 40)}).to_csv("features.csv", index=False)
    return tmp_path


def run(line):
    return main(line.split())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", ["items.csv", "class_agreement.csv", "report.html", "audit.json"])
def test_an_audit_replaces_no_file_of_the_users(here, name, capsys):
    (here / name).write_text("class,text\n0,my own\n")
    before = contents(here)
    assert run("audit votes.csv --out .") == 1
    assert f"{name} would be overwritten" in capsys.readouterr().err
    with pytest.raises(softcrowd.InputError, match="would be overwritten"):
        softcrowd.audit("votes.csv").save(".")
    assert contents(here) == before


def test_an_audit_replaces_an_earlier_one_unless_that_was_edited(here):
    (here / "candidates.csv").write_text(OWN)
    assert run("audit votes.csv --out .") == run("audit votes.csv --exclude 0 --out .") == 0
    assert len(pd.read_csv("annotators.csv")) == 3 and (here / "candidates.csv").read_text() == OWN
    assert run("audit votes.csv --candidates 0 --out .") == 1
    pd.read_csv("items.csv").assign(checked="by me").to_csv("items.csv", index=False)
    assert run("audit votes.csv --out .") == 1 and "checked" in pd.read_csv("items.csv")


def test_an_audit_that_was_cut_off_is_replaced(here, monkeypatch):
    assert run("audit votes.csv --out audit") == 0
    with monkeypatch.context() as patched:
        replace = type(here).replace

        def until_the_annotators(path, target):
            if target.name == "annotators.csv":
                raise KeyboardInterrupt
            return replace(path, target)

        patched.setattr(type(here), "replace", until_the_annotators)
        assert run("audit votes.csv --exclude 0 --out audit") == 130
    assert run("audit votes.csv --exclude 1 --out audit") == 0


def test_a_model_replaces_no_file_of_the_users(here):
    assert run("fit votes.csv --items features.csv --out model") == 0
    described = json.loads((here / "model/softcrowd.json").read_text())
    (here / "model/softcrowd.json").write_text(json.dumps(described | {"files": []}))
    before = contents(here / "model")
    assert run("fit votes.csv --items features.csv --out model") == 1 and contents(here / "model") == before


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["text", "image"])
def test_nothing_else_of_a_local_encoders_folder_is_shipped(here, models, kind):
    folder, task = shutil.copytree(models[kind], here / "encoder"), toy_task(kind, 40)
    for name in ("secrets.json", "notes.txt"):
        (folder / name).write_text('"private"')
    inputs = task.items.set_index("item")[kind]
    model = softcrowd.fit(task.votes, inputs, model=folder)
    model.save("model")
    shipped = b"".join(path.read_bytes() for path in (here / "model").rglob("*") if path.is_file())
    assert b"private" not in shipped and str(here).encode() not in shipped
    expected = model.predict_proba(inputs)
    shutil.rmtree(folder)
    pd.testing.assert_frame_equal(softcrowd.load("model").predict_proba(inputs), expected)


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("labels votes.csv --out out.csv", "out.csv"),
        ("audit votes.csv --out out", "out/items.csv"),
        ("fit votes.csv --items features.csv --out out", "out/head.safetensors"),
    ],
)
def test_a_private_file_stays_private(here, line, file):
    assert run(line) == 0
    (here / file).chmod(0o600)
    assert run(line) == 0 and (here / file).stat().st_mode & 0o777 == 0o600


def test_no_output_holds_a_path_of_this_computer(here):
    assert run(f"audit {here}/votes.csv --out {here}/first") == 0
    assert run(f"audit {here}/votes.csv --since {here}/first --out {here}/out") == 0
    assert run(f"fit {here}/votes.csv --items {here}/features.csv --out {here}/model") == 0
    assert run(f"predict {here}/model {here}/features.csv --out {here}/out/predictions.parquet") == 0
    assert run(f"labels {here}/votes.csv --out {here}/out/labels.parquet") == 0
    written = contents(here / "out") | contents(here / "model")
    assert [name for name, content in written.items() if str(here).encode() in content] == []


@pytest.mark.parametrize("ending", ["csv", "jsonl.gz", "parquet"])
def test_an_old_held_back_file_goes(here, ending):
    assert run(f"labels votes.csv --min-confidence 0.9 --out l.{ending}") == 0
    assert run(f"labels votes.csv --min-confidence 0.8 --out l.{ending}") == 0
    assert run(f"labels votes.csv --out l.{ending}") == 0 and not (here / f"l.held-back.{ending}").exists()


def test_a_held_back_file_stays_if_it_is_the_users_or_was_edited(here, capsys):
    held = here / "l.held-back.csv"
    held.write_text(OWN)
    assert (run("labels votes.csv --min-confidence 0.9 --out l.csv"), run("labels votes.csv --out l.csv")) == (1, 0)
    assert held.read_text() == OWN
    held.unlink()
    assert run("labels votes.csv --min-confidence 0.9 --out l.csv") == 0
    os.utime(held, (later := held.stat().st_mtime + 60, later))
    assert run("labels votes.csv --out l.csv") == 0 and held.exists()
    assert "may have been edited" in capsys.readouterr().err


@pytest.mark.slow
def test_damaged_features_in_the_cache_are_encoded_again(here, models, monkeypatch):
    monkeypatch.setenv("SOFTCROWD_CACHE", str(here / "cache"))
    task = toy_task("text", 40)
    texts = task.items.set_index("item")["text"]
    first = softcrowd.fit(task.votes, texts, model=models["text"]).predict_proba(texts)
    (file,) = (here / "cache").rglob("*.parquet")
    whole = file.read_bytes()
    file.write_bytes(whole[:200] + bytes(400) + whole[600:])
    pd.testing.assert_frame_equal(softcrowd.fit(task.votes, texts, model=models["text"]).predict_proba(texts), first)


@pytest.mark.parametrize(
    ("error", "said"), [(MemoryError(), "too little memory"), (OSError(errno.ENOSPC, "No space"), "The disk is full")]
)
def test_a_want_of_room_is_said_plainly(monkeypatch, capsys, error, said):
    def fail(*_):
        raise error

    monkeypatch.setattr(os, "fsync", fail)
    assert run("labels votes.csv --out l.csv") == 1 and said in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and limits on a file's size")
@pytest.mark.parametrize(
    "line",
    [
        "softcrowd labels votes.csv > /dev/full",
        "softcrowd audit votes.csv --out audit > /dev/full",
        "ulimit -f 20; PYTHONDONTWRITEBYTECODE=1 softcrowd fit votes.csv --items texts.csv --model {text} --out model",
    ],
)
def test_a_full_disk_gives_no_traceback(models, line):
    pd.DataFrame({"item": range(40), "text": [f"purr {'a ' * n}" for n in range(40)]}).to_csv("texts.csv", index=False)
    line = line.replace("softcrowd", str(BIN / "softcrowd")).format(**models)
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in done.stderr and "Exception ignored" not in done.stderr


@pytest.mark.slow
def test_a_console_without_the_letters_shows_their_codes():
    line = [BIN / "softcrowd", "fit", "votes.csv", "--items", "features.csv", "--out", "model"]
    done = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and rb"\u72ac" in done.stdout
