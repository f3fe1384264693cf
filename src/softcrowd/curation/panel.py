"""What a panel is worth on the gold: how many independent annotators it equals, and how few of it would do.

A panel is those who labelled at least half of the items, as model judges do, if they cast most of the votes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from softcrowd.curation.distances import with_intervals
from softcrowd.curation.peers import share
from softcrowd.curation.points import Points
from softcrowd.question import OPINIONS, Question

FEWEST_GOLD = 30
SUMMARY = ["measure", "value", "low", "high"]
MEMBERS = ["annotator", "gold_votes", "error", "errs_with", "chosen"]
PAIRS = ["one", "other", "items", "error_correlation"]
TOGETHER = 0.5  # the mean correlation of errors within a set that errs together
_MOST_ITEMS, _MOST_MEMBERS, _MOST_CHOSEN = 1000, 100, 15
_FOLDS = 5


def panel_worth(question: Question, models: Sequence[str], seed: int) -> dict[str, Any]:
    """The audit's three tables on the panel, or none. ``question`` has no repeats.

    The panel is the ``models``, if any are named. Where items lack gold, the people's votes then stand in for it.
    """
    coded, scheme = question.coded, question.scheme
    if scheme.of_tokens or question.anonymous or question.target == OPINIONS or not (len(question.gold) or models):
        return {}
    is_model = coded.annotators.isin(models)
    is_judge = is_model if models else 2 * coded.annotator_votes >= len(coded.items)
    if not models and 2 * (coded.annotator_votes @ is_judge) < len(coded.item):
        return {}
    truth, known = _truth(question, ~is_model & bool(models))
    rng = np.random.default_rng(seed)
    items = rng.permutation(np.flatnonzero(known & (np.bincount(coded.item, is_judge[coded.annotator]) > 1)))
    place = pd.Index(items[:_MOST_ITEMS]).get_indexer(pd.Index(coded.item))
    tested = np.bincount(coded.annotator, place >= 0) * is_judge
    judges = np.sort(np.argsort(-tested, kind="stable")[: min((tested >= FEWEST_GOLD).sum(), _MOST_MEMBERS)])
    if len(judges) < 2:
        return {}
    seat = pd.Index(judges).get_indexer(pd.Index(coded.annotator))
    cast, truth = (place >= 0) & (seat >= 0), truth[items[:_MOST_ITEMS]]
    answers, voted = np.zeros((len(judges), *truth.shape), np.float32), np.zeros((len(judges), len(truth)), bool)
    answers[seat[cast], place[cast]] = Points.of(question).only(cast).values.toarray()
    voted[seat[cast], place[cast]] = True
    panel = _Panel(answers, voted, truth, scheme.is_scale, scheme.picks_one)

    errors = panel.errors(answers, voted)
    # On a scale, to err together is to be off the same way.
    signed = (answers - truth)[..., 0] if scheme.is_scale else errors
    signed = signed / (np.abs(signed).max() or 1)
    (correlation, shared), summary = _correlations(signed, voted), _worth(signed, voted, seed)
    chosen, held_out, whole = panel.choose(), panel.held_out(), panel.errors(answers.sum(axis=0), voted.sum(axis=0))
    for name, values in (("panel_error", whole), ("subset_error", held_out), ("subset_excess", held_out - whole)):
        summary.loc[name] = values.mean() + np.array([0, -1.96, 1.96]) * values.std(ddof=1) / np.sqrt(len(values))
    names, (one, other) = coded.annotators[judges], np.triu_indices(len(judges), 1)
    members = names, voted.sum(axis=1), (errors * voted).sum(axis=1) / voted.sum(axis=1), _together(correlation)
    pairs = names[one], names[other], shared[one, other].astype(int), correlation[one, other]
    return {
        "panel": summary.reset_index(),
        "panel_members": pd.DataFrame(dict(zip(MEMBERS, (*members, np.isin(range(len(names)), chosen)), strict=True))),
        "panel_pairs": pd.DataFrame(dict(zip(PAIRS, pairs, strict=True))),
    }


def _truth(question: Question, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's gold as a point, else the answer of the ``people``, and a mask of the items that have either."""
    scheme, codes, points = question.scheme, question.known, Points.of(question)
    known = scheme.is_known(codes)
    votes = np.bincount(points.item, people[points.who])
    means = points.sums(points.item, len(votes), people[points.who]) / votes.clip(1)[:, None]
    if scheme.is_scale:
        steps = scheme.places(pd.Index(question.classes), question.classes)
        gold, theirs = (steps[codes] if scheme.has_classes else codes)[:, None], means
    else:
        gold, theirs = scheme.targets(codes, means.shape[1]), means > 0.5
        votes = votes * (theirs.any(axis=1) | (not scheme.picks_one))
    return np.where(known[:, None], gold, theirs), known | (votes > 0)


