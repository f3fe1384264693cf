"""How often the audit of ratings, numbers, ticks and spans flags the right annotators, on simulated crowds.

    python benchmarks/scheme_audits.py [--crowds 8] [--scheme NAME]

Each design is drawn with honest annotators only, and then with one annotator of each fault in turn. Honest annotators
differ in skill and leaning, and items in difficulty. A false alarm is any flag on an honest annotator.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd import audit
from softcrowd.question import Question
from softcrowd.schemes.registry import SCHEMES

TOKENS = 20  # in a sentence
TYPES = ("LOC", "ORG", "PER")


@dataclass(frozen=True)
class Design:
    """In a ``skewed`` design most items have the lowest rating, no tick or no span. With ``batches``, each annotator
    meets items of one stretch of the scale."""

    annotators: int
    items: int
    each: int
    skewed: bool = False
    batches: bool = False


DESIGNS = {
    "3 annotators, 150 items": Design(3, 150, 3),
    "5 annotators, 40 items": Design(5, 40, 5),
    "6 annotators, 2 an item": Design(6, 400, 2),
    "8 annotators, skewed": Design(8, 600, 3, skewed=True),
    "12 annotators in batches": Design(12, 400, 3, batches=True),
    "60 annotators, 5 an item": Design(60, 600, 5),
}


def seating(design: Design, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each vote's item and annotator."""
    keys = rng.random((design.items, design.annotators))
    if design.batches:
        keys += np.abs(np.linspace(0, design.annotators, design.items)[:, None] - np.arange(design.annotators) - 0.5)
        keys = np.roll(keys, -design.annotators // 2, axis=1)  # annotator 0 gets the middle of the scale
    return np.arange(design.items).repeat(design.each), keys.argsort(axis=1)[:, : design.each].ravel()


def measurements(design: Design, fault: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On a scale where the truth has a standard deviation of about 1. Annotator 0 has the fault."""
    item, who = seating(design, rng)
    truth = np.sort(rng.exponential(1, design.items) - 2 if design.skewed else rng.normal(0, 1, design.items))
    noise = rng.uniform(0.35, 0.7, design.annotators)[who] * rng.lognormal(0, 0.3, design.items)[item]
    value = truth[item] + rng.normal(0, 0.08, design.annotators)[who] + rng.normal(0, noise)
    faults = {"strict": value - 0.8, "lenient": value + 0.8, "near chance": rng.permutation(value)}
    faults |= {"reverses the scale": 2 * value.mean() - value, "always one answer": np.zeros(len(value))}
    return item, who, np.where(who == 0, faults.get(fault, value), value)


def ratings(design: Design, fault: str, rng: np.random.Generator) -> Question:
    item, who, value = measurements(design, fault, rng)
    return as_votes("ordinal", item, who, (value + 3).round().clip(1, 5).astype(int), list("12345"))


def numbers(design: Design, fault: str, rng: np.random.Generator) -> Question:
    item, who, value = measurements(design, fault, rng)
    slips = np.where(rng.random(len(value)) < 0.01, 10, 1)
    return as_votes("numeric", item, who, ((50 + 10 * value) * slips).round(1), [])


def ticks(design: Design, fault: str, rng: np.random.Generator) -> Question:
    item, who = seating(design, rng)
    common = np.array([0.4, 0.3, 0.2, 0.1, 0.05, 0.02]) * (0.25 if design.skewed else 1)
    truth = rng.random((design.items, len(common))) < common
    truth = truth[truth.sum(axis=1).argsort(kind="stable")][item]
    ease = rng.uniform(0.8, 1.15, design.items)[item]
    recall = rng.uniform(0.7, 0.9, design.annotators)[who] * ease
    extra = rng.uniform(0.05, 0.15, design.annotators)[who] * common.mean()
    recall[who == 0] *= 0.4 if fault == "ticks too little" else 1
    extra[who == 0] += common.mean() if fault == "ticks too much" else 0
    ticked = rng.random(truth.shape) < np.where(truth, recall[:, None], extra[:, None])
    if fault == "near chance":
        ticked[who == 0] = rng.permutation(ticked)[who == 0]
    classes = np.array(list("abcdef"))
    return as_votes("multilabel", item, who, ["|".join(classes[row]) for row in ticked], list(classes))


def spans(design: Design, fault: str, rng: np.random.Generator) -> Question:
    """A sentence has four slots of five tokens, and each may hold a span."""
    item, who = seating(design, rng)
    slots, people = (design.items, 4), design.annotators
    truth = rng.random(slots) < (0.08 if design.skewed else 0.35)
    truth = truth[truth.sum(axis=1).argsort(kind="stable")][item]
    kind, length, ease = (
        one[item] for one in (rng.integers(3, size=slots), rng.integers(1, 4, slots), rng.beta(9, 1, slots))
    )

    def happens(low: float, high: float, faulty: dict[str, float]) -> np.ndarray:
        rates = rng.uniform(low, high, people)
        rates[0] = faulty.get(fault, rates[0])
        return rng.random(truth.shape) < rates[who, None]

    found = happens(0.8, 0.97, {"misses spans": 0.4}) & (rng.random(truth.shape) < ease)
    usual = truth.mean()
    marked = np.where(truth, found, happens(0.02 * usual, 0.1 * usual, {"marks too much": 2 * usual}))
    length = length + happens(0.03, 0.15, {"moves edges": 0.6})
    kind = (kind + happens(0.02, 0.1, {"mistakes types": 0.6})) % len(TYPES)
    place = np.arange(5)
    tags = np.where(marked[..., None] & (place < length[..., None]), 1 + 2 * kind[..., None] + (place > 0), 0)
    classes = SCHEMES["spans"].classes(TYPES)
    token = (item[:, None] * TOKENS + np.arange(TOKENS)).ravel()
    return as_votes("spans", token, who.repeat(TOKENS), np.array(classes)[tags.ravel()], classes)


def as_votes(scheme: str, item: np.ndarray, who: np.ndarray, labels: object, classes: list[str]) -> Question:
    votes = pd.DataFrame({"item": item, "annotator": who, "label": labels}).astype("str")
    ids = np.arange(item.max() + 1)
    items, sentences = pd.DataFrame({"item": ids.astype(str)}), None
    if SCHEMES[scheme].of_tokens:
        position = ids % TOKENS
        items = items.assign(sentence=(ids // TOKENS).astype(str), position=position, token="w")
        items = items.assign(start=2 * position, end=2 * position + 1)
        sentences = pd.DataFrame({"sentence": items["sentence"].unique(), "text": "w " * TOKENS})
    return Question(votes, items, classes, SCHEMES[scheme], sentences=sentences)


ON_A_SCALE = ("strict", "lenient", "near chance", "reverses the scale", "always one answer")
CROWDS: dict[str, tuple[Callable[[Design, str, np.random.Generator], Question], tuple[str, ...]]] = {
    "ordinal": (ratings, ON_A_SCALE),
    "numeric": (numbers, ON_A_SCALE),
    "multilabel": (ticks, ("ticks too much", "ticks too little", "near chance")),
    "spans": (spans, ("misses spans", "moves edges", "marks too much", "mistakes types")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowds", type=int, default=8, help="of each design and fault")
    parser.add_argument("--scheme", choices=CROWDS, action="append")
    parser.add_argument("--seed", type=int, default=0, help="of the first crowd")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for scheme in arguments.scheme or CROWDS:
        simulate, faults = CROWDS[scheme]
        rows = {}
        for name, design in DESIGNS.items():
            hits, alarms, honest = dict.fromkeys(faults, 0), [], 0
            for number, fault in enumerate(("", *faults)):
                for seed in range(arguments.seed, arguments.seed + arguments.crowds):
                    votes = simulate(design, fault, np.random.default_rng([seed, number]))
                    people = audit(votes).annotators
                    flags = people.set_index("annotator")["flag"]
                    if fault:
                        hits[fault] += fault in flags.pop("0").split("; ")
                    alarms, honest = [*alarms, *flags[flags != ""]], honest + len(flags)
            rows[name] = {
                **hits,
                "false alarms": len(alarms),
                "honest": honest,
                "which": ", ".join(sorted(set(alarms))),
            }
        print(f"\n{scheme}: hits of {arguments.crowds}, and false alarms among the honest annotators")
        print(pd.DataFrame(rows).T.to_string(), flush=True)


if __name__ == "__main__":
    main()
