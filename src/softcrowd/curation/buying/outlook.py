"""What a budget should gain, and what fewer votes an item would have cost, for single-choice and ordinal votes."""

from dataclasses import replace

import numpy as np

from softcrowd.curation.buying.choices import Choices, beliefs
from softcrowd.curation.buying.needs import Outlook
from softcrowd.curation.buying.thinning import FEWEST_ITEMS, caps, draws, turns
from softcrowd.errors import counted
from softcrowd.evaluation.ties import top_class
from softcrowd.notes import Note

_MOST_THINNED = 200_000  # votes. Of a larger crowd, a sample of the items shows the same.


def outlook(choices: Choices, bought: np.ndarray) -> Outlook:
    """``bought`` counts the votes for each of the items."""
    crowd = choices.crowd
    is_checked = (crowd.item_votes > 1) | crowd.has_gold
    if is_checked.sum() < FEWEST_ITEMS:
        note = (
            f"Cannot tell what the votes will gain: under {FEWEST_ITEMS} items have a second vote or gold, so nothing "
            "shows how often a vote is wrong."
        )
        return Outlook([note] if bought.any() else [], {})
    gain, fewer = _gain(choices, bought), _fewer_votes(choices)
    return Outlook([*gain.notes, *fewer.notes], gain.figures | fewer.figures)


def _gain(choices: Choices, bought: np.ndarray) -> Outlook:
    voted, asked = len(choices.soft), np.flatnonzero(bought)
    corrected = np.zeros(len(bought))
    corrected[asked] = choices.corrections()[asked, bought[asked] - 1]
    mended, started, notes = float(corrected[:voted].sum()), int((asked >= voted).sum()), []
    if bought[:voted].any():
        notes.append(
            f"Of the {counted(voted, 'label')}, {_about(mended)} more should then be right: {100 * mended / voted:.1f} "
            "points of accuracy. That can be off by a factor of two or more."
        )
    if started:
        right = "should be right" if choices.modelled is None else "more should be right than by the model alone"
        notes.append(f"Of the {counted(started, 'new item')} listed, {_about(corrected[voted:].sum())} {right}.")
    return Outlook(notes, {"expected_gain": mended, "new_items": started})


def _about(labels: float) -> str:
    """To two digits, which is more than such an estimate is worth."""
    return "under 1" if labels < 0.5 else f"about {round(float(f'{labels:.2g}')):,}"


def _fewer_votes(choices: Choices) -> Outlook:
    """Thinned votes' labels are scored by the beliefs that all votes give. They get no model, which has seen all."""
    crowd, rng = replace(choices.crowd, probs=None, has_content=False), np.random.default_rng(choices.seed)
    rows = []
    if most := caps(crowd.item_votes):
        soft, is_sample = choices.soft, len(crowd.item) > _MOST_THINNED
        if is_sample:
            crowd, items, _ = crowd.only((rng.random(len(soft)) < _MOST_THINNED / len(crowd.item))[crowd.item])
            soft = soft[items]
        label = top_class(beliefs(crowd, choices.seed) if is_sample or choices.crowd.probs is not None else soft)
        everyone, orders = np.arange(len(soft)), [turns(crowd.item, rng) for _ in range(draws(len(crowd.item)))]
        for cap in most:
            thinned = np.array([top_class(beliefs(crowd.only(turn < cap)[0], choices.seed)) for turn in orders])
            rows.append(
                {
                    "votes_an_item": cap,
                    "votes_saved": int((choices.crowd.item_votes - cap).clip(0).sum()),
                    "labels_changed": float((thinned != label).mean()),
                    "accuracy_lost": max(0.0, float((soft[everyone, label] - soft[everyone, thinned]).mean())),
                }
            )
    notes: list[str] = [Note("accuracy_lost", **row, points=100 * row["accuracy_lost"]) for row in rows]
    return Outlook(notes, {"fewer_votes": rows})
