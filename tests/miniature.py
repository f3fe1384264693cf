"""A miniature study of simulated data with both trainers, and the comparison of two studies' tables.

python tests/miniature.py write DIR      makes DIR/study.yaml and its files
python tests/miniature.py same DIR DIR   fails unless the two studies' tables are equal

It also has the few ways into softcrowd's insides that several tests of studies and training share.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import internals
import pandas as pd
import yaml
from support import ROOT, tiny_models, toy_task


def write_task(folder, name, kind):
    """The files of an own task, and its config entry."""
    task = toy_task(kind, 64)
    held_out = task.items.query("split == 'test'").assign(annotator=0, label=lambda items: items["gold"])
    pd.concat([task.votes, held_out[list(task.votes)]]).to_csv(folder / f"{name}-votes.csv", index=False)
    task.items.to_parquet(folder / f"{name}-items.parquet")
    test = {"by": "column", "column": "split"}
    return {"votes": f"{name}-votes.csv", "items": f"{name}-items.parquet", "test": test, "note": "simulated"}


def write_study(folder, models=None):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copytree((models or tiny_models(folder / "models"))["text"], folder / "tiny", dirs_exist_ok=True)
    shutil.copyfile(ROOT / "examples" / "sensors" / "methods.py", folder / "methods.py")
    config = {
        "own_tasks": {
            "heads": write_task(folder, "heads", "text"),
            "tuned": write_task(folder, "tuned", "pair") | {"trainer": "finetune"},
        },
        "models": {"text": "tiny"},
        "methods": ["ds"],
        "seeds": [0],
        "finetune": {"epochs": 15, "learning_rate": 0.003, "warmup_steps": 2},
        "hardware": {"precision": "float32"},
        "figures": {"dpi": 50},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return config


def assert_same_tables(one, other):
    tables = sorted(Path(one, "results", "tables").glob("*.parquet"))
    assert len(tables) >= 7
    for path in tables:
        twin = Path(other, "results", "tables", path.name)
        pd.testing.assert_frame_equal(pd.read_parquet(path), pd.read_parquet(twin), atol=1e-5, obj=path.name)


def unpack(name, folder):
    with tarfile.open(ROOT / "tests" / "pinned" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def described(model):
    """The softcrowd.json that the model saves."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        return json.loads(Path(folder, "softcrowd.json").read_text())


def plan(config):
    """What a dry run checks and plans, without the seconds that Snakemake takes to start."""
    return internals.Plan(internals.load_study(config))


def own_task(entry):
    """The task that a study makes of an entry of `own_tasks`, whose files are in the working folder."""
    from softcrowd.datasets.own import build
    from softcrowd.datasets.own_settings import OwnTask

    own = OwnTask(**entry)
    return build(own, {name: name for name in own.files}).task


def judge_of_test(task):
    from softcrowd.training.judges import Judge

    return Judge.of_test(task, 1)


def compute(**settings):
    from softcrowd.training.compute import Compute

    return Compute(**{"device": "cpu"} | settings)


if __name__ == "__main__":
    {"write": write_study, "same": assert_same_tables}[sys.argv[1]](*sys.argv[2:])
