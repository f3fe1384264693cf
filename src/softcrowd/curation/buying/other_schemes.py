"""The needs of numbers, ticks and spans, by a simpler rule: the default method's doubt, and a typical further vote."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from softcrowd.curation.audit import examine
from softcrowd.curation.buying import worth
from softcrowd.curation.buying.needs import MOST_VOTES, Needs, Outlook
from softcrowd.curation.buying.thinning import caps, turns
from softcrowd.errors import counted
from softcrowd.ids import encode
from softcrowd.labels.estimate import estimate
from softcrowd.notes import Note
from softcrowd.question import Question
from softcrowd.schemes.scheme import Scheme

_TYPICAL = float(worth.separation(np.array([0.8, 0.2]), np.array([0.2, 0.8])))  # of a vote that is 80% right
_UNLABELLED = 1e3  # in labels. A long sentence can have many in doubt, and an item without votes still goes first.

# From the votes, the rows of their soft labels, those labels, and each row's votes, to each row's worth and doubt.
Rule = Callable[[Question, pd.DataFrame, np.ndarray, np.ndarray], tuple[np.ndarray, Callable[[int], str]]]


def needs_of_answers(question: Question, seed: int) -> Needs:
    """For spans, an item is a sentence."""
    scheme, votes, found = question.scheme, question.votes, examine(question, seed)
    ids = encode(pd.concat([question.items["item"], votes["item"]]))[1]
    rows = scheme.rows(ids, question.items, question.sentences)

    def labels_of(asked: Question) -> np.ndarray:
        return estimate(asked, seed=seed).of_items(rows["item"])

    soft, cast = labels_of(question), rows["item"].map(votes["item"].value_counts()).fillna(0).to_numpy(int)
    of_row, doubt = _RULES.get(scheme.name, _of_any)(question, rows, soft, np.maximum(cast, 1))
    of_row[cast == 0] = _UNLABELLED
    of_row[scheme.is_known(question.gold_of(rows["item"]))] = 0
    unit, items = pd.factorize(scheme.subjects(rows))
    by_unit = pd.DataFrame(of_row).groupby(unit).sum().to_numpy()
    neediest = pd.Series(of_row[:, 0]).groupby(unit).idxmax().to_numpy()

    def reasons(places: np.ndarray) -> list[str]:
        return [
            f"{counted(cast[row], 'vote')}; {doubt(row)}" if cast[row] else "no votes yet" for row in neediest[places]
        ]

    unit_of = pd.Series(items[unit], rows["item"])
    answers = votes.assign(item=votes["item"].map(unit_of))

    def outlook(_: np.ndarray) -> Outlook:
        fewer, measure = list[dict[str, float]](), "labels_changed" if scheme.has_classes else "mean_shift"
        for cap, saved, kept in _thinned(answers, np.random.default_rng(seed)):
            moved = (
                pd.Series(_moved(scheme, soft, labels_of(question.only(kept)))[cast > 0]).groupby(unit[cast > 0]).max()
            )
            fewer.append({"votes_an_item": cap, "votes_saved": saved, measure: float(moved.mean())})
        notes = [Note("unknown_gain", scheme=scheme.name), *(Note(measure, **row) for row in fewer)]
        return Outlook(list(notes), {"fewer_votes": fewer})

    return Needs(
        pd.Index(items),
        by_unit,
        reasons,
        outlook,
        answers.drop_duplicates(["item", "annotator"])[: 0 if question.anonymous else None],
        _skill(found.annotators),
        found.flagged.tolist(),
    )


def _thinned(answers: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each cap, the votes that it saves, and a mask of the ``answers`` that stay. A sentence's tags are one vote."""
    vote = answers.groupby(["item", "annotator"], sort=False).ngroup().to_numpy()
    item = pd.factorize(answers["item"])[0][np.unique(vote, return_index=True)[1]]
    turn = turns(item, rng)
    for cap in caps(np.bincount(item)):
        yield cap, int((turn >= cap).sum()), turn[vote] < cap


