"""Each scheme's default method beside its plain baseline, with the mean and the worst loss.

python benchmarks/schemes.py [GROUP ...] [--scheme NAME] [--peer]

public      the sets of schemes/, and web and adult as scales
thinned     those with two votes an item, and with thirty items
recast      public sets of another scheme: steps as numbers, numbers in five steps, a single choice as ticks
simulated   a grid of simulated designs
unseen      recast sets and simulated designs that had no part in the design of `ticks`, `robust` and `segments`

A loss is in percent of the baseline's error, or in points of accuracy or F1. A gain is a negative loss.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from common import data_folder
from scheme_crowds import PANELS, UNSEEN_PANELS, simulated_crowds

from softcrowd import read_votes
from softcrowd.evaluation.spans import span_f1, spans_of
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.estimate import estimate
from softcrowd.question import Question
from softcrowd.readers.gold import read_gold

PUBLIC = {
    "ordinal": ("crowd/web", "more_crowds/adult", "schemes/cebab", "schemes/art_prices"),
    "numeric": ("schemes/movie_reviews", "schemes/snow_affect", "schemes/wordsim"),
    "multilabel": ("schemes/football", "schemes/medical_relations"),
    "spans": ("schemes/ner_mturk", "schemes/oei", "schemes/pico"),
}
_PANELS_OF_MODELS = ("judges/summeval_coherence", "judges/trec_relevance", "llm/cebab_stars", "llm/10k_prompts")
RECAST = {
    "ordinal": (*_PANELS_OF_MODELS, "llm/lesion", *PUBLIC["numeric"]),
    "numeric": (*PUBLIC["ordinal"], *_PANELS_OF_MODELS, "llm/lesion"),
    "multilabel": (
        *(f"crowd/{name}" for name in ("dog", "music", "bluebird", "rte", "weather_cf")),
        *(f"more_crowds/{name}" for name in ("face", "product", "labelme", "leaves", "duchenne")),
    ),
}
_YES_OR_NO = ("judges/civilcomments", "more_crowds/zencrowd_us", "more_crowds/income94", "more_crowds/temporal")
UNSEEN = {"multilabel": ("more_crowds/tweet_sentiment", *_YES_OR_NO)}
FEW_VOTES, FEW_ITEMS, DRAWS, STEPS = 2, 30, 5, 5
ERRORS = ("MAE", "RMSE")
Scorer = Callable[[Question, np.ndarray, pd.DataFrame], dict[str, float]]


@dataclass(frozen=True)
class Case:
    """Several ``draws`` of the votes are scored as one set, so that the luck of thirty items does not decide."""

    name: str
    draws: tuple[Question, ...]
    gold: pd.DataFrame


def steps(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    errors = np.abs(top_class(soft) - votes.scheme.codes(gold["gold"], votes.classes))
    return {"MAE": errors.mean(), "% right": 100 * (errors == 0).mean()}


def numbers(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    errors = np.abs(soft[:, 0] - gold["gold"].to_numpy(float))
    return {"MAE": errors.mean(), "RMSE": np.sqrt(np.square(errors).mean())}


def ticks(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    truth = votes.scheme.targets(votes.scheme.gold_codes(gold, votes.classes), len(votes.classes))
    said, true = (soft > 0.5) & ~np.isnan(truth), truth == 1
    hits, sizes = (said & true).sum(axis=0), said.sum(axis=0) + true.sum(axis=0)
    occurs = true.any(axis=0)
    return {"micro F1": 200 * hits.sum() / sizes.sum(), "macro F1": 200 * (hits[occurs] / sizes[occurs]).mean()}


def spans(votes: Question, soft: np.ndarray, gold: pd.DataFrame) -> dict[str, float]:
    """By overlap, a span scores the share of its tokens that the other side gives its type (Nguyen et al. 2017)."""
    sentences = pd.factorize(gold["item"].str.rpartition(":")[0] + gold["draw"].astype("str").radd(":"))[0]
    truth = votes.scheme.codes(gold["gold"], votes.classes)
    tags = votes.scheme.clear_codes(soft, votes.classes, sentences)
    both = [spans_of(one, votes.classes, sentences) for one in (tags, truth)]
    agreed = np.append(0, np.cumsum((tags + 1) // 2 == (truth + 1) // 2))
    precision, recall = (
        ((agreed[one.last + 1] - agreed[one.first]) / (one.last + 1 - one.first)).mean() for one in both
    )
    return {"exact F1": 100 * span_f1(*both), "overlap F1": 200 * precision * recall / (precision + recall)}


SCORERS: dict[str, Scorer] = {"ordinal": steps, "numeric": numbers, "multilabel": ticks, "spans": spans}


@cache
def public_set(name: str, scheme: str) -> Case:
    """In llm/, the models vote and the people's middle vote is the truth. Spans are scored on their test split."""
    folder = data_folder() / name
    if name.startswith("llm/"):
        people = pd.read_csv(folder / "votes.csv").groupby("item")["label"]
        path = folder / "llm_votes.csv"
        gold = people.mean() if scheme == "numeric" else people.quantile(0.5, interpolation="lower")
    else:
        (gold,), (path,) = folder.glob("truth.*"), folder.glob("[lv]*")
    if scheme == "ordinal" and name in PUBLIC["numeric"]:
        return in_steps(public_set(name, "numeric"))
    votes = read_votes(path, scheme=scheme)
    if scheme == "spans":
        gold = pd.read_parquet(gold).query("split == 'test'").drop(columns="split")
    return Case(folder.name, (votes,), read_gold(gold, votes))


