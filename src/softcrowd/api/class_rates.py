"""Rates with intervals, for Python and for `softcrowd rates`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from softcrowd.api.given import Given
from softcrowd.api.request import Request, VotesSource
from softcrowd.curation.rates import Survey
from softcrowd.errors import InputError
from softcrowd.labels.estimate import people_as_gold
from softcrowd.notes import Note
from softcrowd.question import TRUTH, Question, for_each, stacked
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.item_column import Column, item_column, masks_of


def rates(
    votes: VotesSource,
    gold: Gold | None = None,
    *,
    by: Column | None = None,
    items: Source | None = None,
    classes: Iterable[object] | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Estimate each class's share of all the items, with a 95% interval that holds however biased the votes are.

    Parameters
    ----------
    votes, classes, seed, options
        As for ``soft_labels``. With ``candidates``, the people's labels are the gold.
    gold
        The true answers of a random sample of the items.
    by
        Gives each slice of the items its own rows. It is a column of the votes or of ``items``, or a Series by item id.

    Returns
    -------
    A frame with a row a ``class``, and for numbers and scales the row ``mean``. It has the ``rate`` from ``low`` to
    ``high``, and the interval of the gold alone from ``gold_low`` to ``gold_high``. That would need ``effective_gold``
    items to be as narrow, where it has ``gold_items`` of the ``items``. ``voted`` is the rate by the votes alone.
    With ``by``, each row has its ``slice``, and further rows are each ``difference`` between two.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": range(400), "annotator": "judge", "label": ["toxic", "fine"] * 200})
    >>> gold = {n: "fine" if n % 4 else "toxic" for n in range(100)}
    >>> toxic = rates(votes, gold).set_index("class").loc["toxic"]
    >>> [round(float(toxic[name]), 2) for name in ("voted", "rate", "low", "high")]
    [0.5, 0.25, 0.19, 0.31]
    """
    request = Request(votes, {"classes": classes, **options}, gold, seed=seed)

    def of_question(_: str, question: Question) -> pd.DataFrame:
        survey = survey_of(question, seed)
        if survey.question.gold.empty:
            raise InputError(Note("rates_need_gold"))
        sources = [items, question.items, *(votes if isinstance(votes, list | tuple) else [votes])]
        slices = None if by is None else masks_of(item_column(by, "by", survey.question.coded.items, sources))
        return survey.table(survey.of_codes(survey.question.known), slices)

    questions = request.with_gold(request.read())
    table = stacked(for_each(questions, of_question))
    return table.assign(**{"class": Given(request, questions).typed("label", table["class"])})


def survey_of(question: Question, seed: int) -> Survey:
    """Of the items that the candidates labelled, if there are any."""
    question = replace(question, target=TRUTH)
    return Survey(people_as_gold(question, seed=seed)[0] if question.has_both_kinds else question, seed)
