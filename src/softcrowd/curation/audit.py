"""One audit of a question in any scheme: its annotators, its items and their agreement."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from softcrowd.curation import scheme_audits
from softcrowd.curation.choice_audit import examine_choices
from softcrowd.curation.examined import Examined, no_rows
from softcrowd.curation.gap_audit import examine_by_gaps
from softcrowd.curation.relabel_queue import ranks
from softcrowd.errors import held
from softcrowd.ids import among
from softcrowd.items import Shown
from softcrowd.labels.estimate import Labels, default_method, estimate
from softcrowd.notes import Note
from softcrowd.question import COLUMNS, Question
from softcrowd.schemes.scheme import Scheme

if TYPE_CHECKING:
    from softcrowd.curation.candidates.replacement import Replacement
    from softcrowd.curation.since.changes import Changes

# The schemes that have measures and flags of their own. Any other goes by the gaps between its answers.
_EXAMINATIONS: dict[str, Callable[[Question, int], Examined]] = {
    "single": examine_choices,
    "ordinal": scheme_audits.examine_steps,
    "numeric": scheme_audits.examine_numbers,
    "multilabel": scheme_audits.examine_ticks,
    "spans": scheme_audits.examine_spans,
}


@dataclass(frozen=True, kw_only=True)
class Audit(Examined):
    """All that was examined, with a row for each of the ``items``, and the evidence.

    ``votes`` has the whole answers that count, ``replaced`` those that a repeat overruled, and ``gold`` the known
    ones. ``classes`` are the names that answers are made of. ``replacement`` holds the test of any candidates,
    ``changes`` the comparison with any earlier audit, and ``shown`` the items' texts and images.
    """

    scheme: Scheme
    classes: tuple[str, ...] = ()
    votes: pd.DataFrame = field(default_factory=lambda: no_rows(*COLUMNS), repr=False)
    replaced: pd.DataFrame = field(default_factory=lambda: no_rows(*COLUMNS), repr=False)
    gold: pd.DataFrame = field(default_factory=lambda: no_rows("item", "gold"), repr=False)
    replacement: "Replacement | None" = field(default=None, repr=False)
    changes: "Changes | None" = field(default=None, repr=False)
    shown: Shown = field(default_factory=Shown, repr=False)

    @property
    def candidates(self) -> pd.DataFrame:
        """A row for each candidate to replace the annotators."""
        if self.replacement is None:
            return no_rows("candidate", "winning_rate", "advantage", "passes")
        return self.replacement.candidates

    @property
    def main_measure(self) -> str:
        """Of the agreement. Plain agreement does not allow for chance."""
        return "krippendorff_alpha" if self.agreement.index[0] == "pairwise" else self.agreement.index[0]

    def without_flagged(self) -> tuple[pd.Series, pd.Series]:
        """Masks of the items whose label changes without the flagged annotators, and of those left without votes."""
        lost = self.items["label_without_flagged"].isna()
        return ~lost & self.scheme.differs(self.items, self.items["label_without_flagged"]), lost


def examine(question: Question, seed: int) -> Examined:
    return _EXAMINATIONS.get(question.scheme.name, examine_by_gaps)(question, seed)


def audit_question(question: Question, seed: int = 0, checked: Question | None = None) -> Audit:
    """``checked`` is a question of single choices again, with gold that is only scored against."""
    found = vars(examine_choices(question, seed, checked) if checked else examine(question, seed)).copy()
    if not found["method"]:
        with held():  # the note on anonymous votes says why
            labels = estimate(question, default_method(question), seed=seed)
        flagged = found["annotators"].query("flag != ''")["annotator"]
        found |= {"items": _queued(labels, flagged, seed), "method": labels.method, "warnings": labels.notes}
    found["notes"] = (*found["warnings"], *[Note("anonymous")] * question.anonymous, *found["notes"])
    scheme, gold = question.scheme, (checked or question).gold
    gold = gold[among(gold["item"], question.rows["item"])].rename(columns={"gold": "label"}).assign(annotator="")
    gold = scheme.whole_answers(gold.reset_index(drop=True), question.rows).drop(columns="annotator")
    if question.replaced is not None and not scheme.of_tokens:
        found["replaced"] = question.replaced[among(question.replaced["item"], question.coded.items)]
    evidence = {"votes": question.answers, "gold": gold.rename(columns={"label": "gold"})}
    return Audit(scheme=scheme, classes=scheme.all_names(question.classes), **found, **evidence)


def _reviewed(labels: Labels) -> tuple[pd.DataFrame, pd.Series]:
    question = labels.question
    return question.scheme.review(labels.decoded(), question.rows, question.classes)


def _queued(labels: Labels, flagged: Collection[str], seed: int) -> pd.DataFrame:
    """The table of items. For spans, an item is a sentence."""
    question, (table, scores) = labels.question, _reviewed(labels)
    votes = np.zeros(len(question.rows), int)
    votes[question.voted_rows] = question.coded.item_votes
    by_row = pd.DataFrame({"votes": votes, "control": question.scheme.is_known(question.known)})
    table = table.join(by_row.groupby(question.scheme.subjects(question.rows), sort=False).max(), on="item")
    table.insert(3, "relabel_rank", ranks(scores.to_numpy(), table["votes"].to_numpy(), table["control"].to_numpy()))
    rest, without = question.without(flagged), table
    if len(flagged):
        without = _reviewed(estimate(rest, labels.method, seed=seed))[0] if len(rest.votes) else table[:0]
    return table.assign(label_without_flagged=table["item"].map(without.set_index("item")["label"]))
