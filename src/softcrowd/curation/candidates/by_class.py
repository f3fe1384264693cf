"""How well a candidate finds each class, beside the people."""

import numpy as np
import pandas as pd

from softcrowd.curation.ballots import Ballots

COLUMNS = ["class", "items", "recall", "people_recall", "precision", "people_precision"]


def by_class(people: Ballots, answers: np.ndarray) -> pd.DataFrame:
    """``answers`` has the candidate's answer to each item, or -1.

    As in the test, each person is left out in turn. A class holds for an item if most of the other people gave it,
    and both the candidate and that person are scored on it. An item counts once, however many people saw it.
    """
    if not people.scheme.has_classes:
        return pd.DataFrame(columns=COLUMNS)
    shared = np.flatnonzero((answers >= 0) & (people.item_votes > 1))
    people = people.only(np.isin(people.item, shared))
    made_of = [(answer, mark) for answer, label in enumerate(people.answers) for mark in people.scheme.marks(label)]
    mark, distinct = pd.factorize(pd.Series([mark for _, mark in made_of], dtype=object))
    marks = pd.DataFrame({"answer": np.array([answer for answer, _ in made_of], int), "mark": mark})

    def marked(item: np.ndarray, answer: np.ndarray) -> pd.Series:
        return pd.DataFrame({"item": item, "answer": answer}).merge(marks).groupby(["item", "mark"]).size()

    counts = {"given": marked(people.item, people.answer), "said": marked(shared, answers[shared])}
    cells = pd.concat(counts, axis=1).fillna(0).reset_index()
    given, said, size = cells["given"], cells["said"], people.item_votes[cells["item"].to_numpy(int)]
    # The shares of the people who gave the mark, and who did not, for whom most of the others gave it.
    hits = given / size * (given - 1 > (size - 1) / 2)
    misses = (size - given) / size * (given > (size - 1) / 2)
    holds = hits + misses
    given = given / size
    if people.scheme.picks_one:  # where the others are split, no answer is wrong
        decided = holds.groupby(cells["item"]).transform("sum")
        said, given = said * decided, given.where(decided > holds, hits)
    sums = pd.DataFrame({"items": holds, "found": holds * cells["said"], "said": said, "hits": hits, "given": given})
    sums = sums.groupby(np.array([distinct[one][0] for one in cells["mark"]], object)).sum()
    sums = sums.reindex([name for name in people.scheme.all_names(people.classes) if name in sums.index])
    columns = {
        "class": sums.index,
        "items": sums["items"],
        "recall": sums["found"] / sums["items"],
        "people_recall": sums["hits"] / sums["items"],
        "precision": sums["found"] / sums["said"],
        "people_precision": sums["hits"] / sums["given"],
    }
    return pd.DataFrame(columns).reset_index(drop=True)