def _correlations(errors: np.ndarray, voted: np.ndarray, weights: np.ndarray | float = 1.0) -> tuple[np.ndarray, ...]:
    """Of each two judges' errors on the items that they share, and how many those are."""
    seen = voted * weights
    own = errors * seen
    shared, sums, squares = (part @ voted.T for part in (seen, own, own * errors))
    spread = (shared * squares - np.square(sums)).round(9).clip(0)
    return share(shared * (own @ (errors * voted).T) - sums * sums.T, np.sqrt(spread * spread.T)), shared


def _worth(errors: np.ndarray, voted: np.ndarray, seed: int) -> pd.DataFrame:
    """The mean of n errors with a mean correlation r varies as that of n / (1 + (n - 1) r) independent ones."""
    judges, pairs, voted = len(errors), np.triu_indices(len(errors), 1), voted.astype(float)

    def measures(weights: np.ndarray) -> list[float]:
        found = _correlations(errors, voted, weights)[0][pairs]
        mean = np.nansum(found) / np.isfinite(found).sum()
        return [judges / (1 + (judges - 1) * np.maximum(mean, 0)), mean]

    return with_intervals(
        np.ones(errors.shape[1], int), ["independent_annotators", "error_correlation"], measures, seed
    )


def _together(correlation: np.ndarray) -> np.ndarray:
    """For each judge, the number of the set that they err with, the largest first, or 0."""
    apart = (1 - np.nan_to_num(correlation[np.triu_indices(len(correlation), 1)])).clip(0)
    sets = pd.Series(hierarchy.fcluster(hierarchy.linkage(apart, "average"), 1 - TOGETHER, "distance"))
    sizes = sets.value_counts()
    return sizes.index[sizes > 1].get_indexer(pd.Index(sets)) + 1


@dataclass(frozen=True)
class _Panel:
    """``answers`` has a point for each judge and item, which is 0 unless they ``voted``. The items are shuffled."""

    answers: np.ndarray
    voted: np.ndarray
    truth: np.ndarray
    is_scale: bool
    picks_one: bool

    def errors(self, sums: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """For each item: how far the mean is off, or else the share of the majority's choices that are wrong.

        A tie is settled by lot, as is an item without votes.
        """
        if self.is_scale:
            return np.abs(self._means(sums, votes) - self.truth)[..., 0]
        if self.picks_one:
            top = sums == sums.max(axis=-1, keepdims=True)
            return 1 - (top * self.truth).sum(axis=-1) / top.sum(axis=-1)
        return np.abs((np.sign(2 * sums - votes[..., None]) + 1) / 2 - self.truth).mean(axis=-1)

    def _means(self, sums: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return np.where(votes[..., None] > 0, sums / np.maximum(votes, 1)[..., None], self.truth.mean(axis=0))

    def choose(self) -> list[int]:
        """The fewest judges who do as well as all, on items that did not choose them."""
        curves = [tested._errors_of(rest._ranked()) for rest, tested in self._folds()]
        whole = self.errors(self.answers.sum(axis=0), self.voted.sum(axis=0)).mean()
        enough = np.flatnonzero(np.hstack(curves).mean(axis=1) <= whole + 1e-9)
        return self._ranked()[: enough[0] + 1] if len(enough) else list(range(len(self.answers)))

    def held_out(self) -> np.ndarray:
        """Each item's error, by the judges whom ``choose`` takes without seeing it."""
        errors = np.empty(len(self.truth))
        for fold, (rest, tested) in enumerate(self._folds()):
            errors[fold::_FOLDS] = tested._errors_of(rest.choose())[-1]
        return errors

    def _folds(self) -> list[tuple["_Panel", "_Panel"]]:
        def only(kept: np.ndarray) -> _Panel:
            return _Panel(self.answers[:, kept], self.voted[:, kept], self.truth[kept], self.is_scale, self.picks_one)

        return [(only(~held), only(held)) for held in np.arange(len(self.truth)) % _FOLDS == np.arange(_FOLDS)[:, None]]

    def _errors_of(self, judges: list[int]) -> np.ndarray:
        """A row for the first judge, the first two, and so on."""
        return self.errors(self.answers[judges].cumsum(axis=0), self.voted[judges].cumsum(axis=0))

    def _ranked(self) -> list[int]:
        """Each next judge is the one who brings the mean answer nearest to the truth."""
        order: list[int] = []
        for _ in range(min(len(self.answers), _MOST_CHOSEN)):
            means = self._means(
                self.answers[order].sum(axis=0) + self.answers, self.voted[order].sum(axis=0) + self.voted
            )
            losses = np.square(means - self.truth).sum(axis=(1, 2))
            losses[order] = np.inf
            order.append(int(losses.argmin()))
        return order
