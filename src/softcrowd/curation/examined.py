"""What the examination of a question finds, in the same tables for every scheme."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from softcrowd.curation.advice import REVIEW
from softcrowd.curation.annotators import BY_CLASS
from softcrowd.ids import among
from softcrowd.question import Question

ANNOTATORS = ["annotator", "votes", "peer_agreement", "flag", "advice", "reason", "judged_votes", "caveat"]
PAIRS = ["one", "other", "items", "agreement", "cohen_kappa"]


def no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns))


@dataclass(frozen=True, kw_only=True)
class Examined:
    """docs/audit.md describes the tables. One that does not apply has no rows.

    ``annotators`` has a row each; ``confusion`` holds their confusion matrices in long form; ``agreement`` is indexed
    by measure; ``confused_classes`` ranks pairs of classes. ``annotator_classes`` has recall and precision, and
    ``class_agreement`` and ``pair_agreement`` break agreement down. ``copiers`` has each group of annotators who are
    flagged for copying, and ``copying`` the reason of each. ``notes`` are caveats.

    For the labels, those who are one voice have the same value in ``voices``. For single choices, ``readings`` has
    what other methods say of each item.
    """

    agreement: pd.DataFrame
    annotators: pd.DataFrame = field(default_factory=lambda: no_rows(*ANNOTATORS))
    confusion: pd.DataFrame = field(
        default_factory=lambda: no_rows("annotator", "truth", "label", "probability", "votes")
    )
    confused_classes: pd.DataFrame = field(default_factory=lambda: no_rows("one", "other", "share", "rate"))
    annotator_classes: pd.DataFrame = field(default_factory=lambda: no_rows(*BY_CLASS))
    class_agreement: pd.DataFrame = field(default_factory=lambda: no_rows("class"))
    pair_agreement: pd.DataFrame = field(default_factory=lambda: no_rows(*PAIRS))
    copiers: tuple[tuple[object, ...], ...] = ()
    copying: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    voices: Mapping[str, str] = field(default_factory=dict)
    readings: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def flagged(self) -> pd.Series:
        """Those to review. A flag for leaning one way is not enough."""
        return self.annotators["annotator"][self.annotators["advice"] == REVIEW]


def with_seconds(annotators: pd.DataFrame, question: Question) -> pd.DataFrame:
    """Each annotator's median time for an answer, if the export has times. Each token has its sentence's."""
    votes, rows = question.votes, question.rows
    if "seconds" not in votes or votes["seconds"].isna().all():
        return annotators
    votes = votes[among(votes["item"], rows["item"][~question.scheme.subjects(rows).duplicated()])]
    return annotators.assign(median_seconds=annotators["annotator"].map(votes.groupby("annotator")["seconds"].median()))
