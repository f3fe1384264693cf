"""What the default learns from random gold, beside a logistic regression on the votes and the gold's class shares.

python benchmarks/judges.py            panels of language models, with 150 gold items
python benchmarks/judges.py --crowds   crowds of people, with 30 and 150 gold items and with none

Cells are accuracy (%) and the smoothed NLL on the other items, as a mean over five draws. In llm/, the models vote, and
the people's majority is the truth.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from common import data_folder
from sklearn.linear_model import LogisticRegressionCV

from softcrowd import read_votes
from softcrowd.evaluation.metrics import smoothed_nll
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.registry import run
from softcrowd.question import Question

PANELS = ("civilcomments", "trec_relevance", "summeval_coherence", "pandalm")
FURTHER = ("10k_prompts", "cebab_aspects", "cebab_stars", "lesion", "lgbteen")
SCALES = ("trec_relevance", "summeval_coherence", "10k_prompts", "cebab_stars", "lesion")
DRAWS = 5


def panel(name: str, scheme: str) -> tuple[Question, np.ndarray]:
    """The models' votes, and the true class of each item."""
    folder = data_folder() / ("judges" if name in PANELS else "llm") / name
    files = ("votes.csv", "truth.csv") if name in PANELS else ("llm_votes.csv", "votes.csv")
    votes, people = (pd.read_csv(folder / file, dtype="str", keep_default_na=False) for file in files)
    truth = people[["item", "label"]].sample(frac=1, random_state=0).value_counts(sort=False)
    truth = truth.sort_values(kind="stable").reset_index().groupby("item")["label"].last()
    classes = sorted({*votes["label"], *truth})
    question = read_votes(votes[votes["item"].isin(truth.index)], scheme=scheme, classes=classes)
    return question, question.scheme.codes(truth[question.coded.items], question.classes)


def logistic(crowd: Crowd) -> np.ndarray:
    votes, soft = crowd.by_item(crowd.answers[0], len(crowd.answers[1])).toarray(), np.zeros(crowd.shape)
    is_common = np.bincount(crowd.gold_labels)[crowd.gold_labels] > 1  # or a fold would lack the class
    model = LogisticRegressionCV(scoring="neg_log_loss", max_iter=200)
    model.fit(votes[crowd.gold_items[is_common]], crowd.gold_labels[is_common])
    soft[:, model.classes_] = model.predict_proba(votes)
    return soft


def rows(crowd: Crowd, truth: np.ndarray, size: int, peers: bool) -> Iterator[dict[tuple[str, str], float]]:
    method, known = crowd.scheme.default_method, np.flatnonzero(truth >= 0)
    found = {"no gold": run(crowd, method)}
    for seed in range(DRAWS if size < 0.6 * len(known) else 0):
        given = np.sort(np.random.default_rng(seed).choice(known, size, replace=False))
        taught, rest = replace(crowd, gold_items=given, gold_labels=truth[given]), np.setdiff1d(known, given)
        found["default"] = run(taught, method)
        if peers:
            shares = np.bincount(truth[given], minlength=crowd.shape[1]) / size
            found |= {"logistic": logistic(taught), "constant": np.tile(shares, (len(truth), 1))}
        right = {("%", name): 100 * (soft[rest].argmax(axis=1) == truth[rest]).mean() for name, soft in found.items()}
        yield right | {("NLL", name): smoothed_nll(soft[rest], truth[rest]) for name, soft in found.items()}


def cases(crowds: bool) -> Iterator[tuple[str, str, Crowd, np.ndarray, int]]:
    if not crowds:
        for group, names in (("judges", PANELS), ("llm", FURTHER), ("as scales", SCALES)):
            for name in names:
                question, truth = panel(name, "ordinal" if names is SCALES else "single")
                yield group, name, crowd_of(question), truth, 150
    for file in sorted(data_folder().glob("*crowd*/*/label.csv")) if crowds else ():
        crowd = crowd_of(read_votes(file, scheme="single"))
        truth = pd.read_csv(file.with_name("truth.csv"), dtype="str").set_index("item")["truth"].reindex(crowd.items)
        for size in (30, 150):
            yield f"{size} gold items", file.parent.name, crowd, crowd.classes.get_indexer(pd.Index(truth)), size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--crowds", action="store_true")
    crowds = parser.parse_args().crowds
    warnings.simplefilter("ignore")
    means = {(group, name): pd.DataFrame(rows(*rest, peers=not crowds)).mean() for group, name, *rest in cases(crowds)}
    table = pd.DataFrame({key: mean for key, mean in means.items() if len(mean)}).T
    table.columns = pd.MultiIndex.from_tuples(table.columns)
    gain = (table["%", "default"] - table["%", "no gold" if crowds else "logistic"]).groupby(level=0, sort=False)
    summary = table.groupby(level=0, sort=False).mean().assign(worst=gain.min())
    print(table.round(3).to_string(), summary.round(3).to_string(), sep="\n\n")
