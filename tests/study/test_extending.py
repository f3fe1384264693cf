"""Changes to softcrowd itself, made in a copy: a new trainer and method, and what an edit reruns."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from miniature import write_task
from support import ROOT, snakemake

from softcrowd.study.sources import fingerprint

pytestmark = pytest.mark.xdist_group("extending")


@pytest.fixture
def copy(tmp_path):
    root = tmp_path / "copy"
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, root / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, root)
    return root


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def python(root, code, folder):
    environment = os.environ | {
        "PYTHONPATH": f"{root / 'src'}{os.pathsep}{ROOT / 'tests'}",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_new_trainer_and_a_new_method_are_a_module_and_a_registry_line_each(copy, tmp_path):
    package, folder = copy / "src/softcrowd", tmp_path / "study"
    for name, place, registry, table, kind in (
        ("centroids", "training.trainers", "training/trainers/registry.py", "TRAINERS", "TRAINER"),
        ("sharpened", "labels.methods", "labels/registry.py", "METHODS", "METHOD"),
    ):
        shutil.copy(ROOT / f"tests/study/toys/{name}.py", package / place.replace(".", "/"))
        with (package / registry).open("a") as file:
            file.write(f"from softcrowd.{place} import {name}\n{table}[{name!r}] = {name}.{kind}\n")
    folder.mkdir()
    config = {
        "own_tasks": {"toy": write_task(folder, "toy", "features")},
        "trainer": "centroids",
        "centroids": {"sharpness": 0.5},
        "methods": ["sharpened"],
        "method_settings": {"sharpened": {"power": "3"}},
        "seeds": [0, 1],
        "keep_models": ["sharpened"],
        "figures": {"dpi": 40},
    }
    snakemake(folder, config, "--snakefile", copy / "Snakefile")
    runs = pd.read_parquet(folder / "results/tables/runs.parquet")
    assert (set(runs["trainer"]), set(runs["method"]), len(runs)) == (
        {"centroids"},
        {"majority", "sharpened", "agg"},
        6,
    )
    assert runs["f1"].min() > 0.8
    table = (folder / "results/tables/performance.md").read_text()
    assert "Sharpened" in table
    assert "centroids trainer on features" in table

    code = """import softcrowd
kept = softcrowd.load("results/models/toy/centroids-features/sharpened/seed-1")
new = softcrowd.fit("toy-votes.csv", "toy-items.parquet", trainer="centroids", method="sharpened")
print(kept.trained.sharpness, *(model.predict([[0] * 4, [2] * 4]).tolist() for model in (kept, new)))"""
    assert python(copy, code, folder) == "0.5 ['cat', 'dog'] ['cat', 'dog']\n"


KEYS = """import internals, json
plan = internals.Plan(internals.load_study(%r))
print(json.dumps({step.output: step.key for step in plan.every_step()}))"""
STUDY = {
    "tasks": ["rte", "pos"],
    "task_settings": {"rte": {"trainer": "finetune"}},
    "methods": ["standard", "glad"],
    "extra_methods": ["joint"],
    "seeds": [0],
}
HEADS, TUNED = (
    "runs/pos/frozen-distilbert--distilroberta-base/seed-0",
    "runs/rte/finetune-distilbert--distilroberta-base",
)
EDITS = {
    "average": ("src/softcrowd/labels/averages.py", "total / count", "total * (1 / count)", {"labels/pos/agg", HEADS}),
    "the heads": ("src/softcrowd/training/head.py", "_PATIENCE = 2", "_PATIENCE = 3", {HEADS}),
    "a script": ("workflow/scripts/train_heads.py", "job.about)", "dict(job.about))", {HEADS}),
    "a metric": ("src/softcrowd/evaluation/metrics.py", "SMOOTHING = 0.01", "SMOOTHING = 0.02", set()),
    "a template": ("src/softcrowd/reporting/templates/study.html", "<", " <", set()),
    "a style": ("src/softcrowd/reporting/templates/styles/base.css", "{", " {", set()),
    "a revision of a method that another needs": (
        "src/softcrowd/labels/methods/calibrated.py",
        '"Calibrated", revision=',
        '"Calibrated", revision=10',
        {"labels/pos/joint", HEADS, f"{TUNED}/joint/seed-0"},
    ),
    "a new setting": (
        "src/softcrowd/training/schedule.py",
        "    epochs:",
        "    clipping: float = 0\n    epochs:",
        set(),
    ),
    "a method's new setting": (
        "src/softcrowd/labels/methods/glad.py",
        "*, rounds",
        "*, prior: float = 1, rounds",
        set(),
    ),
}


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return json.loads(python(ROOT, KEYS % STUDY, tmp_path_factory.mktemp("keys")))


@pytest.mark.slow
@pytest.mark.parametrize("name", EDITS)
def test_what_an_edit_to_softcrowd_redoes(copy, before, name):
    """Of the labels and runs, exactly those listed. The report or the provenance always follows."""
    file, old, new, expected = EDITS[name]
    edit(copy / file, old, new)
    after = json.loads(python(copy, KEYS % STUDY, copy))
    changed = {path.removeprefix("results/").removesuffix(".parquet") for path in before if before[path] != after[path]}
    watched = {"labels/pos/agg", "labels/pos/glad", "labels/pos/joint"}
    assert {
        path for path in changed if path in watched or path.startswith(("runs/", "features/", "inputs/"))
    } == expected
    assert changed & {"report.html", "provenance.json"}


@pytest.mark.slow
def test_a_copy_of_softcrowd_redoes_nothing(copy, before):
    assert json.loads(python(copy, KEYS % STUDY, copy)) == before


def test_a_missing_file_has_no_fingerprint(tmp_path):
    with pytest.raises(FileNotFoundError):
        fingerprint(tmp_path / "moved.py")