def in_steps(case: Case) -> Case:
    """Numbers, rounded to even steps over all but their wildest."""
    votes = case.draws[0].votes
    least, most = votes["label"].astype(float).quantile([0.002, 0.998])

    def step(numbers: pd.Series) -> pd.Series:
        return (
            ((STEPS - 1) * ((numbers.astype(float) - least) / (most - least)).clip(0, 1))
            .round()
            .astype(int)
            .astype("str")
        )

    question = read_votes(votes.assign(label=step(votes["label"])), scheme="ordinal", classes=range(STEPS))
    return Case(case.name, (question,), case.gold.assign(gold=step(case.gold["gold"])))


def thinned(case: Case) -> Iterator[Case]:
    """An annotator keeps or loses a whole sentence."""
    (votes,) = case.draws
    unit = votes.votes["item"].str.rpartition(":")[0] if votes.scheme.of_tokens else votes.votes["item"]
    reading = votes.votes.groupby([unit, "annotator"]).ngroup()
    units = unit.groupby(reading).first()

    def few_votes(seed: int) -> Question:
        shuffled = units.sample(frac=1, random_state=seed)
        return votes.only(reading.isin(shuffled.groupby(shuffled).head(FEW_VOTES).index))

    yield replace(
        case, name=f"{case.name}, two votes", draws=tuple(map(few_votes, range(1 if len(unit) > 1e4 else DRAWS)))
    )
    scored = unit[votes.votes["item"].isin(case.gold["item"])].drop_duplicates()
    if len(scored) > FEW_ITEMS:
        draws = (votes.only(unit.isin(scored.sample(FEW_ITEMS, random_state=seed))) for seed in range(DRAWS))
        yield replace(case, name=f"{case.name}, thirty items", draws=tuple(draws))


def cases(group: str, scheme: str) -> Iterator[Case]:
    names = {"public": PUBLIC, "thinned": PUBLIC, "recast": RECAST, "unseen": UNSEEN}.get(group, {}).get(scheme, ())
    for name in names:
        yield from thinned(public_set(name, scheme)) if group == "thinned" else [public_set(name, scheme)]
    for name, votes, truth in simulated_crowds(scheme, {"simulated": PANELS, "unseen": UNSEEN_PANELS}.get(group, ())):
        yield Case(f"simulated: {name}", (votes,), read_gold(truth, votes))


def scores(case: Case, method: str, engine: str = "native") -> dict[str, float]:
    softs, golds = [], []
    for draw, votes in enumerate(case.draws):
        voted = votes.rows["item"].iloc[np.sort(votes.voted_rows)]
        gold = voted.to_frame().merge(case.gold).assign(draw=draw)
        softs.append(estimate(votes, method, engine=engine).of_items(gold["item"]))
        golds.append(gold)
    return SCORERS[votes.scheme.name](votes, np.concatenate(softs), pd.concat(golds, ignore_index=True))


def rows(
    groups: Iterable[str] = ("public",), schemes: Iterable[str] = tuple(PUBLIC), peer: bool = False
) -> Iterator[dict[str, object]]:
    """One for each set and score, with the ``baseline``'s and the ``default``'s, and the ``loss`` of the default.

    The ``peer`` crowd-kit has no method for these schemes. Its Dawid-Skene takes steps and tags as classes, and ticks
    singly.
    """
    for group in groups:
        for name in schemes:
            for case in cases(group, name):
                scheme = case.draws[0].scheme
                with warnings.catch_warnings(action="ignore"):
                    plain, start = scores(case, scheme.plain_method), time.process_time()
                    ours, seconds = scores(case, scheme.default_method), time.process_time() - start
                    theirs = scores(case, "ds", "crowdkit") if peer and scheme.has_classes else {}
                for score, baseline in plain.items():
                    loss = 100 * (ours[score] / baseline - 1) if score in ERRORS else baseline - ours[score]
                    row = {"group": group, "set": case.name, "scheme": name, "score": score, "baseline": baseline}
                    row |= {"crowd-kit": theirs[score]} if theirs else {}
                    yield row | {"default": ours[score], "loss": loss, "CPU s": round(seconds, 1)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", default=["public", "thinned", "recast", "simulated", "unseen"])
    parser.add_argument("--scheme", choices=PUBLIC, action="append")
    parser.add_argument("--peer", action="store_true", help="run crowd-kit too")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    table = pd.DataFrame(rows(arguments.groups, arguments.scheme or PUBLIC, arguments.peer))
    print(table.round(4).round({"loss": 1}).to_string(index=False), end="\n\n")
    losses = table.groupby(["scheme", "score", "group"], sort=False)["loss"]
    print(losses.agg(sets="size", mean_loss="mean", worst_loss="max").sort_index().round(1).to_string())