def _moved(scheme: Scheme, soft: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each row, whether its label differs, or how far its number does."""
    if not scheme.has_classes:
        return np.abs(soft[:, 0] - other[:, 0])
    if scheme.sums_to_one:
        return soft.argmax(axis=1) != other.argmax(axis=1)
    return ((soft > 0.5) != (other > 0.5)).any(axis=1)


def _skill(people: pd.DataFrame) -> pd.Series:
    """Each annotator's agreement with the others over the typical one, where enough votes show it."""
    agreement = pd.Series(people["peer_agreement"].to_numpy(float), people["annotator"])
    agreement = agreement.where((people["advice"] != "too few votes").to_numpy())
    usual = agreement.dropna().median()
    return (agreement / (usual if usual > 0 else np.nan)).fillna(1.0)


def _of_numbers(
    votes: Question, rows: pd.DataFrame, soft: np.ndarray, cast: np.ndarray
) -> tuple[np.ndarray, Callable[[int], str]]:
    """The fall in the estimate's sd, which goes with the root of the votes, as a share of the estimates' spread."""
    number, sd = soft.T
    spread = np.nanstd(number) or 1.0
    relative = np.nan_to_num(sd / spread, nan=1.0)
    left = np.sqrt(cast[:, None] / (cast[:, None] + np.arange(1, MOST_VOTES + 1)))

    def doubt(row: int) -> str:
        return f"the estimate is {number[row]:.4g}" + ("" if np.isnan(sd[row]) else f", give or take {sd[row]:.2g}")

    return relative[:, None] * (1 - left), doubt


def _of_ticks(
    votes: Question, rows: pd.DataFrame, soft: np.ndarray, cast: np.ndarray
) -> tuple[np.ndarray, Callable[[int], str]]:
    """Each class is a choice of its own."""
    soft, total = np.nan_to_num(soft), np.zeros((len(soft), MOST_VOTES))
    for chance in soft.T:
        total += _between(chance, 1 - chance, cast, votes.anonymous)

    def doubt(row: int) -> str:
        least_sure = np.abs(soft[row] - 0.5).argmin()
        return f"'{votes.classes[least_sure]}' is {soft[row, least_sure]:.0%} likely"

    return total, doubt


def _of_tokens(
    votes: Question, rows: pd.DataFrame, soft: np.ndarray, cast: np.ndarray
) -> tuple[np.ndarray, Callable[[int], str]]:
    """Each token is a choice between its likeliest tag and the rest."""
    soft, tokens = np.nan_to_num(soft), rows["token"].to_numpy()
    leader = soft.max(axis=1)

    def doubt(row: int) -> str:
        return f"on '{tokens[row]}', {votes.classes[soft[row].argmax()]} is {leader[row]:.0%} likely"

    return _between(leader, 1 - leader, cast, votes.anonymous), doubt


def _of_any(
    votes: Question, rows: pd.DataFrame, soft: np.ndarray, cast: np.ndarray
) -> tuple[np.ndarray, Callable[[int], str]]:
    """Each answer is a choice between its label and all others."""
    table = votes.scheme.decode(rows, votes.classes, np.nan_to_num(soft))
    sure = votes.scheme.review(table, rows, votes.classes)[0]["confidence"].to_numpy()
    return _between(sure, 1 - sure, cast, votes.anonymous), lambda row: f"the label is {sure[row]:.0%} likely"


def _between(one: np.ndarray, other: np.ndarray, cast: np.ndarray, are_shares: bool) -> np.ndarray:
    """The worth of typical votes to a choice between two. Bare shares of the votes first get one more, split evenly."""
    if are_shares:
        one, other = ((share * cast + 0.5) / (cast + 1) for share in (one, other))
    apart = worth.of_several(_TYPICAL * worth.LIKENESS / (worth.LIKENESS + cast), cast)
    return worth.sharpening(np.maximum(one, other)[:, None], np.minimum(one, other)[:, None].clip(0), apart)


_RULES: dict[str, Rule] = {"numeric": _of_numbers, "multilabel": _of_ticks, "spans": _of_tokens}
