"""What an earlier release stored goes on, and costs no fine-tuning. See pinned/README.md."""

import hashlib
import json
import shutil
from collections import defaultdict

import pandas as pd
import pytest
import yaml
from miniature import described, plan, unpack
from support import ROOT, planned, snakemake

import softcrowd
from softcrowd.study import records
from softcrowd.tables import read_about, read_table, write_table

PINNED = ROOT / "tests" / "pinned"
STUDIES = {"default": "config.yaml", "laptop": "studies/paper_frozen.yaml", "paper": "studies/paper.yaml"}
LATER_KEYS = json.loads((PINNED / "keys-a2343c2.json").read_text())
# Images are resized by the model's own filter, which changes their frozen features.
CORRECTED = {"features/cifar10h"}
COSTLY = ("prepare_task", "estimate_labels", "preprocess_items", "finetune_model", "encode_items", "predict_held_out")


def digest(params):
    return hashlib.sha256(json.dumps(params, sort_keys=True).encode()).hexdigest()[:16]


def revised_keys(config):
    groups = defaultdict(dict)
    for step in plan(config).every_step():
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


@pytest.mark.parametrize("study", LATER_KEYS)
def test_the_keys_of_the_shipped_studies_since_the_second_release(study):
    assert revised_keys(yaml.safe_load((ROOT / study).read_text())) == LATER_KEYS[study]


@pytest.fixture
def old_study(tmp_path):
    unpack("study", tmp_path)
    return tmp_path, yaml.safe_load((tmp_path / "study.yaml").read_text())


@pytest.mark.slow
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
    names, tuned = ["task", "trainer", "model", "method", "n_methods", "seed", "status"], "trainer == 'finetune'"
    pd.testing.assert_frame_equal(after[names], before[names])
    pd.testing.assert_frame_equal(*(table.query(tuned).drop(columns=scaled) for table in (after, before)), atol=1e-3)
    assert after["cll"].between(0.01, 0.15).all()  # it was 0, as a half without mistakes made the models certain
    assert not read_about(folder / "results/data/tuned/items.parquet")["scores_ties"]

    for name in ("tuned/finetune-tiny", "heads/frozen-tiny"):
        model = softcrowd.load(folder / "results/models" / name / "agg/seed-0")
        assert described(model)["calibrated_on"] == "gold"


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_task_that_was_once_misread_is_redone(old_study):
    path = old_study[0] / "results/data/tuned/votes.parquet"
    write_table(path, read_table(path)[1:], read_about(path))
    assert {job for job in planned(*old_study) if job.startswith("prepare_task")} == {"prepare_task/tuned"}


def test_runs_that_kept_an_old_head_are_pointed_out(old_study, monkeypatch):
    folder, config = old_study
    monkeypatch.chdir(folder)
    study = plan(config)
    assert records.faulty_runs(study, "tuned") is None
    (folder / "tiny/config.json").write_text('{"architectures": ["BertForSequenceClassification"]}')
    assert "5 runs of 'tuned' are from an earlier softcrowd, which kept" in records.faulty_runs(study, "tuned")
