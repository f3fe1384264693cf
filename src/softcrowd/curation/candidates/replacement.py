"""Whether candidates, such as language models, can replace the people, and how much that verdict is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softcrowd.curation.ballots import Ballots, ballots_of, comparable, last_of_each
from softcrowd.curation.candidates.alt_test import FEWEST_ITEMS, PASSING_RATE, Jury, Outcome
from softcrowd.curation.candidates.by_class import by_class
from softcrowd.errors import InputError
from softcrowd.notes import Note
from softcrowd.question import Question

PASSES, WEAK_PASS, FAILS, CANNOT_TELL = "passes", "weak pass", "fails", "cannot tell"
_STAND_INS = 20  # the busiest people take the candidate's place in turn; more would barely move their mean
_HARDLY_AGREE = 1 / 3  # beyond chance
# With less of the items, or of the people's votes, in the test, its verdict is about a part of the work.
_MOST_ITEMS, _MOST_VOTES = 0.9, 0.5
_FEWEST_OF_A_CLASS = 5
_MISSES = 0.5  # a recall under this share of the people's
_NAMED = 3
_MODEL_NAME = r"(?i)gpt|gemini|gemma[\W_]?\d|llama|mi[sx]tral|claude[\W_]?(?:\d|opus|sonnet|haiku)|qwen|deepseek|\bllm"


@dataclass(frozen=True)
class Replacement:
    """``candidates`` has a row a candidate. ``classes`` and ``people`` break that down. See docs/judges.md."""

    candidates: pd.DataFrame
    classes: pd.DataFrame
    people: pd.DataFrame
    epsilon: float
    notes: Sequence[str]


def try_candidates(votes: Question, names: Sequence[str], epsilon: float) -> Replacement:
    """``votes`` holds those of the people and of the candidates ``names``. Of repeated votes, the last counts."""
    table = last_of_each(comparable(votes.answers))
    everyone = ballots_of(table, votes.scheme, votes.classes)
    people = everyone.only(~everyone.annotators.isin(names)[everyone.annotator])
    jury = Jury(people, epsilon)
    stand_ins, doubts = _stand_ins(jury), list(_doubts_of_any_pass(jury))
    rows, classes, duels = [], [], []
    for name in names:
        own = everyone.only((everyone.annotators == name)[everyone.annotator])
        answers = np.full(len(everyone.items), -1)
        answers[own.item] = own.answer
        outcome, found = jury.try_answers(answers), by_class(people, answers)
        verdict, caveats = _verdict(jury, answers, outcome, [*doubts, *_missed_classes(found)])
        rows.append(
            {
                "candidate": name,
                "winning_rate": outcome.winning_rate,
                "advantage": outcome.advantage,
                "passes": outcome.passes,
                "verdict": verdict,
                **stand_ins,
                "score": outcome.duels["score"].mean(),
                "people_score": outcome.duels["person_score"].mean(),
                "people": len(outcome.duels),
                "items": int((people.item_votes[own.item] > 1).sum()),
                "epsilon": epsilon,
                "caveat": " ".join([*caveats, *_stray_answers(people, own)]),
            }
        )
        classes.append(found)
        duels.append(outcome.duels)
    by_name = _under_names(names, classes), _under_names(names, duels)
    return Replacement(pd.DataFrame(rows), *by_name, epsilon, tuple(_notes(votes, people)))


def without_candidates(question: Question, names: Sequence[str]) -> Question:
    """The people's votes. A class that only a candidate gave goes too: one more class would change every estimate."""
    scheme, people = question.scheme, question.without(names)
    if people.votes.empty:
        raise InputError("Every vote is a candidate's, so there are no people to compare with. Give their votes too.")
    if question.declared:
        return people
    used = pd.concat([people.with_repeats["label"], question.gold["gold"]]).unique().tolist()
    strays = set(scheme.all_names(question.with_repeats["label"].unique().tolist())) - set(scheme.all_names(used))
    kept = [name for name in scheme.all_names(question.classes) if name not in strays]
    return replace(people, classes=scheme.classes(kept)) if kept else people


def _under_names(names: Sequence[str], tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, keys=names, names=["candidate", None]).reset_index("candidate").reset_index(drop=True)


