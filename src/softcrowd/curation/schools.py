"""Schools of opinion: groups of annotators who each agree among themselves, on answers that differ.

Two annotators' agreement above chance is the product of their skills, if they follow one truth. Where it takes two
numbers an annotator to explain it, those point in a direction for each school.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.linalg import eigsh

from softcrowd.curation.advice import ENOUGH_VOTES, FALSE_ALARMS
from softcrowd.curation.overlap import compare
from softcrowd.curation.points import Points, incidence

NAMES = "ABCDEF"
# Standard errors: for two schools to differ, for someone to follow one, and to follow it more than another.
_DIFFER, _SURE, _LIKELY = 3.5, 3.0, 1.0
_OVERLAP = 0.85  # truths that correlate more than this count as one; on two even classes they differ on 7% of the items
_FOLLOWS = 1 / 3  # of how well a school's typical member follows it
_PLACED = 0.6  # of those who follow the schools must surely belong to one
_CAMP = 1 / 3  # of the annotators
_ROUNDS, _FOLDS = 10, 3


@dataclass(frozen=True)
class Schools:
    """``member`` has each annotator's school from 0, the largest first, or -1.

    The ``followers`` are the members, and those who follow the schools without surely belonging to one. The
    ``strays`` surely follow none, and each has how well they follow the nearest, as a share of what its members do.
    """

    member: np.ndarray
    followers: np.ndarray
    strays: Mapping[int, float] = field(default_factory=dict)

    @classmethod
    def none(cls, people: int) -> "Schools":
        return cls(np.full(people, -1), np.zeros(people, bool))

    @classmethod
    def of(cls, side: np.ndarray, followers: np.ndarray) -> "Schools":
        """From any numbers for the sides. It takes two people to make a school, and two schools."""
        sides, first, sizes = np.unique(side, return_index=True, return_counts=True)
        ranked = [sides[n] for n in np.lexsort((first, -sizes)) if sides[n] >= 0 and sizes[n] >= 2]
        return cls(pd.Index(ranked).get_indexer(pd.Index(side)), followers) if len(ranked) > 1 else cls.none(len(side))

    @property
    def names(self) -> np.ndarray:
        return np.array([*NAMES, ""])[self.member]

    def __bool__(self) -> bool:
        return bool(self.followers.any())


def find_schools(
    points: Points, contrary: np.ndarray, leanings: Iterable[np.ndarray], noisy: np.ndarray, seed: int
) -> Schools:
    """The masks say who answers the opposite of the rest, who leans each way, and who seems to answer at random.

    A contrary or leaning view makes a school only if a third of the annotators share it.
    """
    busy = np.bincount(points.who, minlength=points.people) >= ENOUGH_VOTES
    examined = ~contrary | (contrary.sum() >= max(2, _CAMP * busy.sum()))
    if (examined & busy).sum() < 4:
        return Schools.none(points.people)
    search = _Search(points.only(examined[points.who]).sample(seed), np.random.default_rng(seed))
    unsplit, found = [examined.astype(float)], list[np.ndarray]()
    while unsplit:  # a group is split for as long as its halves surely differ
        group = unsplit.pop(0)
        halves = search.halves(group > 0) if len(found) + len(unsplit) + 2 <= len(NAMES) else []
        unsplit += halves
        found += [] if halves else [group]
    if len(found) > 1:
        return search.placed(np.transpose(found))
    sound = busy & ~noisy & ~contrary
    for leaning in leanings:
        if max(2, _CAMP * sound.sum()) <= (leaning & sound).sum() <= sound.sum() - 2:
            return Schools.of(np.where(sound, leaning, -1), sound)
    return Schools.none(points.people)


@dataclass(frozen=True)
class _Search:
    points: Points
    rng: np.random.Generator

    @cached_property
    def departures(self) -> np.ndarray:
        """Of each vote from its annotator's habit, in units of their spread."""
        departures = self.points.values.toarray() - self.points.habits()[self.points.who]
        return departures / (np.sqrt(np.square(departures).sum() / max(1, len(departures))) or 1)

    @cached_property
    def busy(self) -> np.ndarray:
        return np.bincount(self.points.who, minlength=self.points.people) >= ENOUGH_VOTES

    @cached_property
    def fold(self) -> np.ndarray:
        return self.points.item % _FOLDS

    @cached_property
    def pairs(self) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
        """In each fold, the agreement above chance of each two annotators, and how much they share."""
        folds = ((self.points.only(kept), self.departures[kept]) for kept in self.fold == np.arange(_FOLDS)[:, None])
        return [(part.by_pair(values), part.by_pair(np.ones((len(values), 1)))) for part, values in folds]

    def halves(self, inside: np.ndarray) -> list[np.ndarray]:
        """Two schools among those ``inside``, as their members' skills, or none.

        A split is always tested on items that did not suggest it.
        """
        who = self.points.who
        if inside.sum() < 4 or not self.departures[inside[who]].any():
            return []
        whole, held_out = self._split(inside, self.pairs), np.zeros((len(who), 2))
        for number in range(_FOLDS):
            guess = self._split(inside, self.pairs[:number] + self.pairs[number + 1 :])
            guess = guess if np.vdot(guess, whole) >= np.vdot(guess[:, ::-1], whole) else guess[:, ::-1]
            held_out[self.fold == number] = guess[who[self.fold == number]]
        found = compare(self.points, *held_out.T)
        # A split understates the difference on other items, as it misplaces some people, and overstates it on its own.
        if found.z < _DIFFER or (found.overlap + compare(self.points, *whole[who].T).overlap) / 2 > _OVERLAP:
            return []
        # Views that shade into each other are no schools.
        schools = self.placed(whole)
        placed, following = (schools.member >= 0) & inside, schools.followers & inside & self.busy
        return list(whole.T) if placed.sum() > _PLACED * following.sum() else []

    def _split(self, inside: np.ndarray, pairs: list[tuple[sparse.csr_array, sparse.csr_array]]) -> np.ndarray:
        """Of shape (annotators, 2): each one's skill, in the column of their side."""
        agreed, shared = (sum(rest, first) for first, *rest in zip(*pairs, strict=True))
        skill = 0.5 * inside
        for _ in range(2 * _ROUNDS):  # least squares for each annotator, in half steps
            skill = (skill + inside * (agreed @ skill) / (shared @ np.square(skill) + 1)) / 2
        # The strongest pattern in what one skill an annotator leaves open gives each a second number.
        met = shared @ inside.astype(float)
        scale, own = sparse.diags_array(inside / np.sqrt(met + met[inside].mean() + 1)), sparse.diags_array(skill)
        unexplained = scale @ (agreed - own @ shared @ own) @ scale + sparse.eye_array(len(inside))
        pattern = eigsh(unexplained, 1, which="LA", v0=self.rng.normal(size=len(inside)), tol=1e-3)[1][:, 0] * inside
        place = np.column_stack([skill, pattern * np.linalg.norm(skill) / 2])
        for _ in range(_ROUNDS):
            weights = (shared @ (place[:, :, None] * place[:, None]).reshape(-1, 4)).reshape(-1, 2, 2) + np.eye(2)
            place = (place + np.linalg.solve(weights, (agreed @ place)[..., None])[..., 0] * inside[:, None]) / 2
        length = np.linalg.norm(place, axis=1, keepdims=True)
        turned = place - length * (length * place).sum(axis=0) / (np.square(length).sum() + 1e-12)
        side = (turned @ np.linalg.svd(turned, full_matrices=False)[2][0] > 0).astype(int)
        for _ in range(_ROUNDS):
            centres = incidence(side, 2, length[:, 0]) @ place
            along = place @ centres.T / np.linalg.norm(centres, axis=1).clip(1e-12)
            side = along.argmax(axis=1)
        return np.eye(2)[side] * along.clip(0)

    def placed(self, skills: np.ndarray) -> Schools:
        """Who surely follows one school, and more than any other. ``skills`` has a column a school."""
        item, who, people = self.points.item, self.points.who, np.arange(self.points.people)
        by_item, by_who = incidence(item, item.max() + 1), incidence(who, len(people))
        pull, typical = np.zeros((len(who), skills.shape[1])), []
        for school, skill in enumerate(skills.T):
            own = skill[who, None] * self.departures
            peers = (by_item @ skill[who] ** 2)[item] - skill[who] ** 2
            products = np.einsum("vd,vd->v", self.departures, (by_item @ own)[item] - own) / (1 + peers)
            due = by_who @ (peers / (1 + peers))
            pull[:, school] = products / np.where(due > 1e-9, due, np.inf)[who]
            typical.append(np.average(skill, weights=skill**2 + 1e-12))
        # An annotator's pulls add up to the skill with which they follow each school.
        follows, votes = by_who @ pull, np.bincount(who, minlength=len(people)).clip(1)
        second, best = np.argsort(follows, axis=1).T[-2:]

        def error(values: np.ndarray) -> np.ndarray:
            return np.sqrt(by_who @ np.square(values - (by_who @ values / votes)[who]) + 1e-12)

        own, other = (pull[np.arange(len(who)), school[who]] for school in (best, second))
        shares = follows / (np.array(typical) + 1e-12)
        followers = shares[people, best] > _FOLLOWS
        is_sure = (by_who @ own > _SURE * error(own)) & (by_who @ (own - other) > _LIKELY * error(own - other))
        schools = Schools.of(np.where(followers & is_sure & self.busy, best, -1), followers)
        # Someone who met no member of a school may well belong to it.
        errors = np.column_stack([np.where(by_who @ np.abs(one) > 0, error(one), np.inf) for one in pull.T])
        innocent = special.ndtr((follows - 2 * _FOLLOWS * np.array(typical)) / errors).max(axis=1)
        strays = np.flatnonzero(self.busy & ~followers & (innocent * self.busy.sum() < FALSE_ALARMS)).tolist()
        return replace(schools, strays={j: max(shares[j].max(), 0) for j in strays}) if schools else schools
