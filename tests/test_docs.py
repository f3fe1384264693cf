"""The manual's links, and its recipes. tests/test_package.py runs the tutorial."""

import re

import numpy as np
import pytest
import torch
from support import ROOT, code_blocks, toy_task

import softcrowd


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_named_page_exists():
    for page in (ROOT / "README.md", ROOT / "examples/README.md", *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
    for pattern in ("*.yaml", "studies/*", "profiles/*/*.yaml", "workflow/rules/*", "src/**/*.py", "src/**/*.html"):
        for file in ROOT.glob(pattern):
            assert all((ROOT / name).exists() for name in re.findall(r"docs/[\w-]+\.md", file.read_text())), file


def test_the_readme_lists_every_page_and_the_api_page_every_name():
    assert all(f"docs/{page.name}" in (ROOT / "README.md").read_text() for page in ROOT.glob("docs/*.md"))
    assert all(f"`{name}`" in (ROOT / "docs/api.md").read_text() for name in softcrowd.__all__)


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("NLL", "negative log-likelihood"),
        ("CLL", "calibrated log-likelihood"),
        ("ECE", "expected calibration error"),
        ("TVD", "total variation distance"),
    ],
)
def test_a_page_that_uses_a_term_spells_it_out(term, words):
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = " ".join(page.read_text().split())
        assert not re.search(rf"\b{term}\b", text) or words in text.lower(), page.name


def test_the_scikit_learn_recipe_learns_the_soft_labels(monkeypatch):
    monkeypatch.chdir(ROOT / "examples/reviews")
    start, recipe, _ = code_blocks("recipes.md", "python")
    exec(start + recipe, found := {})
    learnt, soft = found["classifier"].predict_proba(found["features"]), found["soft"]
    assert list(found["classifier"].classes_) == list(soft)
    # At the optimum of the soft log loss, the mean probability of each class is the labels' own.
    assert learnt.mean(axis=0) == pytest.approx(soft.mean().to_numpy(), abs=1e-3)
    assert (learnt.argmax(axis=1) == soft.to_numpy().argmax(axis=1)).mean() > 0.85


@pytest.mark.slow
def test_the_trainer_recipe_learns_one_distribution(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = toy_task("text", 200)
    task.votes.assign(text=task.items["text"][task.votes["item"]].to_numpy()).to_csv("votes.csv", index=False)
    start, _, recipe = code_blocks("recipes.md", "python")
    recipe = recipe.replace("distilbert/distilroberta-base", str(models["text"])).replace("2e-5", "5e-3")
    exec(start + recipe, found := {})
    network, batch = (
        found["network"].cpu().eval(),
        found["tokenizer"](list(found["texts"]), padding=True, return_tensors="pt"),
    )
    with torch.no_grad():
        learnt = network(**batch).logits.softmax(dim=1).numpy()
    assert network.config.problem_type is None
    assert np.abs(learnt - found["soft"].to_numpy()).mean() < 0.15

    network(**batch, labels=torch.tensor(found["soft"].to_numpy()))
    assert network.config.problem_type == "multi_label_classification"  # the trap that the page warns of
