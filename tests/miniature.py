"""A miniature study of simulated data with both trainers, and the comparison of two studies' tables.

python tests/miniature.py write DIR      makes DIR/study.yaml and its files
python tests/miniature.py same DIR DIR   fails unless the two studies' tables are equal
"""

import shutil
import sys
from pathlib import Path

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


if __name__ == "__main__":
    {"write": write_study, "same": assert_same_tables}[sys.argv[1]](*sys.argv[2:])
