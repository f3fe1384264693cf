"""A model's held-out predictions, and the confidence at which they show it to be right often enough."""

from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.callers import option, say
from softcrowd.errors import InputError, warn
from softcrowd.evaluation.ties import leaders, top_class
from softcrowd.notes import Note
from softcrowd.question import OPINIONS
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.single import SINGLE
from softcrowd.tables import write_table
from softcrowd.training.calibrating import HeldOut
from softcrowd.training.description import Description

HELD_OUT = "held_out.parquet"
# That the lower bound is too high. New items are a sample too: as many of them then fall short 2.5% of the time.
_RISK = 0.003
_MEANINGS = {
    "gold": "the gold",
    "votes": "the votes' majority",
    "labels": "the given label",
    "opinions": "a single annotator's vote",
}


def held_out_table(description: Description, held: HeldOut) -> pd.DataFrame:
    """The columns of ``predict``, what each item is scored ``against``, and how ``right`` its label is, from 0 to 1.

    For numbers, that is its ``error``. Votes count by their plain majority. The labels that the model learnt from
    would flatter it, as it shares more of their mistakes.
    """
    scheme, classes = SCHEMES[description.scheme], description.classes
    outputs, known = description.outputs(held.logits), scheme.is_known(held.gold)
    table = (SINGLE if scheme.of_tokens else scheme).decode(pd.DataFrame({"item": held.ids}), classes, outputs)
    table["against"] = np.where(known, "gold", description.labels_are)
    if not scheme.has_classes:
        return table.assign(error=outputs[:, 0] - held.votes)
    if description.is_soft:
        chances = held.soft.copy()
    elif scheme.sums_to_one:  # a tie shares the credit
        chances = leaders(held.soft) / leaders(held.soft).sum(axis=1, keepdims=True)
    else:
        chances = (np.sign(held.soft - 0.5) + 1) / 2
    chances = scheme.anchored(chances, held.gold)
    if scheme.sums_to_one:
        table["right"] = chances[np.arange(len(table)), top_class(outputs)]
    else:
        table["confidence"] = scheme.confidence(table)
        table["right"] = np.where(outputs > 0.5, chances, 1 - chances).prod(axis=1)
    return table[scheme.has_label(held.soft) | known]


def write_held_out(folder: Path, description: Description, table: pd.DataFrame) -> None:
    write_table(folder / HELD_OUT, table, {"classes": description.classes, "scheme": description.scheme})


def threshold_for(description: Description, held_out: pd.DataFrame | None, precision: float) -> float:
    """The least confidence from which labels are right that often, or infinity if there is none. It says which."""
    scheme, name = SCHEMES[description.scheme], option("precision_at")
    if not (isinstance(precision, Real) and 0 < precision < 1):
        raise InputError(f"{name} must lie between 0 and 1, such as 0.95, and is {precision!r}.")
    if scheme.of_tokens or not scheme.has_classes:
        raise InputError(f"{name} is for classes and ticks, and this model has the scheme {scheme.name!r}.")
    if held_out is None or held_out.empty:
        raise InputError(f"{name} needs the model's held-out predictions, and this one kept none. Fit it again.")
    bounds = _precision_bounds(held_out)
    reached = bounds[bounds["bound"] >= precision]
    if reached.empty:
        warn(Note("precision_unreached", precision=precision, items=len(held_out), bound=bounds["bound"].max()))
        return np.inf
    against = "opinions" if description.target == OPINIONS else description.labels_are
    meaning = " or ".join(_MEANINGS["gold" if one == "gold" else against] for one in sorted(set(held_out["against"])))
    say(Note("precision_reached", meaning=meaning, sure=1 - _RISK, **reached.iloc[-1]))
    if against == "votes" and "gold" not in set(held_out["against"]):
        say(Note("precision_needs_gold"))
    return float(reached["confidence"].iloc[-1])


def _precision_bounds(held_out: pd.DataFrame) -> pd.DataFrame:
    """For each ``confidence``, from the highest: the ``share`` of the items that reach it, and a lower ``bound`` on how
    often those are right (Clopper and Pearson's)."""
    totals = held_out.groupby("confidence")["right"].agg(["sum", "size"])[::-1].cumsum()
    right, items = totals["sum"].to_numpy(), totals["size"].to_numpy()
    bound = np.nan_to_num(special.betaincinv(right, items - right + 1, _RISK))
    return pd.DataFrame({"confidence": totals.index, "share": items / len(held_out), "bound": bound})
