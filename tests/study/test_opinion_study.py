"""A study of simulated opinions, whose test items are far more often rude than its training items."""

import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import special
from support import browser_page, snakemake

import softcrowd
from softcrowd.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("opinion study")]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("opinions"), np.random.default_rng(0)
    items = pd.DataFrame({"item": range(900), "x": rng.normal(size=900), "forum": ["calm", "calm", "test"] * 300})
    chances = special.expit(items["x"] + np.where(items["forum"] == "test", 0.5, -1.5)).to_numpy()
    items.to_csv(folder / "items.csv", index=False)
    votes = pd.DataFrame({"item": np.repeat(range(900), 4), "annotator": np.tile(list("abcd"), 900)})
    votes["label"] = np.where(rng.random(3600) < chances[votes["item"]], "rude", "fine")
    votes.to_csv(folder / "votes.csv", index=False)
    task = {
        "votes": "votes.csv",
        "items": "items.csv",
        "test": {"by": "column", "column": "forum"},
        "target": "opinions",
    }
    config = {"own_tasks": {"forums": task}, "methods": ["standard"], "seeds": [0, 1, 2], "keep_models": ["agg"]}
    snakemake(folder, config | {"figures": {"dpi": 40}})
    tested = votes[votes["item"] % 3 == 2]
    return folder, -np.log(np.abs((tested["label"] == "fine") - chances[tested["item"]])).mean()


def test_it_is_scored_against_every_vote_and_allows_for_the_shift(finished):
    folder, least_loss = finished
    shares = pd.read_parquet(folder / "results/tables/class_shares.parquet").set_index("method")
    own = shares.loc["opinions"]
    assert own["cll_with_offsets"] == pytest.approx(least_loss, abs=0.015)
    assert own["cll"] > own["shares_cll"] - 0.02  # by a temperature alone, the model would seem useless
    assert own["cll_low"] > 0
    assert (own["shifted_class"], own["test_share"]) == ("rude", pytest.approx(0.6, abs=0.04))


@pytest.mark.parametrize("width", [375, 1280])
def test_the_report_says_so_and_names_each_row(finished, width):
    with browser_page(finished[0] / "results/report.html") as page:
        page.set_viewport_size({"width": width, "height": 800})
        findings = page.inner_text(".findings")
        assert "no model" not in findings
        assert "The class shares have shifted: 'rude'" in findings
        assert set(page.locator("table.named-rows th:first-child").all_inner_texts()) == {"Method"}
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.url.endswith("#terms")
        page.click("text=Details of forums")
        assert page.url.endswith("#task-forums")


def test_its_models_predict_opinions(finished, monkeypatch):
    monkeypatch.chdir(finished[0])
    with browser_page(finished[0] / "results/report.html") as page:
        assert main(shlex.split(page.inner_text(".command"))[1:]) == 0
    for folder in ("models/forums", *finished[0].glob("results/models/forums/*/agg/seed-0")):
        assert softcrowd.load(folder).predict_proba([[0.0]])["rude"].item() == pytest.approx(
            special.expit(-1.5), abs=0.07
        )
