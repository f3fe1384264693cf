"""`joint` as a study's extra method, on a simulated task."""

import numpy as np
import pandas as pd
import pytest
from support import snakemake, toy_task

import softcrowd


@pytest.mark.slow
def test_joint_sees_neither_test_items_nor_gold(tmp_path):
    task = toy_task("features", 80)
    items = pd.DataFrame(np.stack(task.items["features"])).add_prefix("f").assign(item=task.items["item"])
    task.votes.to_csv(tmp_path / "votes.csv", index=False)
    items.assign(gold=task.items["gold"])[:60].to_parquet(tmp_path / "items.parquet")
    items.assign(gold=task.items["gold"])[60:].to_parquet(tmp_path / "test.parquet")
    own = {"votes": "votes.csv", "items": "items.parquet", "test": {"file": "test.parquet"}}
    snakemake(
        tmp_path, {"own_tasks": {"toy": own}, "extra_methods": ["joint"]}, target="results/labels/toy/joint.parquet"
    )

    assert not list(tmp_path.glob("results/features/toy/*/test.parquet"))
    stored = pd.read_parquet(tmp_path / "results/labels/toy/joint.parquet")
    alone = softcrowd.soft_labels(tmp_path / "votes.csv", "joint", items=items[:60])
    assert stored["item"].tolist() == alone.index.tolist()
    assert np.allclose(stored[["p_cat", "p_dog"]], alone, atol=1e-4)
    assert not np.allclose(alone, softcrowd.soft_labels(tmp_path / "votes.csv", "calibrated"), atol=0.01)
