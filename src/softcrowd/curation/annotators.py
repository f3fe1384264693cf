"""The audit's tables of annotators: estimates, flags, advice, and what could not be told."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.curation import advice, flags
from softcrowd.curation.advice import ENOUGH_GOLD, ENOUGH_VOTES
from softcrowd.curation.copying import Bloc, Verdict
from softcrowd.curation.skill import Skill, fit_skill
from softcrowd.curation.verdicts import Verdicts, judge
from softcrowd.curation.voices import Panel, seat_panel
from softcrowd.labels.crowd import Crowd
from softcrowd.notes import Note

QUALITY = ["quality", "quality_low", "quality_high"]
BALANCED = ["balanced_accuracy", "balanced_low", "balanced_high"]
BY_CLASS = ["annotator", "class", "items", "votes", "recall", "precision"]
_MANY_VOTES = 5 * ENOUGH_VOTES  # with this many, it is not votes that an annotator lacks
_RARER_ITEMS = 5  # it takes this many items outside the commonest class to show that someone can tell them from it
_CONTRADICTION = 0.005
_NAMED_BLOCS = 5
_CAVEATS = {
    "paired": "votes cannot show which of two annotators is wrong when they disagree",
    "overshadowed": "the estimate would rest on annotators who may be very good, or copying",
    "disputed": "groups of annotators differ, and votes cannot show which is right",
    "contradicted": "the gold and the other votes disagree on this annotator, so the estimate is from gold alone",
    "gold": "the gold score is under that of a good annotator, though not surely",
    "decided": "groups of annotators differ, so the estimate is from gold alone",
    "rule": "gives one label, and answers mostly where it is right, as a rule that abstains does",
    "rare": "met too few items outside the commonest class to show skill on them",
    "weak": "the votes fit a weak annotator as well as a good one",
}


@dataclass(frozen=True)
class Judged:
    """``soft`` holds the fitted model's beliefs, of shape (items, classes), with zeros for items that it left out.

    ``copying`` has the reason of each annotator who is flagged for that.
    """

    table: pd.DataFrame
    by_class: pd.DataFrame
    soft: np.ndarray
    blocs: list[Bloc]
    notes: list[str]
    copying: dict[int, str]


def judge_annotators(crowd: Crowd, blocs: list[Bloc], seed: int) -> Judged:
    """No annotator may have two votes on an item."""
    checked = (crowd.item_votes > 1)[crowd.item] | (crowd.gold_of_votes >= 0)
    table = pd.DataFrame(np.nan, range(len(crowd.annotators)), QUALITY + BALANCED)
    table["judged_votes"] = np.bincount(crowd.annotator[checked], minlength=len(table))
    reasons: dict[str, dict[int, str]] = {}
    soft, notes = np.zeros(crowd.shape), []
    by_class, proven = pd.DataFrame(columns=BY_CLASS), np.zeros(len(table), bool)
    school = np.full(len(table), "")
    caveat = np.full(len(table), "all the votes that can be checked are for one class", object)

    if panel := seat_panel(crowd, blocs):
        skill = fit_skill(panel.crowd, seed)
        verdicts, blocs = judge(panel, skill, seed), panel.blocs
        for flag, found in verdicts.reasons.items():
            reasons[flag] = {j: found[seat] for j, seat in enumerate(panel.seat.tolist()) if seat in found}
        table[QUALITY + BALANCED] = np.transpose(
            [panel.spread(column) for column in _estimates(panel, skill, verdicts)]
        )
        caveat, proven = _caveats(panel, skill, verdicts)
        by_class = _by_class(crowd, panel, skill, _unknown(panel, verdicts))
        soft[np.ix_(panel.items, panel.classes)] = skill.shortlist.widen(skill.soft)
        notes, school = _panel_notes(crowd, panel, verdicts), panel.spread(verdicts.schools.names, "")
    copying = [bloc for bloc in blocs if bloc.verdict is Verdict.COPYING]
    reasons["copying"] = {j: bloc.reason(crowd, j) for bloc in copying for j in bloc.members.tolist()}
    reasons["poor on gold"] = flags.poor_on_gold(crowd)

    raised = [{flag: whom[j] for flag, whom in reasons.items() if j in whom} for j in range(len(table))]
    few = (table["judged_votes"] < ENOUGH_VOTES).to_numpy()
    caveat[few] = [f"others or gold can check only {count} of the votes" for count in table["judged_votes"][few]]
    table = table.assign(**advice.verdicts(raised, few & (crowd.annotator_votes < _MANY_VOTES), proven & ~few, school))
    # A flag says more than a doubt does, unless the doubt explains an empty interval.
    table["caveat"] = np.where((table["flag"] != "") & table["quality_low"].notna(), "", caveat).astype(str)
    # The note on the schools says all that there is to say of a bloc of one mind.
    named = [bloc for bloc in blocs if bloc.merged or (school[bloc.members] == "").any()]
    return Judged(table, by_class, soft, blocs, _bloc_notes(crowd, named) + notes, reasons["copying"])


def _estimates(panel: Panel, skill: Skill, verdicts: Verdicts) -> np.ndarray:
    """The values of the QUALITY and BALANCED columns, a row each. What the votes cannot show is withheld."""
    values = np.array([getattr(e, part) for e in (skill.accuracy, skill.balanced) for part in ("mean", "low", "high")])
    unknown = panel.paired | verdicts.overshadowed | verdicts.disputed | _contradicted(panel, skill)
    values[:, unknown] = np.nan
    values[3:, _met_one_class(skill) | flags.abstaining(panel.crowd, skill)] = np.nan
    # Gold needs no help from the other votes, so it can fill the gap: with Jeffreys' interval.
    tested, right = flags.gold_scores(panel.crowd)
    # An annotator whose every checked vote is on gold has nobody to be paired off with.
    by_gold = unknown & ((tested >= ENOUGH_GOLD) | (tested == panel.crowd.annotator_votes))
    hits, misses = right[by_gold] + 0.5, (tested - right)[by_gold] + 0.5
    values[:3, by_gold] = [hits / (hits + misses), *(special.betaincinv(hits, misses, p) for p in (0.025, 0.975))]
    return values


def _unknown(panel: Panel, verdicts: Verdicts) -> np.ndarray:
    """A mask of those whose recall the model would only guess."""
    return verdicts.disputed | (
        (panel.paired | verdicts.overshadowed) & (flags.gold_scores(panel.crowd)[0] < ENOUGH_GOLD)
    )


def _contradicted(panel: Panel, skill: Skill) -> np.ndarray:
    """A mask of those whose gold score is too low for even the low end of their interval."""
    tested, right = flags.gold_scores(panel.crowd)
    return (tested >= ENOUGH_GOLD) & (special.bdtr(right, tested, skill.accuracy.low) < _CONTRADICTION)


def _met_one_class(skill: Skill) -> np.ndarray:
    """A mask of those whose recall outside the commonest class would be a guess."""
    rows = skill.shortlist
    commonest = np.bincount(rows.row_truth, skill.met).argmax()
    return np.bincount(rows.row_who, skill.met * (rows.row_truth != commonest)) < _RARER_ITEMS


def _caveats(panel: Panel, skill: Skill, verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """For each annotator of the whole crowd, the first doubt that applies, and whether they are surely useful."""
    tested, right = flags.gold_scores(panel.crowd)
    skills = np.minimum(skill.above_chance(skill.balanced.mean), skill.above_blind(skill.accuracy.mean))
    by_gold = flags.proven_on_gold(panel.crowd)
    # Copies of each other would agree just as well as two good annotators.
    twins = [panel.seat[bloc.members[0]] for bloc in panel.blocs if bloc.merged]
    alone = np.isin(np.arange(len(tested)), twins) & panel.paired
    doubts = {
        "paired": panel.paired & (tested < panel.crowd.annotator_votes),
        "overshadowed": verdicts.overshadowed,
        "disputed": verdicts.disputed & (tested < ENOUGH_GOLD),
        "contradicted": _contradicted(panel, skill),
        "gold": (tested >= ENOUGH_GOLD) & (right < flags.gold_bar(panel.crowd) * tested),
        "decided": verdicts.disputed,
        "rule": flags.abstaining(panel.crowd, skill),
        "rare": _met_one_class(skill),
        "weak": ((skill.balanced.low <= skill.chance) | (skills < flags.NEAR_CHANCE)) & ~by_gold,
    }
    # Two annotators who agree well are both useful, whoever errs more. So are the members of either school.
    barred = (doubts["overshadowed"] | doubts["contradicted"] | alone) & ~by_gold
    barred |= doubts["gold"] | ((doubts["rare"] | doubts["weak"]) & ~doubts["rule"] & (verdicts.schools.member < 0))
    caveat = np.select(list(doubts.values()), [_CAVEATS[name] for name in doubts], "").astype(object)
    return panel.spread(caveat, "no vote can be checked by another annotator"), panel.spread(~barred, False)


def _by_class(crowd: Crowd, panel: Panel, skill: Skill, unknown: np.ndarray) -> pd.DataFrame:
    rows, k = skill.shortlist, len(panel.classes)
    hits = np.bincount(rows.row, skill.counts * rows.right)
    answers = np.bincount(panel.crowd.annotator.astype(np.int64) * k + panel.crowd.label, minlength=len(unknown) * k)
    given = answers[rows.row_who * k + rows.row_truth]
    columns = {
        "seat": rows.row_who,
        "class": panel.crowd.classes[rows.row_truth],
        "items": skill.met,
        "votes": given,
        "recall": hits / np.where(skill.met >= 1, skill.met, np.nan),
        "precision": (hits / np.where(given > 0, given, np.nan)).clip(0, 1),
    }
    table = pd.DataFrame(columns)[((skill.met >= 1) | (given > 0)) & ~unknown[rows.row_who]]
    return pd.DataFrame({"annotator": crowd.annotators, "seat": panel.seat}).merge(table, on="seat")[BY_CLASS]


def _bloc_notes(crowd: Crowd, blocs: list[Bloc]) -> list[str]:
    notes: list[str] = [
        Note(
            "merged_bloc" if bloc.merged else "bloc",
            names=crowd.annotators[bloc.members],
            agreed=bloc.agreed,
            meaning=Note(f"bloc_{bloc.verdict.name.lower()}"),
        )
        for bloc in blocs[:_NAMED_BLOCS]
    ]
    return [*notes, Note("more_blocs", blocs=len(blocs) - len(notes))] if len(blocs) > len(notes) else notes


def _panel_notes(crowd: Crowd, panel: Panel, verdicts: Verdicts) -> list[str]:
    notes: list[str] = []
    if (paired := panel.spread(panel.paired & (flags.gold_scores(panel.crowd)[0] == 0), False)).any():
        notes.append(Note("paired", names=crowd.annotators[paired]))
    if len(panel.crowd.annotators) == 3 and not (notes or verdicts.overshadowed.any() or len(crowd.gold_items)):
        notes.append(Note("three_voices"))
    return notes
