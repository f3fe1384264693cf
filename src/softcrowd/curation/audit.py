"""One audit of a question in any scheme: its annotators, its items and their agreement."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from softcrowd.curation import groups, scheme_audits
from softcrowd.curation.choice_audit import examine_choices
from softcrowd.curation.choice_items import with_readings
from softcrowd.curation.divided import describe_schools
from softcrowd.curation.examined import Examined, no_rows
from softcrowd.curation.exclusion import exclusions
from softcrowd.curation.gap_audit import examine_by_gaps
from softcrowd.curation.panel import MEMBERS, PAIRS, SUMMARY
from softcrowd.curation.points import Points
from softcrowd.curation.relabel_queue import active_lab, ranks
from softcrowd.errors import held
from softcrowd.ids import among
from softcrowd.items import Shown
from softcrowd.labels.crowd import crowd_of
from softcrowd.labels.estimate import Labels, default_method, estimate
from softcrowd.labels.methods.crowdlab import fit_crowdlab
from softcrowd.notes import Note
from softcrowd.question import COLUMNS, OPINIONS, PAIR, TRUTH, Question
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

    The items' labels are by the ``method``, and have the ``warnings``.
    ``votes`` has the whole answers that count, ``replaced`` those that a repeat overruled, and ``gold`` the known
    ones. ``classes`` are the names that answers are made of. ``replacement`` holds the test of any candidates,
    ``changes`` the comparison with any earlier audit, and ``shown`` the items' texts and images.
    The tables on schools, on a roster's groups and on a panel have rows only where there are such.
    """

    scheme: Scheme
    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    method: str = ""
    target: str = TRUTH
    warnings: Sequence[str] = ()
    classes: tuple[str, ...] = ()
    votes: pd.DataFrame = field(default_factory=lambda: no_rows(*COLUMNS), repr=False)
    replaced: pd.DataFrame = field(default_factory=lambda: no_rows(*COLUMNS), repr=False)
    gold: pd.DataFrame = field(default_factory=lambda: no_rows("item", "gold"), repr=False)
    schools: pd.DataFrame = field(default_factory=lambda: no_rows("school", "annotators", "votes", "class", "rate"))
    school_items: pd.DataFrame = field(default_factory=lambda: no_rows("item", "gap", "votes"))
    group_agreement: pd.DataFrame = field(default_factory=lambda: no_rows(*groups.AGREEMENT))
    group_rates: pd.DataFrame = field(default_factory=lambda: no_rows(*groups.RATES))
    panel: pd.DataFrame = field(default_factory=lambda: no_rows(*SUMMARY))
    panel_members: pd.DataFrame = field(default_factory=lambda: no_rows(*MEMBERS))
    panel_pairs: pd.DataFrame = field(default_factory=lambda: no_rows(*PAIRS))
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
        """Masks of the items whose label changes without those to review, and of those left without votes."""
        lost = self.items["label_without_flagged"].isna()
        return ~lost & self.scheme.differs(self.items, self.items["label_without_flagged"]), lost


def examine(question: Question, seed: int) -> Examined:
    return _EXAMINATIONS.get(question.scheme.name, examine_by_gaps)(question, seed)


def audit_question(question: Question, seed: int = 0, checked: Question | None = None) -> Audit:
    """``checked`` is a question of single choices again, with gold that is only scored against."""
    examined = examine_choices(question, seed, checked) if checked else examine(question, seed)
    with held():  # the note on anonymous votes says why
        labels = estimate(_counted_once(question, examined.voices), _method(question), seed=seed)
    items = _queued(question, labels, {examined.voices.get(name, name) for name in examined.flagged}, seed)
    if examined.readings is not None:
        items = with_readings(items, examined.readings, labels)
    found = vars(examined) | ({} if question.anonymous else _viewpoints(question.last_votes(), examined, seed))
    found.update(items=items, method=labels.method, target=question.target, warnings=labels.notes, readings=None)
    found["notes"] = (*labels.notes, *[Note("anonymous")] * question.anonymous, *found["notes"])
    scheme, gold = question.scheme, (checked or question).gold
    gold = gold[among(gold["item"], question.rows["item"])].rename(columns={"gold": "label"}).assign(annotator="")
    gold = scheme.whole_answers(gold.reset_index(drop=True), question.rows).drop(columns="annotator")
    if question.replaced is not None and not scheme.of_tokens:
        found["replaced"] = question.replaced[among(question.replaced["item"], question.coded.items)]
    evidence = {"votes": question.answers, "gold": gold.rename(columns={"label": "gold"})}
    return Audit(scheme=scheme, classes=scheme.all_names(question.classes), **found, **evidence)


def _viewpoints(question: Question, examined: Examined, seed: int) -> dict[str, Any]:
    """What is the same in every scheme: whom to leave out, and how schools and groups differ. It has no repeats."""
    people, notes, found = examined.annotators, list(examined.notes), {}
    if "school" in people:
        found["schools"], found["school_items"], said = describe_schools(question, people["school"])
        notes = said + notes
    if question.roster is not None:
        found["group_agreement"], found["group_rates"], said = groups.compare_groups(question, seed)
        notes += said
    return found | {
        "annotators": people.assign(**exclusions(people, Points.of(question).tamed(), examined.copiers)),
        "notes": notes,
    }


def _method(question: Question) -> str:
    """The default, unless there is a model of the items. CROWDLAB cannot learn from gold, so ``joint`` takes that."""
    if question.probs is None or question.anonymous or question.target == OPINIONS:
        return default_method(question)
    return "joint" if question.content is not None or len(question.gold) else "crowdlab"


def _counted_once(question: Question, voices: Mapping[str, str]) -> Question:
    if not voices:
        return question
    names = question.votes["annotator"]
    votes = question.votes.assign(annotator=names.map(voices).fillna(names).astype(names.dtype))
    return replace(question, votes=votes.drop_duplicates(PAIR, ignore_index=True))


def _reviewed(labels: Labels) -> tuple[pd.DataFrame, np.ndarray]:
    """The items' labels, and scores to queue them by. CROWDLAB publishes its own way to both."""
    question = labels.question
    table, scores = question.scheme.review(labels.decoded(), question.rows, question.classes)
    if labels.method != "crowdlab" or len(question.classes) == 1:
        return table, scores.to_numpy()
    with held():
        fit = fit_crowdlab(crowd := crowd_of(question))
    confidence = fit.soft[np.arange(len(fit.label)), fit.label]
    return table.assign(label=crowd.classes[fit.label], confidence=confidence), active_lab(crowd, fit)


def _queued(question: Question, labels: Labels, flagged: Collection[str], seed: int) -> pd.DataFrame:
    """The table of items. For spans, an item is a sentence."""
    table, scores = _reviewed(labels)
    votes = np.zeros(len(question.rows), int)
    votes[question.voted_rows] = question.coded.item_votes
    by_row = pd.DataFrame({"votes": votes, "control": question.scheme.is_known(question.known)})
    table = table.join(by_row.groupby(question.scheme.subjects(question.rows), sort=False).max(), on="item")
    table.insert(3, "relabel_rank", ranks(scores, table["votes"].to_numpy(), table["control"].to_numpy()))
    rest, without = labels.question.without(flagged), table
    if len(flagged):
        without = _reviewed(estimate(rest, labels.method, seed=seed))[0] if len(rest.votes) else table[:0]
    return table.assign(label_without_flagged=table["item"].map(without.set_index("item")["label"]))
