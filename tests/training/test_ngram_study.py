"""A study on n-grams, of a simulated task."""

import numpy as np
import pandas as pd
import pytest
from miniature import plan, write_task
from support import snakemake

import softcrowd
from softcrowd import InputError
from softcrowd.training.runs import read_runs


@pytest.mark.slow
def test_a_study_on_n_grams_keeps_the_model_that_it_scored(tmp_path):
    config = {"own_tasks": {"toy": write_task(tmp_path, "toy", "text")}, "models": {"text": "ngrams"}}
    config |= {"methods": ["ds"], "seeds": [0], "keep_models": ["ds"]}
    scores, folder = "results/evaluation/toy/frozen-ngrams/runs.parquet", "results/models/toy/frozen-ngrams/ds/seed-0"
    snakemake(tmp_path, config, target=f"{scores} {folder}/softcrowd.json")
    assert not (tmp_path / "results/raw/models").exists()
    assert pd.read_parquet(tmp_path / scores)["f1"].min() > 0.8
    (run,), model = (
        read_runs(tmp_path / "results/runs/toy/frozen-ngrams/seed-0.parquet", ["ds"]),
        softcrowd.load(tmp_path / folder),
    )
    probs = model.predict_proba(pd.read_parquet(tmp_path / "toy-items.parquet").iloc[run.validation_rows])
    assert np.diff(np.log(probs)) * model.temperature == pytest.approx(np.diff(run.validation_logits), abs=0.01)
    assert model.held_out[["p_cat", "p_dog"]].to_numpy() == pytest.approx(probs.to_numpy(), abs=0.01)


def test_n_grams_cannot_be_fine_tuned():
    with pytest.raises(InputError, match=r"models\.text: 'ngrams' is for texts and the frozen trainer"):
        plan({"tasks": ["rte"], "trainer": "finetune", "models": {"text": "ngrams"}})
