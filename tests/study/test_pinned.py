"""What an earlier release stored goes on, and costs no fine-tuning. See pinned/README.md."""

import json
import tarfile
from collections import defaultdict

import pandas as pd
import pytest
import yaml
from support import ROOT, planned, snakemake

from softcrowd.config import load_study
from softcrowd.study.plan import Plan
from softcrowd.study.steps import digest

PINNED = ROOT / "tests" / "pinned"
STUDIES = {"default": "config.yaml", "laptop": "studies/laptop.yaml", "paper": "studies/paper.yaml"}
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
    assert revised_keys(yaml.safe_load((ROOT / STUDIES[study]).read_text())) == pinned


@pytest.fixture
def old_study(tmp_path):
    with tarfile.open(PINNED / "study.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path, yaml.safe_load((tmp_path / "study.yaml").read_text())


def test_a_stored_study_goes_on_without_fine_tuning(old_study):
    folder, config = old_study
    runs = {path: path.read_bytes() for path in folder.glob("results/runs/tuned/**/*.parquet")}
    before = pd.read_parquet(folder / "results/tables/runs.parquet")
    assert not [job for job in planned(folder, config) if job.startswith(COSTLY)]
    snakemake(folder, config)
    assert len(runs) == 5
    assert all(path.read_bytes() == content for path, content in runs.items())
    pd.testing.assert_frame_equal(pd.read_parquet(folder / "results/tables/runs.parquet"), before, atol=1e-3)
