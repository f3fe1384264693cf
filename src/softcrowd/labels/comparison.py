"""Score every method on gold or votes that none of them saw, and recommend one. See docs/labels.md."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, held
from softcrowd.evaluation.paired import FEWEST_RESAMPLED, paired_scores, sign_test, wins_and_losses
from softcrowd.labels.averages import average, members
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.gold_start import find_start
from softcrowd.labels.registry import METHODS, methods_for, needs_model, run
from softcrowd.labels.shortlist import Shortlist
from softcrowd.notes import Note
from softcrowd.progress import Progress, silent
from softcrowd.question import OPINIONS, TRUTH, Question

# A lead is clear when luck would give it this seldom, as at the end of a 95% interval. A dozen methods get a try, but
# they err on much the same items.
CLEAR = 0.025
ENOUGH_GOLD = 1000  # with less, a lead of a point or two is seldom clear
_UNLIKE = 1.5  # gold items with this many times the others' votes, or as many times fewer, do not stand for them


@dataclass(frozen=True)
class Comparison:
    """``table`` has a row a method, with differences from the ``baseline``. The ``notes`` start with the advice.

    The scores speak for the ``target``. For opinions, each of the ``gold_items`` has a held-out vote for its gold.
    """

    table: pd.DataFrame
    baseline: str
    recommended: str
    gold_items: int
    notes: list[str]
    target: str = TRUTH

    def to_frame(self) -> pd.DataFrame:
        frame = self.table.copy()
        frame.attrs = {
            name: getattr(self, name) for name in ("baseline", "recommended", "gold_items", "notes", "target")
        }
        return frame


def compare_methods(question: Question, seed: int, progress: Progress = silent) -> Comparison:
    """No method sees the gold. Nor may the model behind the question's ``probs`` have seen it."""
    crowd = crowd_of(question)
    if len(crowd.classes) < 2:
        raise InputError(f"Every vote is '{crowd.classes[0]}', so all methods agree. Check {option('label')}.")
    if question.target == OPINIONS or not len(crowd.gold_items):
        return _on_held_out_votes(crowd.without_gold(), question.target, seed, progress)
    soft, gold = labels_by_method(crowd.without_gold(), crowd.gold_items, seed, progress), crowd.gold_labels
    del soft[OPINIONS]
    baseline = crowd.scheme.anonymous_method if crowd.anonymous else crowd.scheme.default_method
    chosen = recommend(soft, gold, baseline)
    advice = _advice(soft, gold, baseline, chosen)
    if not crowd.anonymous and _gold_corrects(crowd, soft[chosen], seed):
        chosen = "joint" if chosen == "joint" else "calibrated"
        advice = Note("use_with_gold", method=chosen)
    table = paired_scores(soft, gold, baseline, seed).rename_axis("method")
    table.insert(0, "recommended", table.index == chosen)
    table = table.sort_values(["accuracy", "nll"], ascending=[False, True], kind="stable")
    return Comparison(table, baseline, chosen, len(gold), [advice, *_caveats(crowd, table, chosen)])


def _on_held_out_votes(crowd: Crowd, target: str, seed: int, progress: Progress) -> Comparison:
    """One vote an item is held out, so that the intervals can take the items as independent."""
    out = crowd.turns(seed) == 1
    # If every item of two votes lost one, no method could learn anything of the annotators.
    out &= ((crowd.item_votes > 2) | (np.random.default_rng(seed).random(len(crowd.items)) < 0.5))[crowd.item]
    if out.sum() < FEWEST_RESAMPLED:
        raise InputError(
            f"There is no gold to score the methods on, and too few items have a vote to spare. Give some items' true "
            f"classes with {option('gold')}, or have more items labelled twice."
        )
    soft = labels_by_method(crowd.only(~out)[0], crowd.item[out], seed, progress)
    table = (
        paired_scores(soft, crowd.label[out], OPINIONS, seed).rename_axis("method").sort_values("nll", kind="stable")
    )
    chosen = next(iter(table.index[table["nll_high"] < 0]), OPINIONS)
    table.insert(0, "recommended", table.index == chosen)
    notes = [Note("use_for_opinions" if chosen == OPINIONS else "use_other_for_opinions", method=chosen)]
    return Comparison(
        table, OPINIONS, chosen, int(out.sum()), [*notes, *[Note("not_for_truth")] * (target == TRUTH)], OPINIONS
    )


