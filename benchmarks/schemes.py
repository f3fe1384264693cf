"""Each scheme's default method beside the plain baseline, and crowd-kit where it has a method.

python benchmarks/schemes.py                  (the public sets; about a minute)
python benchmarks/schemes.py --thinned        (the same with three votes an item)
python benchmarks/schemes.py --simulated      (simulated crowds)
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from common import data_folder
from scheme_crowds import simulated_crowds

from softcrowd import read_votes
from softcrowd.evaluation.spans import span_f1, spans_of
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.estimate import estimate
from softcrowd.question import Question
from softcrowd.readers.gold import read_gold

THINNED_TO = 3
Scorer = Callable[[Question, np.ndarray, pd.DataFrame], dict[str, float]]


@dataclass(frozen=True)
class Case:
    name: str
    votes: Question
    gold: pd.DataFrame


def steps(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    truth, labels = votes.scheme.codes(gold["gold"], votes.classes), top_class(soft)
    errors = np.abs(labels - truth)[truth >= 0]
    return {"% right": 100 * (errors == 0).mean(), "MAE": errors.mean()}


def numbers(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    return {"RMSE": np.sqrt(np.nanmean(np.square(soft[:, 0] - gold["gold"].to_numpy(float))))}


def ticks(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    truth = votes.scheme.targets(votes.scheme.gold_codes(gold, votes.classes), len(votes.classes))
    said, true = (soft > 0.5) & ~np.isnan(truth), truth == 1
    scores = {
        f"F1 {name}": 2 * (said & true)[:, column].sum() / (said[:, column].sum() + true[:, column].sum())
        for column, name in enumerate(votes.classes)
        if true[:, column].any()
    }
    return scores if len(scores) <= 2 else {"macro F1": np.mean(list(scores.values()))}


def spans(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    """By overlap, a span scores the share of its tokens that the other side gives its type (Nguyen et al. 2017)."""
    sentences, truth = pd.factorize(votes.items["sentence"])[0], votes.scheme.codes(gold["gold"], votes.classes)
    tags = np.where(truth < 0, -1, votes.scheme.clear_codes(soft, votes.classes, sentences))
    both = [spans_of(one, votes.classes, sentences) for one in (tags, truth)]
    agreed = np.append(0, np.cumsum((tags + 1) // 2 == (truth + 1) // 2))
    precision, recall = (
        ((agreed[one.last + 1] - agreed[one.first]) / (one.last + 1 - one.first)).mean() for one in both
    )
    return {"exact F1": 100 * span_f1(*both), "overlap F1": 200 * precision * recall / (precision + recall)}


SCORERS: dict[str, Scorer] = {"ordinal": steps, "numeric": numbers, "multilabel": ticks, "spans": spans}


def public_sets() -> Iterator[Case]:
    data = data_folder()
    for name, scheme in (
        ("crowd/web", "ordinal"),
        ("schemes/cebab", "ordinal"),
        ("schemes/movie_reviews", "numeric"),
        ("schemes/medical_relations", "multilabel"),
        ("schemes/ner_mturk", "spans"),
        ("schemes/pico", "spans"),
    ):
        (truth,), (path,) = (data / name).glob("truth.*"), (data / name).glob("[lv]*")
        votes = read_votes(path, scheme=scheme)
        gold = pd.read_parquet(truth).query("split == 'test'").drop(columns="split") if scheme == "spans" else truth
        yield Case(name.split("/")[1], votes, read_gold(gold, votes))


def thinned(case: Case) -> Case:
    """An annotator keeps or loses a whole sentence."""
    table = case.votes.votes
    unit = table["item"].str.rpartition(":")[0] if case.votes.scheme.of_tokens else table["item"]
    table = table.assign(unit=unit)
    kept = (
        table[["unit", "annotator"]].drop_duplicates().sample(frac=1, random_state=0).groupby("unit").head(THINNED_TO)
    )
    return replace(case, votes=replace(case.votes, votes=table.merge(kept).drop(columns="unit")))


def scored(case: Case, peer: bool) -> Iterator[dict[str, object]]:
    """crowd-kit has no method for these schemes. Its Dawid-Skene takes steps and tags as classes, and ticks singly."""
    votes, scheme = case.votes, case.votes.scheme
    items = votes.items if scheme.of_tokens else votes.votes[["item"]].drop_duplicates()
    gold = case.gold.set_index("item").reindex(items["item"])
    runs = [(scheme.plain_method, "native"), (scheme.default_method, "native")]
    if peer and scheme.has_classes:
        runs.insert(1, ("ds", "crowdkit"))
    for method, engine in runs:
        start = time.process_time()
        soft = estimate(votes, method, engine=engine).of_items(items["item"])
        seconds = time.process_time() - start
        name = method if engine == "native" else f"crowd-kit {method}"
        yield {"set": case.name, "method": name, **SCORERS[scheme.name](votes, soft, gold), "CPU s": round(seconds, 1)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--thinned", action="store_true")
    parser.add_argument("--simulated", action="store_true")
    parser.add_argument("--no-peer", action="store_true", help="leave crowd-kit out")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.simulated:
        cases = (Case(name, votes, read_gold(gold, votes)) for name, votes, gold in simulated_crowds())
    else:
        cases = map(thinned, public_sets()) if arguments.thinned else public_sets()
    with_peer = not (arguments.no_peer or arguments.simulated or arguments.thinned)
    if with_peer:
        import softcrowd.labels.crowdkit_engine  # noqa: F401 (so that its import is not timed)
    for one in cases:
        print(pd.DataFrame(scored(one, with_peer)).round(4).to_string(index=False), end="\n\n", flush=True)
