"""The questions that follow an audit: can a model take over, and what did this round change?"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from os import PathLike as OsPath

import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit
from softcrowd.curation.ballots import text_votes
from softcrowd.curation.candidates.replacement import try_candidates
from softcrowd.curation.questions import Audits, audit_votes
from softcrowd.curation.since.changes import find_changes
from softcrowd.curation.since.earlier import tables_of
from softcrowd.errors import InputError, SoftcrowdWarning, quoted, unknown, warn
from softcrowd.files import PathLike
from softcrowd.ids import texts
from softcrowd.labels.crowd import COLUMNS, column_names, index_votes
from softcrowd.readers.earlier_audit import EarlierAudit, read_earlier
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.names import plain
from softcrowd.readers.questions import Questions, each
from softcrowd.readers.sheet import bare
from softcrowd.readers.votes import Votes

EPSILON = 0.1  # the authors' value for crowd workers, which is their strictest
_LARGEST_EPSILON = 0.5  # beyond this, a candidate that loses most items would pass


class FollowUp:
    """Checks its options, and reads the earlier audit, at once: a fault in them should cost no audit.

    ``question`` is the name by which a lone question was picked.
    """

    def __init__(
        self,
        candidates: Iterable[object] | str | None,
        epsilon: float | None,
        since: PathLike | Audit | Audits | None,
        question: str | None = None,
    ) -> None:
        is_one = isinstance(candidates, str) or not isinstance(candidates, Iterable)
        listed = [] if candidates is None else [candidates] if is_one else candidates
        self.candidates = list(dict.fromkeys(texts(listed)))
        if candidates is not None and not self.candidates:
            raise InputError(f"{option('candidates')} names nobody. Give the models' names as the votes have them.")
        self._epsilon = self._checked(epsilon)
        self._earlier = None if since is None else _earlier(since)
        self._question = question

    def __bool__(self) -> bool:
        return bool(self.candidates or self._earlier)

    def _checked(self, epsilon: float | None) -> float:
        if epsilon is None:
            return EPSILON
        if not self.candidates:
            raise InputError(
                f"{option('epsilon')} is for the test of candidates. Name them with {option('candidates')}."
            )
        if not isinstance(epsilon, Real) or not 0 <= epsilon <= _LARGEST_EPSILON:
            raise InputError(
                f"{option('epsilon')} must be a number from 0 to {_LARGEST_EPSILON}, not {epsilon!r}. "
                "The usual values are 0.1 for crowd workers, 0.15 for trained annotators and 0.2 for experts."
            )
        return float(epsilon)

    def people(self, read: Votes | Questions, *, declared: bool) -> Votes | Questions:
        """The votes as if the candidates' had never been read. Classes that the user ``declared`` stay."""
        if not self.candidates:
            return read
        questions = each(read)
        if any(votes.anonymous for votes in questions.values()):
            raise InputError(
                f"{option('candidates')} sets a model against each person in turn, and some of these votes do not say "
                "who cast them. Export them with their annotators."
            )
        everyone = sorted({name for votes in questions.values() for name in votes.votes["annotator"].unique()})
        if strays := [name for name in self.candidates if name not in everyone]:
            raise InputError(f"{option('candidates')}: {unknown('annotator', strays[0], everyone)}")
        left = {name: _without(votes, self.candidates, declared) for name, votes in questions.items()}
        if empty := [name for name, votes in left.items() if votes.votes.empty]:
            where = f" on the question {quoted(empty)}" if isinstance(read, Questions) else ""
            raise InputError(
                f"Every vote{where} is a candidate's, so there are no people to compare with. Give their votes too."
            )
        return Questions(left) if isinstance(read, Questions) else left[""]

    def people_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The same for a DataFrame that needs no reading, and keeps the types of its ids."""
        return frame[~pd.Index(texts(frame[column_names(frame)[1]])).isin(self.candidates)]

    def added_to(
        self, audit: Audit | Audits, read: Votes | Questions, people: Votes | Questions, probs: Source | None, seed: int
    ) -> Audit | Audits:
        """The ``audit`` is of the ``people``, and gains its ``replacement`` and its ``changes``."""
        audits = dict(audit) if isinstance(audit, Audits) else {"": audit}
        if self.candidates:
            for name, votes in each(read).items():
                audits[name] = replace(audits[name], replacement=try_candidates(votes, self.candidates, self._epsilon))
        for name, old in self._earlier_by_question(list(audits)).items():
            audits[name] = _with_changes(audits[name], old, each(people)[name], probs, seed)
        return Audits(audits) if isinstance(audit, Audits) else audits[""]

    def _earlier_by_question(self, questions: list[str]) -> dict[str, EarlierAudit]:
        if self._earlier is None:
            return {}
        earlier, name = self._earlier, next(iter(self._earlier.values())).name
        if len(questions) == len(earlier) == 1 and "" in (*questions, *earlier):
            return {questions[0]: next(iter(earlier.values()))}
        if "" in earlier:
            raise InputError(
                f"{name} is an audit of one question, and these votes have {quoted(questions)}. "
                f"Pick that one with {option('questions')}."
            )
        by_plain = {plain(bare(question)): one for question, one in earlier.items()}
        asked = {question: question or self._question or "" for question in questions}
        found = {one: earlier.get(said) or by_plain.get(plain(bare(said))) for one, said in asked.items()}
        if not any(found.values()):
            raise InputError(
                f"{name} is an audit of the questions {quoted(earlier)}, and these votes name none of them. "
                f"Pick one with {option('questions')}, or give {option('since')} an audit of the same work."
            )
        if lacking := [question for question, one in found.items() if one is None]:
            warn(f"{name} lacks the questions {quoted(lacking)}, so they are compared with nothing.")
        return {question: one for question, one in found.items() if one is not None}


def votes_of_frame(frame: pd.DataFrame, classes: Iterable[object] | None) -> Votes:
    """Single choices that need no reading, as text."""
    with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
        names = texts(index_votes(frame, classes).classes)
    table = text_votes(frame[list(column_names(frame))].set_axis(COLUMNS, axis=1).dropna(subset="label"))
    is_replaced = table.duplicated(["item", "annotator"], keep="last")
    items, gold = table[["item"]].drop_duplicates(), pd.DataFrame(columns=["item", "gold"], dtype="str")
    return Votes(table[~is_replaced], items, gold, names, "", ["votes"], False, replaced=table[is_replaced])


def _earlier(since: PathLike | Audit | Audits) -> dict[str, EarlierAudit]:
    if isinstance(since, Audit | Audits):
        audits = since if isinstance(since, Audits) else {"": since}
        return {name: tables_of(one, "the earlier audit") for name, one in audits.items()}
    if not isinstance(since, str | OsPath):
        raise InputError(f"since must be an earlier audit or its folder, not {type(since).__name__}.")
    return read_earlier(since)


def _without(votes: Votes, candidates: list[str], declared: bool) -> Votes:
    """A class that only a candidate gave goes too: one more class would change every estimate."""
    scheme, is_theirs = votes.scheme, votes.votes["annotator"].isin(candidates)
    kept, replaced = votes.votes[~is_theirs], votes.replaced
    if replaced is not None:
        replaced = replaced[~replaced["annotator"].isin(candidates)]
    people = replace(votes, votes=kept.reset_index(drop=True), replaced=replaced)
    if declared:
        return people
    used = pd.concat([people.with_repeats["label"], votes.gold["gold"]]).unique().tolist()
    strays = set(scheme.all_names(votes.with_repeats["label"].unique().tolist())) - set(scheme.all_names(used))
    names = [name for name in scheme.all_names(votes.classes) if name not in strays]
    return replace(people, classes=scheme.classes(names)) if names else people


def _with_changes(audit: Audit, old: EarlierAudit, votes: Votes, probs: Source | None, seed: int) -> Audit:
    def audit_again(earlier: pd.DataFrame) -> Audit:
        known = text_votes(audit.gold.rename(columns={"gold": "label"}).assign(annotator=""))
        gold = known.drop(columns="annotator").rename(columns={"label": "gold"})
        used = {*earlier["label"], *gold["gold"]}
        classes = [name for name in texts(audit.classes) if name in used or name not in voted or probs is not None]
        part = replace(votes, votes=earlier.reset_index(drop=True), replaced=None, gold=gold, classes=classes)
        with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
            again = audit_votes(part, None, probs, seed=seed, declared=True)
        assert isinstance(again, Audit)
        return again

    voted = set(votes.votes["label"].unique())
    return replace(audit, changes=find_changes(old, audit, votes.with_repeats[list(COLUMNS)], audit_again))
