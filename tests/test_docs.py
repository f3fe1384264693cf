"""The manual's links, and its commands and recipes. tests/test_package.py runs the examples that show their output."""

import re
import shlex
import shutil

import numpy as np
import pytest
import torch
from snakemake.cli import get_argument_parser
from support import ROOT, code_blocks, toy_task

import softcrowd
from softcrowd.cli import main, parser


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


def test_the_readme_lists_every_page_and_the_reference_every_name():
    assert all(f"docs/{page.name}" in (ROOT / "README.md").read_text() for page in ROOT.glob("docs/*.md"))
    assert all(re.search(rf"`{name}[`(]", (ROOT / "docs/reference.md").read_text()) for name in softcrowd.__all__)


def test_every_flag_and_script_that_is_named_exists():
    commands = parser()._subparsers._group_actions[0].choices.values()
    ours = {flag for command in commands for flag in command._option_string_actions}
    snakemakes = {*get_argument_parser()._option_string_actions, "--verbose"}
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = page.read_text()
        for script, rest in re.findall(r"((?:benchmarks|tests)/\w+\.(?:py|sh))([^`\n]*)", text):
            assert all(flag in (ROOT / script).read_text() for flag in ["", *re.findall(r"--[a-z-]+", rest)]), script
        named = re.findall(r"(?<![\w-])--[a-z][a-z-]+", re.sub(r"(benchmarks|tests)/[^`\n]*", "", text))
        assert set(named) <= ours | snakemakes, page.name


@pytest.mark.slow
def test_the_readmes_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source, name in (("comments/votes", "export"), ("answers/votes", "judges"), ("answers/gold", "gold")):
        shutil.copy(ROOT / f"examples/{source}.csv", f"{name}.csv")
    shutil.copy(ROOT / "examples/reviews/new.csv", ".")
    for line in code_blocks("../README.md", "sh")[1].splitlines():
        words = shlex.split(line, comments=True)[1:]
        assert main(words + ["--model", "ngrams"] * (words[0] == "fit")) == 0, line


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
    start, recipe, _ = code_blocks("models.md", "python")[-3:]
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
    start, _, recipe = code_blocks("models.md", "python")[-3:]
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
