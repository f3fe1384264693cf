"""Whether the votes show that the gold items are no random sample of all."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from softcrowd.notes import Note

# The chances that a random sample is taken for another kind: where that costs a little, and where it is refused.
DOUBTFUL, PLAIN = 1e-3, 1e-5


def unlike_the_rest(
    known: np.ndarray, soft: np.ndarray, votes: np.ndarray, classes: Sequence[str], chance: float = DOUBTFUL
) -> Note | None:
    """The plainest way in which the items in the mask ``known`` differ from the others, by Fisher's exact test.

    ``soft`` are labels from the votes alone, and ``votes`` counts each item's. Numbers have no ``classes``.
    """
    # A trait that splits the items as another does, or not at all, is no further try.
    splits = {np.packbits(has ^ has[0]).tobytes(): (trait, has) for trait, has in _traits(soft, votes, classes)}
    traits = [(trait, has) for trait, has in splits.values() if 0 < has.mean() < 1]
    chances = [_fisher(known, has) for _, has in traits]
    if not traits or min(chances) * len(traits) > chance:
        return None
    trait, has = traits[int(np.argmin(chances))]
    return Note("gold_differs", trait=trait, on_gold=has[known].mean(), on_rest=has[~known].mean())


def _traits(soft: np.ndarray, votes: np.ndarray, classes: Sequence[str]) -> Iterator[tuple[Note, np.ndarray]]:
    yield Note("has_more_votes"), votes > np.median(votes)
    yield Note("has_fewer_votes"), votes < np.median(votes)
    for name, column in zip(classes, soft.T, strict=False):
        yield Note("is_voted", name=name), column > 0.5
    doubt = ((soft * (1 - soft)).sum(axis=1) if len(classes) else np.nan_to_num(soft[:, 1])).round(9)
    yield Note("has_clearer_votes"), doubt < np.median(doubt)
    yield Note("has_murkier_votes"), doubt > np.median(doubt)
    if not len(classes):
        for level in np.quantile(soft[:, 0], (0.1, 0.5, 0.9)):
            yield Note("is_rated_above", level=level), soft[:, 0] > level


def _fisher(one: np.ndarray, other: np.ndarray) -> float:
    """Two-sided, for two masks. SciPy's own takes a second to import."""
    items, ones, others, both = len(one), one.sum(), other.sum(), (one & other).sum()
    possible = np.arange(max(0, ones + others - items), min(ones, others) + 1)
    cells = possible, ones - possible, others - possible, items - ones - others + possible
    chances = special.softmax(-special.gammaln(np.array(cells) + 1).sum(axis=0))
    return float(2 * min(chances[possible <= both].sum(), chances[possible >= both].sum()))
