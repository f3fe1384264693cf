"""The audit of any votes: one question in any scheme, or several."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit, audit_crowd
from softcrowd.curation.scheme_audits import AUDITS, SchemeAudit, audit_steps
from softcrowd.errors import InputError
from softcrowd.ids import encode
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import GoldSource, crowd_of
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.known import gold_of, known_answers
from softcrowd.readers.questions import Questions, held_warnings, stacked, warn_by_question
from softcrowd.readers.votes import Votes
from softcrowd.schemes.single import SINGLE


@dataclass(frozen=True, eq=False)
class Audits(Mapping[str, Audit]):
    """The ``Audit`` of each of several questions, by its name.

    ``across`` has a row an annotator, and ``questions`` a row a question. ``table`` joins any other of their tables.
    """

    by_name: dict[str, Audit]

    def __getitem__(self, name: str) -> Audit:
        return self.by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def table(self, name: str) -> pd.DataFrame:
        """All questions' ``items``, say, after a column ``question``."""
        tables = {question: getattr(audit, name) for question, audit in self.by_name.items()}
        return stacked({question: one.reset_index() if one.index.name else one for question, one in tables.items()})

    @property
    def annotators(self) -> pd.DataFrame:
        return self.table("annotators")

    @property
    def agreement(self) -> pd.DataFrame:
        return self.table("agreement")

    @property
    def candidates(self) -> pd.DataFrame:
        return self.table("candidates")

    @property
    def questions(self) -> pd.DataFrame:
        """Each question's size, and its main measure of agreement."""
        rows = []
        for name, audit in self.by_name.items():
            scheme = audit.scheme if isinstance(audit, SchemeAudit) else SINGLE
            measure = "krippendorff_alpha" if scheme is SINGLE else audit.agreement.index[0]
            row = {
                "question": name,
                "scheme": scheme.name,
                "votes": audit.items["votes"].sum(),
                "items": len(audit.items),
                "annotators": len(audit.annotators),
                "flagged": (audit.annotators["flag"] != "").sum(),
                "measure": measure,
            }
            rows.append(row | audit.agreement.loc[measure].to_dict())
        return pd.DataFrame(rows)

    @property
    def across(self) -> pd.DataFrame:
        """Each annotator's flags in all, then for each question their agreement with the others, and its verdict."""
        people = self.annotators
        table = pd.DataFrame(index=pd.Index(encode(people["annotator"])[1], name="annotator"))
        table["questions"] = people["annotator"].value_counts()
        table["flagged"] = (people["flag"] != "").groupby(people["annotator"]).sum()
        for name, audit in self.by_name.items():
            own = audit.annotators.set_index("annotator")
            table[f"agreement_{name}"] = own.get("peer_agreement", own.get("peer_kappa", np.nan))
            table[f"verdict_{name}"] = (
                own["flag"].mask(own["flag"] == "", own["advice"]).reindex(table.index).fillna("")
            )
        return table.reset_index()


def audit_votes(
    read: Votes | Questions, gold: GoldSource | None, probs: Source | None, *, seed: int, declared: bool
) -> Audit | Audits:
    """The classes were ``declared`` if the user listed them."""
    if isinstance(read, Votes):
        return _audit_one(read, gold, probs, seed, declared)
    if probs is not None:
        raise InputError(f"{option('probs')} are for one question. Pick it with {option('label')}.")
    audits, said = {}, {}
    for name, votes in read.items():
        with held_warnings() as said[name]:
            audits[name] = _audit_one(votes, gold_of(name, gold, list(read)), None, seed, declared)
    warn_by_question(said)
    return Audits(audits)


def _audit_one(votes: Votes, gold: GoldSource | None, probs: Source | None, seed: int, declared: bool) -> Audit:
    if votes.scheme.picks_one:
        return audit_choices(votes, crowd_of(votes, gold, probs, declared=declared), seed)
    if probs is not None:
        raise InputError(f"{option('probs')} go with single-choice and ordinal votes, not {votes.scheme.name} ones.")
    return AUDITS[votes.scheme.name](votes, known_answers(votes, gold), seed)


def audit_choices(votes: Votes, crowd: Crowd, seed: int) -> Audit:
    """For single-choice and ordinal votes, whose ``crowd`` has the gold and any model's probabilities."""
    if not votes.scheme.is_scale:
        return audit_crowd(crowd, votes.with_repeats, seed=seed)
    known = pd.DataFrame({"item": crowd.items[crowd.gold_items], "gold": crowd.classes[crowd.gold_labels]}, dtype="str")
    return audit_steps(votes, known, crowd, seed)
