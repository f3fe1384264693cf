"""Weighted kappa and the intraclass correlations, for any design of who rated what.

Where everyone rates everything they are the textbook's. Items with one vote are left out.
"""

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsmr

from softcrowd.curation.points import incidence

KAPPAS = {"linear_kappa": 1, "quadratic_kappa": 2}  # the power of the distance between two steps
ICCS = ("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k")
_Z = 1.959964


def step_distances(steps: int, power: int) -> np.ndarray:
    return np.abs(np.arange(steps) - np.arange(steps)[:, None]).astype(float) ** power


def weighted_kappas(item: np.ndarray, who: np.ndarray, step: np.ndarray, steps: int) -> pd.DataFrame:
    """Cohen's for two annotators, and Conger's for more. Chance pairs any two votes of different annotators.

    The intervals are from the large-sample error (Fleiss, Cohen and Everitt 1969), on the log of 1 - kappa.
    """
    item, who, step = _shared(item, who, step)
    table = _table(list(KAPPAS))
    if not len(item):
        return table
    by_item, by_who = (incidence(one, one.max() + 1) @ incidence(step, steps).T for one in (item, who))
    votes, partners = np.bincount(item), len(who) - np.bincount(who)[who]
    for name, power in KAPPAS.items():
        distance = step_distances(steps, power)
        seen = np.bincount(item, (by_item @ distance)[item, step]) / (votes - 1)
        due = (by_who.sum(axis=0) @ distance)[step] - (by_who @ distance)[who, step]
        if due.any():
            ratio = (seen.sum() / votes.sum()) / (due.sum() / partners.sum())
            influence = (seen / seen.sum() if seen.any() else 0) - votes / votes.sum()
            influence -= 2 * np.bincount(item, due / due.sum() - partners / partners.sum())
            reach = _Z * np.linalg.norm(influence) if len(votes) > 1 else np.nan
            table.loc[name] = np.maximum(1 - ratio * np.exp([0, reach, -reach]), -1)
    return table


def intraclass_correlations(item: np.ndarray, who: np.ndarray, value: np.ndarray, *, named: bool) -> pd.DataFrame:
    """Shrout and Fleiss's (1979) six, or the two that need not know who voted, if the annotators are not ``named``.

    The annotators' variance comes from their gaps on the same items (Henderson's method III). For the mean of k votes,
    k is the items' harmonic mean.
    """
    item, who, value = _shared(item, who, value)
    table = _table(list(ICCS if named else ICCS[::3]))
    if not len(item) or not item.max() or not np.ptp(value):
        return table
    value = (value - value.mean()) / np.ptp(value)
    votes, total, items, people = np.bincount(item), len(item), item.max() + 1, who.max() + 1
    in_items = np.square(value - (np.bincount(item, value) / votes)[item]).sum()
    between, within = (np.square(value).sum() - in_items) / (items - 1), max(in_items / (total - items), 1e-30)
    k = (total - votes @ votes / total) / (items - 1)
    ratios = between / within * _spans(items - 1, total - items)
    found = {"icc1": (ratios - 1) / (ratios + k - 1)}

    design = sparse.vstack([incidence(item, items), incidence(who, people)]).T.tocsr()
    circles = connected_components(design.T @ design, directed=False)[0]
    free = total - items - people + circles
    if named and free > 0:
        design = design @ sparse.diags_array(design.sum(axis=0) ** -0.5)
        left = np.square(value - design @ lsmr(design, value, atol=1e-9, btol=1e-9, maxiter=1000)[0]).sum()
        error, columns = max(left / free, 1e-30), (in_items - left) / (people - circles)
        n = (total - items) / (people - circles)
        # Items differ partly by who happened to rate them, unless all rate all.
        rows = between - (items - np.square(np.bincount(who)).sum() / total) / (items - 1) * (columns - error) / n
        rows_free = max(1, rows**2 / (between**2 / (items - 1) + (between - rows) ** 2 / (people - circles) + 1e-60))
        ratios = rows / error * _spans(rows_free, free)
        found["icc3"] = (ratios - 1) / (ratios + k - 1)

        def absolute(rows: np.ndarray | float) -> np.ndarray:
            return np.asarray((rows - error) / (rows - error + k * ((columns - error) / n + error)))

        # Satterthwaite's degrees of freedom, as McGraw and Wong (1996) have them.
        icc = absolute(rows)
        one, other = k * icc / n * columns, (1 - icc + k * icc * (n - 1) / n) * error
        blended = (one + other) ** 2 / (one**2 / (people - circles) + other**2 / free)
        found["icc2"] = absolute(rows * _spans(rows_free, blended))
    usual = 1 / np.mean(1 / votes)
    for name, icc in found.items():
        reach = 1 + (usual - 1) * icc
        table.loc[name], table.loc[f"{name}k"] = icc, usual * icc / np.where(reach > 0, reach, np.nan)
    return table


def _spans(above: float, below: float) -> np.ndarray:
    """The factors that give an F ratio itself, and the ends of its 95% interval."""
    return np.array([1, 1 / special.fdtri(above, below, 0.975), special.fdtri(below, above, 0.975)])


def _shared(item: np.ndarray, who: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kept = np.bincount(item)[item] > 1
    return pd.factorize(item[kept])[0], pd.factorize(who[kept])[0], values[kept]


def _table(measures: list[str]) -> pd.DataFrame:
    return pd.DataFrame(np.nan, pd.Index(measures, name="measure"), ["value", "low", "high"])