def labels_by_method(crowd: Crowd, items: np.ndarray, seed: int, progress: Progress = silent) -> dict[str, np.ndarray]:
    """The soft labels of the ``items``, by every method that applies to this crowd."""
    names = [
        name
        for name in methods_for(crowd.scheme)
        if not (crowd.anonymous and METHODS[name].needs_annotators) and not (crowd.probs is None and needs_model(name))
    ]
    soft = {}
    for name in names:
        with held():  # the scores say more
            soft[name] = run(crowd, name, seed=seed)[items]
        progress("methods fitted", len(soft), len(names))
    if not crowd.anonymous:
        soft["agg"] = average(soft[name] for name in members("agg"))
    return soft


def recommend(soft: Mapping[str, np.ndarray], gold: np.ndarray, baseline: str) -> str:
    """The most accurate of the methods that are clearly more accurate than the default, or else the default."""
    default = _default(soft, gold, baseline)
    records = {name: wins_and_losses(soft[name], soft[default], gold) for name in soft}
    clear = [name for name in soft if sign_test(*records[name]) < CLEAR]
    if not clear:
        return default
    return max(clear, key=lambda name: (records[name][0] - records[name][1], _likelihood(soft[name], gold)))


def _gold_corrects(crowd: Crowd, best: np.ndarray, seed: int) -> bool:
    """Whether `calibrated`, given gold, clearly beats the ``best`` labels without it. Each half scores the other."""
    if find_start(Shortlist(crowd)).by_gold:
        return True
    half, anchored = np.random.default_rng(seed).permutation(len(best)) % 2 == 0, np.empty(best.shape)
    for given in (half, ~half):
        taught = replace(crowd, gold_items=crowd.gold_items[given], gold_labels=crowd.gold_labels[given])
        with held():
            anchored[~given] = run(taught, "calibrated", seed=seed)[crowd.gold_items[~given]]
    return sign_test(*wins_and_losses(anchored, best, crowd.gold_labels)) < CLEAR


def _default(soft: Mapping[str, np.ndarray], gold: np.ndarray, baseline: str) -> str:
    """``joint`` is the baseline with more evidence, so it has only to be ahead, not clearly so."""
    if "joint" not in soft:
        return baseline
    wins, losses = wins_and_losses(soft["joint"], soft[baseline], gold)
    ahead = wins > losses or (wins == losses and _likelihood(soft["joint"], gold) > _likelihood(soft[baseline], gold))
    return "joint" if ahead else baseline


def _likelihood(soft: np.ndarray, gold: np.ndarray) -> float:
    return float(np.log(soft[np.arange(len(gold)), gold] + 0.01 / soft.shape[1]).mean())


def _advice(soft: Mapping[str, np.ndarray], gold: np.ndarray, baseline: str, chosen: str) -> Note:
    def with_record(kind: str, winner: str, loser: str) -> Note:
        wins, losses = wins_and_losses(soft[winner], soft[loser], gold)
        return Note(kind, method=chosen, winner=winner, loser=loser, wins=wins, losses=losses)

    if chosen != (default := _default(soft, gold, baseline)):
        return with_record("use_clear_winner", chosen, default)
    if chosen != baseline:
        return Note("use_content", method=chosen, baseline=baseline)
    leads = {name: np.subtract(*wins_and_losses(soft[name], soft[chosen], gold)) for name in soft}
    best = max(leads, key=leads.__getitem__)
    return with_record("use_despite_lead", best, chosen) if leads[best] > 0 else Note("use_unbeaten", method=chosen)


def _caveats(crowd: Crowd, table: pd.DataFrame, chosen: str) -> list[Note]:
    notes, row, gold = [], table.loc[chosen], crowd.gold_labels
    if row["nll_low"] > 0:
        notes.append(Note("worse_probabilities", method=chosen))
    if len(gold) < ENOUGH_GOLD and not crowd.has_gold.all():
        notes.append(Note("little_gold_to_compare", items=len(gold), enough=ENOUGH_GOLD))
    if len(absent := np.setdiff1d(crowd.label, gold)):
        notes.append(Note("gold_lacks_classes", names=crowd.classes[absent].tolist()))
    if not crowd.has_gold.all():
        on_gold, on_rest = (crowd.item_votes[mask].mean() for mask in (crowd.has_gold, ~crowd.has_gold))
        if max(on_gold / on_rest, on_rest / on_gold) >= _UNLIKE:
            notes.append(Note("gold_unlike_others", on_gold=on_gold, on_rest=on_rest))
    return notes
