"""Whether votes that come without a scheme are classes, steps of a scale, or measurements."""

import numpy as np
import pandas as pd

from softcrowd.ids import among, distinct
from softcrowd.readers import cells, names
from softcrowd.readers.tidy import tidy_label
from softcrowd.schemes.ordinal import ORDINAL

MOST_STEPS = 11  # a scale from 0 to 10
MOST_GRADES = 25  # more whole numbers than this are no steps that anyone could tell apart
_SAMPLE_ITEMS = 5_000


def are_many_numbers(labels: pd.Series) -> bool:
    """Too many or too fine to be classes, unless they are codes."""
    found = pd.Series(distinct(labels), dtype="str")
    found = found[~found.str.casefold().isin({"", *cells.OFTEN_MISSING})]
    if len(found) < 3 or not cells.are_numbers(found):
        return False
    numbers = cells.as_numbers(found).dropna()
    is_fine = ((numbers * 20).round(6) % 1 != 0).mean() > 0.5  # off any usual scale of tenths or quarters
    return len(found) > (min(5, len(labels) / 2) if is_fine else MOST_STEPS if (numbers % 1).any() else MOST_GRADES)


def pairs_of(votes: pd.DataFrame, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each vote's value, beside that of the vote before it on the same item."""
    before = values.groupby(votes["item"].to_numpy()).shift()
    both = (before.notna() & values.notna()).to_numpy()
    return values.to_numpy(float)[both], before.to_numpy(float)[both]


def are_measurements(votes: pd.DataFrame, column: str | None) -> bool:
    """Two measurements of an item are seldom the same, but near each other. Codes are the same, or unrelated.

    Fractions and scores are no ids, so in a long table's ``column`` they need not be near. In a wide table they may be
    features.
    """
    if not are_many_numbers(votes["label"]):
        return False
    some = votes[among(votes["item"], distinct(votes["item"])[:_SAMPLE_ITEMS])]
    numbers = cells.as_numbers(some["label"])
    one, other = pairs_of(some, numbers.rank())
    differ, is_usual = one != other, one == pd.Series(one).mode().max()  # such as a 0 that most give
    if differ.sum() < (~is_usual).sum() / 2:
        return False
    if column is not None and ((numbers % 1).any() or names.has_word(column, ("score", "rating"))):
        return True
    is_varied = differ.sum() > 3 and np.ptp(one[differ]) and np.ptp(other[differ])
    return bool(is_varied and np.corrcoef(one[differ], other[differ])[0, 1] > 2.5 / differ.sum() ** 0.5)


def are_steps(votes: pd.DataFrame, found: list[str], *, is_named: bool) -> bool:
    """Numbers may merely name classes. On a scale, most disagreements are near misses."""
    try:
        steps = ORDINAL.in_order(found)
    except ValueError:
        return False
    if is_named:
        return True
    step = votes["label"].map({label: steps.index(tidy_label(label)) for label in votes["label"].unique()})
    one, other = (steps_of.astype(int) for steps_of in pairs_of(votes, step))
    if (one == other).all():
        return False
    met = np.zeros((len(steps), len(steps)))
    np.add.at(met, (one[one != other], other[one != other]), 1)
    shares, places = np.bincount(step) / len(step), np.arange(len(steps))
    squares = np.subtract.outer(places, places) ** 2
    due = np.outer(shares, shares) * (squares > 0)
    due *= met.sum() / due.sum()
    usual = np.average(squares, weights=due)
    error = np.sqrt(np.average((squares - usual) ** 2, weights=due) / met.sum())
    # Classes that are confused in pairs, such as 0 with 1 and 2 with 3, have neighbours that hardly ever meet.
    has_gap = any(np.diagonal(met + met.T, 1) < 0.4 * np.diagonal(due + due.T, 1) - 3)
    return not has_gap and np.average(squares, weights=met) < min(0.85 * usual, usual - 3 * error)
