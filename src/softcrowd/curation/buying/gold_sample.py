"""A random sample of the items for people to label, and how narrow it should make the rates."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from softcrowd.curation.rates import MEAN, Survey
from softcrowd.evaluation.rates import reach
from softcrowd.ids import among
from softcrowd.notes import Note

_ENOUGH_GOLD = 20  # to show how well the votes predict it


def draw_gold_sample(surveys: Mapping[str, Survey], size: int, seed: int) -> pd.DataFrame:
    """In a random order, so that the list can be cut anywhere. It adds to the gold there is, if that is a sample."""
    golds, notes = {}, {}
    for name, survey in surveys.items():
        gold = survey.of_codes(survey.question.known)
        notes[name] = [Note("sample_replaces_gold", how=how)] if (how := survey.bias(gold)) else []
        golds[name] = np.full(gold.shape, np.nan) if how else gold
    lacking = [one.question.coded.items[np.isnan(golds[name]).any(axis=1)] for name, one in surveys.items()]
    drawn = lacking[0].append(lacking[1:]).unique().to_series().sample(frac=1, random_state=seed)[:size]
    table = pd.DataFrame({"item": drawn.array, "annotator": "", "reason": "drawn at random, for gold"}, dtype="str")
    said, widths = [Note("label_sample", items=len(drawn))], {}
    for (name, survey), free in zip(surveys.items(), lacking, strict=True):
        widths[name], outlook = _outlook(survey, golds[name], int(among(drawn, free).sum()))
        said += [Note("of_question", names=[name], note=note) if name else note for note in notes[name] + outlook]
    table.attrs = {"notes": said, "expected_widths": widths.get("", widths)}
    return table


def _outlook(survey: Survey, gold: np.ndarray, more: int) -> tuple[dict[str, float], list[Note]]:
    known, classes, notes = ~np.isnan(gold).any(axis=1), survey.question.classes, []
    total, is_measured = int(known.sum()) + more, known.sum() >= _ENOUGH_GOLD
    widths = _widths(survey, gold, known if is_measured else None, total)
    if classes:
        widest = max(classes, key=widths.__getitem__)
        notes.append(Note("width_of_rate", gold=total, name=widest, points=100 * widths[widest]))
    if survey.question.scheme.is_scale:
        notes.append(Note("width_of_mean", gold=total, width=widths[MEAN]))
    return widths, [*notes, Note("width_by_gold" if is_measured else "width_by_votes", gold=known.sum())]


def _widths(survey: Survey, gold: np.ndarray, known: np.ndarray | None, total: int) -> dict[str, float]:
    """Of the intervals with so much gold in ``total``. With none ``known``, the votes stand in for the gold alone."""
    if known is None:
        errors = survey.quantities(survey.of_codes(survey.question.codes))
    else:
        errors = (survey.quantities(gold) - survey.predicted(gold))[known]
    least, most = survey.ends(gold)
    down, up = reach(errors, max(total, 1), len(gold), most - least)
    return dict(zip(survey.names, np.minimum(down + up, most - least).tolist(), strict=True))
