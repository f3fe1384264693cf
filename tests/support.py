"""Simulated crowds, tasks and tiny models for the tests."""

import io
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import internals
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from softcrowd.labels.registry import METHODS
from softcrowd.schemes.registry import SCHEMES

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
WORDS = {"cat": ["purr", "meow", "whisker"], "dog": ["bark", "woof", "fetch"]}
FILLER = ["the", "a", "very", "old", "and"]
AUDIT_TABLES = [
    "items",
    "annotators",
    "confusion",
    "annotator_classes",
    "class_agreement",
    "pair_agreement",
    "agreement",
]
# Three answers of each scheme. Those of spans are the tags of a sentence.
ANSWERS = {
    "single": ["Yes", "No", "Maybe"],
    "ordinal": ["Low", "Middle", "High"],
    "numeric": [10.0, 20.0, 30.0],
    "multilabel": ["Cat", "Cat|Dog", "Dog|Owl"],
    "spans": ["B-Person I-Person O O", "O O B-Place O", "B-Place O O B-Person"],
}


def frame(*votes):
    return pd.DataFrame(votes, columns=["item", "annotator", "label"])


def simulate(items=200, annotators=10, votes=5, classes=3, skill=0.8, seed=0, prior=None):
    """A simulated crowd and its truth. ``skill`` is one accuracy, or one for each annotator."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, items, p=prior)
    who = rng.random((items, annotators)).argsort(axis=1)[:, :votes].ravel()
    item = np.repeat(np.arange(items), votes)
    right = rng.random(len(item)) < np.broadcast_to(skill, annotators)[who]
    label = np.where(right, truth[item], (truth[item] + rng.integers(1, classes, len(item))) % classes)
    return pd.DataFrame({"item": item, "annotator": who, "label": label}), truth


def counts_of(votes):
    """A table of counts, which does not say who voted. It is read with ``layout="counts"``."""
    return pd.crosstab(votes["item"], votes["label"]).rename(columns=str).rename_axis(columns=None).reset_index()


def scheme_crowd(scheme, items, annotators, votes, skill):
    """Simulated votes in a scheme's own form, their truth by item id, and the options that read them."""
    table, truth = simulate(items, annotators, votes, 3, skill)
    answers = np.array(ANSWERS[scheme])
    table["label"], gold = answers[table["label"]], pd.Series(answers[truth])
    if scheme == "numeric":
        table["label"] += np.random.default_rng(0).normal(size=len(table)).round(2)
    if scheme == "spans":
        table = table.assign(label=table["label"].str.split()).explode("label", ignore_index=True)
        table = table.rename(columns={"item": "sentence", "label": "tag"}).astype({"tag": "str"})
        table = table.assign(position=table.index % 4, token=np.array(FILLER)[table.index % 4])
        gold = pd.Series({f"{n}:{at}": tag for n, tags in gold.items() for at, tag in enumerate(tags.split())})
    options = {"single": {}, "ordinal": {"scheme": scheme, "classes": ANSWERS[scheme]}}.get(scheme, {"scheme": scheme})
    return table, gold, options


def needs_model(method):
    return METHODS[method].needs_probs or METHODS[method].needs_features


def methods_of(scheme, with_model=True):
    """The methods that should take a scheme: its own, and those for single choices if it has classes."""
    form = SCHEMES[scheme]
    names = [name for name, one in METHODS.items() if (scheme in one.schemes if one.schemes else form.has_classes)]
    return [name for name in names if (with_model and form.picks_one) or not needs_model(name)]


def png(colour, size=(16, 16)):
    buffer = io.BytesIO()
    Image.new("RGB", size, tuple(map(int, colour))).save(buffer, "png")
    return buffer.getvalue()


def toy_task(kind, count=96, seed=0):
    """An easy simulated task of cats and dogs. The last quarter is the test set."""
    rng = np.random.default_rng(seed)
    votes, truth = simulate(count, 5, 3, 2, 0.9, seed)
    names = np.array(list(WORDS))
    gold = names[truth]

    def phrase(name):
        return " ".join(rng.permutation([*rng.choice(WORDS[name], 2), *rng.choice(FILLER, rng.integers(9))]))

    columns = {
        "text": lambda: {"text": [phrase(name) for name in gold]},
        "pair": lambda: {"text": [phrase(name) for name in gold], "text_pair": [phrase(name) for name in gold]},
        "tokens": lambda: {"word": [rng.choice(WORDS[name]) for name in gold], "sentence": np.arange(count) // 3},
        "image": lambda: {"image": [png(rng.integers(60, size=3) + 190 * np.eye(3)[k], (20, 16)) for k in truth]},
        "features": lambda: {"features": list(rng.normal(size=(count, 4)) + 2 * truth[:, None])},
    }[kind]()
    split = np.where(np.arange(count) < count * 3 // 4, "train", "test")
    items = pd.DataFrame({"item": np.arange(count).astype(str), "split": split, "gold": gold, **columns})
    votes = votes[votes["item"] < count * 3 // 4].assign(label=lambda table: names[table["label"]])
    return internals.Task(internals.KINDS[kind], list(WORDS), items, votes)


def stored(task, folder):
    files = [folder / f"{name}.parquet" for name in ("items", "votes", "test_votes")]
    task.save(*files, {})
    return internals.Task.load(*files, inputs=True)


def tiny_models(folder):
    """A BERT and a ViT of a few thousand random weights, saved as a user's local folders would be."""
    import torch
    import transformers

    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *FILLER, *WORDS["cat"], *WORDS["dog"]]
    text, image = folder / "tiny-text", folder / "tiny-image"
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(text)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **shape)).save_pretrained(text)
    transformers.ViTModel(transformers.ViTConfig(image_size=16, patch_size=8, **shape)).save_pretrained(image)
    (image / "preprocessor_config.json").write_text('{"size": 16, "image_processor_type": "ViTImageProcessor"}')
    return {"text": text, "pair": text, "tokens": text, "image": image}


def snakemake_command(folder, config=None, *arguments, target="results/figures"):
    if config is not None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        arguments = (*arguments, "--configfile", Path(folder, "study.yaml"))
    return [str(part) for part in (BIN / "snakemake", "--cores", 8, *target.split(), "-d", folder, *arguments)]


def snakemake(folder, config=None, *arguments, target="results/figures", fails=False):
    """Run the real command from the repository's root, and return all that it printed."""
    command = snakemake_command(folder, config, *arguments, target=target)
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (done.returncode != 0) == fails, done.stdout[-6000:]
    return done.stdout


def planned(folder, config, target="results/figures"):
    """The jobs of a dry run, each as the path of its log: rule/wildcards."""
    printed = snakemake(folder, config, "--dry-run", target=target)
    jobs = Counter(re.findall(r"^\s+log: results/logs/(\S+)\.log$", printed, re.MULTILINE))
    assert max(jobs.values(), default=1) == 1
    return set(jobs)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed.")


def compile_latex(folder, fragments):
    body = "\n\\clearpage\n".join(fragments)
    (folder / "all.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "all"], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    return folder / "all.pdf"


@contextmanager
def browser_page(path):
    """The file in Chromium, offline. It must raise no error and ask for nothing else."""
    from playwright.sync_api import sync_playwright

    problems, requests, chromium = [], [], program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(offline=True)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
    assert (problems, requests) == ([], [path.as_uri()])


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
