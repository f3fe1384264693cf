"""One study of simulated ordinal, multi-label and span votes, from the files to its figures and shipped models."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from miniature import own_task, plan
from support import FILLER, WORDS, browser_page, snakemake

import softcrowd
from softcrowd.cli import main

pytestmark = [
    pytest.mark.xdist_group("scheme studies"),
    pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning"),
]
STEPS, TICKS, ITEMS = ["low", "mid", "high"], np.array(["x", "y"]), 240


def joined(ticked):
    return ["|".join(TICKS[row]) for row in ticked]


def write_tasks(folder):
    rng, ids = np.random.default_rng(0), {"item": np.repeat(range(ITEMS), 3), "annotator": np.tile(list("abc"), ITEMS)}
    items = pd.DataFrame({"item": range(ITEMS), "x": rng.normal(size=ITEMS), "y": rng.normal(size=ITEMS)})
    seen = items[["x", "y"]].to_numpy()[ids["item"]] + rng.normal(0, 0.3, (3 * ITEMS, 2))

    def step(values):
        return np.array(STEPS)[np.digitize(values, [-0.5, 0.5])]

    items.assign(gold=step(items["x"])).to_csv(folder / "scale-items.csv", index=False)
    pd.DataFrame({**ids, "label": step(seen[:, 0])}).to_csv(folder / "scale.csv", index=False)
    items.assign(gold=joined(items[["x", "y"]].to_numpy() > 0)).to_csv(folder / "ticks-items.csv", index=False)
    pd.DataFrame({**ids, "label": joined(seen > 0)}).to_csv(folder / "ticks.csv", index=False)

    rows = []
    for sentence in range(80):
        words, start = list(rng.choice(FILLER, 6)), rng.integers(4)
        words[start : start + 2] = WORDS["cat"][:2]
        for who in "abc":
            marked = {start: "B-PET", start + 1: "I-PET"} if who != "c" or rng.random() < 0.5 else {}
            tags = [marked.get(at, "O") for at in range(5)] + ["O" if sentence % 2 else ""]
            rows += [(sentence, at, words[at], who, tag) for at, tag in enumerate(tags)]
    pd.DataFrame(rows, columns=["sentence", "position", "token", "annotator", "tag"]).to_csv(
        folder / "pets.csv", index=False
    )
    split = {"test": {"by": "random", "share": 0.3}, "note": "simulated"}
    return {
        "scale": {
            "votes": "scale.csv",
            "items": "scale-items.csv",
            "read": {"scheme": "ordinal"},
            "classes": STEPS,
            **split,
        },
        "ticks": {"votes": "ticks.csv", "items": "ticks-items.csv", "read": {"scheme": "multilabel"}, **split},
        "pets": {"votes": "pets.csv", "read": {"scheme": "spans"}, **split},
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("schemes")
    shutil.copytree(models["text"], folder / "tiny")
    config = {"own_tasks": write_tasks(folder), "methods": ["standard"], "seeds": [0], "keep_models": ["agg"]}
    printed = snakemake(
        folder, config | {"models": {"text": "tiny"}, "figures": {"dpi": 40}}, target="results/figures results/audit"
    )
    assert "results/report.html" in printed.splitlines()[-1]
    return folder


@pytest.mark.slow
def test_each_scheme_is_scored_in_its_own_terms(finished):
    runs = pd.read_parquet(finished / "results/tables/runs.parquet").query("method == 'agg'").set_index("task")
    assert (runs["f1"] > 0.85).all()
    assert runs.loc["scale", "mae"] < 0.15
    assert runs.loc["ticks", ["cll:x", "cll:y"]].mean() == pytest.approx(runs.loc["ticks", "cll"], abs=1e-5)
    assert (pd.read_parquet(finished / "results/tables/class_shares.parquet")["cll_gain"] > 0.2).all()
    assert "| CLL of x |" in (finished / "results/tables/performance.md").read_text()
    quality = pd.read_parquet(finished / "results/tables/label_quality.parquet")
    assert (set(quality["task"]), set(quality["gold_items"])) == ({"scale", "ticks"}, {168})
    assert (quality["accuracy"] > 0.8).all()
    assert "ordinal" in (finished / "results/audit/scale/report.html").read_text().lower()
    tags = pd.read_parquet(finished / "results/labels/pets/agg.parquet")
    assert set(tags.groupby("sentence").size()) == {6}
    assert tags["confidence"].isna().any()


@pytest.mark.slow
def test_the_kept_models_and_the_reports_commands_ship(finished, monkeypatch):
    monkeypatch.chdir(finished)
    with browser_page(finished / "results/report.html") as page:
        commands = page.locator(".command").all_inner_texts()
    assert [main(shlex.split(command)[1:]) for command in commands] == [0, 0, 0]
    cases = {
        "scale": ([[2, 0], [-2, 0]], ["high", "low"]),
        "ticks": ([[2, 2], [-2, -2]], [["x", "y"], []]),
        "pets": ([["the", "purr", "meow", "old"]], ["O", "B-PET", "I-PET", "O"]),
    }
    for task, (inputs, labels) in cases.items():
        for folder in (f"models/{task}", *finished.glob(f"results/models/{task}/*/agg/seed-0")):
            assert softcrowd.load(folder).predict(inputs).tolist() == labels


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_tasks(tmp_path)


def test_a_study_adds_its_schemes_method_and_refuses_what_cannot_take_it(tasks):
    config = {"own_tasks": {"ticks": tasks["ticks"]}}
    assert plan(config).study.extra_methods == ["ticks"]
    with pytest.raises(softcrowd.InputError, match="'crowdlab' cannot take"):
        plan(config | {"extra_methods": ["crowdlab"]})


def test_a_blank_among_ticks_is_no_gold_if_the_annotators_ticked(tasks):
    def known():
        task = own_task(tasks["ticks"])
        return task.scheme.is_known(task.gold[task.voted]).mean()

    assert known() == 1
    items = pd.read_csv("ticks-items.csv")
    items.assign(gold=items["gold"].where(items["item"] < 20)).to_csv("ticks-items.csv", index=False)
    assert known() < 0.1