def _stand_ins(jury: Jury) -> dict[str, float]:
    """What a person scores in the candidate's place, on average."""
    votes = jury.people.annotator_votes
    busiest = np.argsort(-votes, kind="stable")[:_STAND_INS]
    outcomes = [jury.try_person(person) for person in busiest if votes[person] >= FEWEST_ITEMS]
    return {
        f"people_{name}": pd.Series([getattr(one, name) for one in outcomes], dtype=float).mean()
        for name in ("winning_rate", "advantage")
    }


def _verdict(jury: Jury, answers: np.ndarray, outcome: Outcome, doubts: list[str]) -> tuple[str, list[str]]:
    """The ``doubts`` would weaken a pass."""
    people, duels = jury.people, outcome.duels
    if duels.empty:
        return CANNOT_TELL, [_why_untested(people, answers)]
    caveats = list(_coverage(people, answers, duels))
    if outcome.constant:
        caveats.append(Note("no_variance", people=outcome.constant))
    if outcome.passes:
        doubts = [*doubts, *caveats]
        return (WEAK_PASS if doubts else PASSES), doubts
    if (duels["person_wins"] - duels["wins"] < jury.epsilon).mean() >= PASSING_RATE:
        caveats.append(Note("nearly_passes"))
    return FAILS, caveats


def _why_untested(people: Ballots, answers: np.ndarray) -> str:
    if (answers < 0).all():
        return Note("did_not_answer")
    if not (people.item_votes > 1).any():
        return Note("no_judges")
    if not people.item_votes[answers >= 0].any():
        return Note("other_items")
    shared = np.bincount(people.annotator, (answers[people.item] >= 0) & (people.item_votes[people.item] > 1))
    return Note("too_few_shared", needed=FEWEST_ITEMS, most=shared.max())


def _coverage(people: Ballots, answers: np.ndarray, duels: pd.DataFrame) -> Iterator[str]:
    is_shared = people.item_votes > 1
    answered = (is_shared & (answers >= 0)).sum()
    if answered < _MOST_ITEMS * is_shared.sum():
        yield Note("skipped_items", answered=answered, items=is_shared.sum())
    share = duels["items"].sum() / people.item_votes[is_shared & (answers >= 0)].sum()
    if share < _MOST_VOTES:
        everyone = len(np.unique(people.annotator))
        yield Note("few_tested", tested=len(duels), people=everyone, needed=FEWEST_ITEMS, share=share)


def _doubts_of_any_pass(jury: Jury) -> Iterator[str]:
    people = jury.people
    if (people.item_votes > 2).sum() < (people.item_votes == 2).sum():
        yield Note("single_judge")
    if (agreement := jury.agreement()) < _HARDLY_AGREE:
        yield Note("low_bar", agreement=agreement)
    usual = np.bincount(people.answer).argmax()
    if people.scheme.is_scale:
        places = people.scheme.places(people.answers, people.classes)
        usual = np.abs(places - places[people.answer].mean()).argmin()
    if jury.try_answers(np.full(len(people.items), usual)).passes:
        yield (
            Note("constant_passes", answer=[people.answers[usual]]) if people.answers[usual] else Note("nothing_passes")
        )


def _missed_classes(found: pd.DataFrame) -> Iterator[str]:
    missed = found[(found["items"] >= _FEWEST_OF_A_CLASS) & (found["recall"] < _MISSES * found["people_recall"])]
    for _, row in missed.sort_values("recall").head(_NAMED).iterrows():
        yield Note("misses_class", name=[row["class"]], recall=row["recall"], people=row["people_recall"])


def _stray_answers(people: Ballots, own: Ballots) -> Iterator[str]:
    """A model that writes "Positive." for "positive" loses for its spelling."""
    if not people.scheme.picks_one or people.scheme.is_scale:
        return
    strays = own.answer[~np.isin(own.answer, people.answer)]
    if len(strays):
        yield Note("stray_answers", times=len(strays), answers=people.answers[np.unique(strays)])


def _notes(votes: Question, people: Ballots) -> Iterator[str]:
    names = people.annotators[np.unique(people.annotator)]
    if len(models := names[names.str.contains(_MODEL_NAME)]):
        yield Note("named_like_models", names=models)
    are_numbers = pd.to_numeric(pd.Series(votes.classes, dtype=object), errors="coerce").notna().all()
    if votes.scheme.picks_one and not votes.scheme.is_scale and len(votes.classes) > 2 and are_numbers:
        yield Note("near_misses_count")
