"""What an earlier release stored goes on, and costs no fine-tuning. See pinned/README.md."""

import json
import shutil
import tarfile
from collections import defaultdict

import pandas as pd
import pytest
import yaml
from support import ROOT, planned, snakemake

import softcrowd
from softcrowd.config import load_study
from softcrowd.datasets.task import Task
from softcrowd.study import records
from softcrowd.study.plan import Plan
from softcrowd.study.steps import digest
from softcrowd.tables import read_about, read_table, write_table

PINNED = ROOT / "tests" / "pinned"
STUDIES = {"default": "config.yaml", "laptop": "studies/paper_frozen.yaml", "paper": "studies/paper.yaml"}
# Images are resized by the model's own filter, which changes their frozen features.
CORRECTED = {"features/cifar10h"}
COSTLY = ("prepare_task", "estimate_labels", "preprocess_items", "finetune_model", "encode_items", "predict_held_out")


def revised_keys(config):
    groups = defaultdict(dict)
    for step in Plan(load_study(config)).every_step():
        _, stage, task = [*step.output.split("/"), ""][:3]
        by_revision = stage in ("raw", "data", "labels", "features", "inputs", "runs") and "code" not in step.settings
        if by_revision and not step.output.endswith("votes.parquet"):
            groups[stage if stage == "raw" else f"{stage}/{task}"][step.output] = step.params
    return {name: f"{len(params)} {digest(params)}" for name, params in groups.items()}


@pytest.mark.parametrize("study", STUDIES)
def test_the_keys_of_the_shipped_studies(study):
    pinned = json.loads((PINNED / "keys.json").read_text())[study]
    found = revised_keys(yaml.safe_load((ROOT / STUDIES[study]).read_text()))
    assert found.keys() == pinned.keys()
    assert {name for name in pinned if found[name] != pinned[name]} == CORRECTED & pinned.keys()


@pytest.fixture
def old_study(tmp_path):
    with tarfile.open(PINNED / "study.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path, yaml.safe_load((tmp_path / "study.yaml").read_text())


def test_a_stored_study_goes_on_without_fine_tuning(old_study):
    folder, config = old_study
    config |= {"frozen": {"epochs": 10}}  # as in every folder that `softcrowd init` made then
    runs = {path: path.read_bytes() for path in folder.glob("results/runs/tuned/**/*.parquet")}
    before = pd.read_parquet(folder / "results/tables/runs.parquet")
    assert not [job for job in planned(folder, config) if job.startswith(COSTLY)]
    snakemake(folder, config)
    assert len(runs) == 5
    assert all(path.read_bytes() == content for path, content in runs.items())
    after, scaled = pd.read_parquet(folder / "results/tables/runs.parquet"), ["cll", "validation_cll"]
    pd.testing.assert_frame_equal(after.drop(columns=scaled), before.drop(columns=scaled), atol=1e-3)
    assert after["cll"].between(0.01, 0.15).all()  # it was 0, as a half without mistakes made the models certain
    assert not Task.load(folder / "results/data/tuned/items.parquet").scores_ties

    for name in ("tuned/finetune-tiny", "heads/frozen-tiny"):
        model = softcrowd.load(folder / "results/models" / name / "agg/seed-0")
        assert model.description.calibrated_on == "gold"


def test_after_an_upgrade_changes_are_still_noticed(old_study):
    folder, config = old_study

    def costly():
        return {job for job in planned(folder, config) if job.startswith(("finetune_model", "encode_items"))}

    shutil.rmtree(folder / "results/features/tuned")
    assert costly() == set()
    with (folder / "heads-votes.csv").open("a") as file:
        file.write("0,new,cat\n")
    (folder / "smoothing.py").write_text("EXTRA_VOTES = 2\n")
    assert costly() == {"finetune_model/tuned/finetune-tiny/mine/seed-0"}


def test_a_task_that_was_once_misread_is_redone(old_study, monkeypatch):
    folder, config = old_study
    monkeypatch.chdir(folder)
    path = folder / "results/data/tuned/votes.parquet"
    write_table(path, read_table(path)[1:], read_about(path))
    plan = Plan(load_study(config))
    is_kept = {
        task: plan.prepare_task(task).key == read_about(plan.prepare_task(task).output)["key"] for task in plan.tasks
    }
    assert is_kept == {"heads": True, "tuned": False}


def test_runs_that_kept_an_old_head_are_pointed_out(old_study, monkeypatch):
    folder, config = old_study
    monkeypatch.chdir(folder)
    plan = Plan(load_study(config))
    assert records.faulty_runs(plan, "tuned") is None
    (folder / "tiny/config.json").write_text('{"architectures": ["BertForSequenceClassification"]}')
    assert "5 runs of 'tuned' are from an earlier softcrowd, which kept" in records.faulty_runs(plan, "tuned")
