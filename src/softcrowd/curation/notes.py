"""What an audit could not tell about the annotators, in plain sentences."""

from softcrowd.curation.agreement import percent
from softcrowd.curation.copying import Bloc, Verdict
from softcrowd.curation.flags import gold_scores
from softcrowd.curation.panel import Panel
from softcrowd.curation.schools import Schools
from softcrowd.curation.verdicts import Verdicts
from softcrowd.errors import quoted
from softcrowd.labels.crowd import Crowd

_NAMED = 5
_MEANINGS = {
    Verdict.COPYING: "Votes cannot show who copied, so one of them may be blameless: "
    "when you leave them out, keep one.",
    Verdict.DEPENDENT: "They also go against the others together. Votes cannot tell partial copying from an honest "
    "school of opinion, so they are not flagged for it, and intervals that depend on it are withheld.",
    Verdict.UNDECIDED: "Votes cannot tell whether they are copying or simply right, so they are not flagged for it. "
    "More gold, or more annotators on their items, would tell.",
}


def bloc_notes(crowd: Crowd, blocs: list[Bloc]) -> list[str]:
    notes = []
    for bloc in blocs[:_NAMED]:
        counted = ", so their votes count once here" if bloc.merged else ""
        notes.append(
            f"Annotators {quoted(crowd.annotators[bloc.members], _NAMED)} give the same answer on "
            f"{percent(bloc.agreed)} of their shared items{counted}. {_MEANINGS[bloc.verdict]}"
        )
    if len(blocs) > _NAMED:
        notes.append(f"{len(blocs) - _NAMED:,} more groups answer nearly alike; see the agreement by pair.")
    return notes


def panel_notes(crowd: Crowd, panel: Panel, verdicts: Verdicts) -> list[str]:
    notes = []
    if (paired := panel.spread(panel.paired & (gold_scores(panel.crowd)[0] == 0), False)).any():
        notes.append(
            f"The quality of {quoted(crowd.annotators[paired], _NAMED)} is withheld: when only two voices disagree, "
            "votes cannot show who is wrong. Add gold, or a third annotator on some of their items."
        )
    if verdicts.schools:
        notes.append(_schools_note(crowd, panel, verdicts.schools))
    if len(panel.crowd.annotators) == 3 and not (notes or verdicts.overshadowed.any() or len(crowd.gold_items)):
        notes.append(
            "Among three voices and without gold, two who share a mistake look right and the third looks wrong. "
            "The estimates assume that they err independently."
        )
    return notes


def _schools_note(crowd: Crowd, panel: Panel, schools: Schools) -> str:
    side = panel.spread(schools.side, 0)
    first, second = (quoted(crowd.annotators[members], _NAMED) for members in (side > 0, side < 0))
    return (
        f"The annotators fall into two schools of opinion: {first}; and {second}. Two of one school agree "
        f"{schools.agreement_within:.0%} of the time, and two of different schools {schools.agreement_across:.0%}. "
        "Votes cannot tell which is right, so nobody is flagged for their school, and intervals that depend on it are "
        "withheld or come from gold alone. Read the items on which they differ, and clarify the guidelines."
    )
