"""Which votes to buy next."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from softcrowd.api.class_rates import survey_of
from softcrowd.api.given import Given
from softcrowd.api.request import Request, VotesSource
from softcrowd.callers import option
from softcrowd.curation.buying.gold_sample import draw_gold_sample
from softcrowd.curation.buying.plan import checked_count, plan
from softcrowd.curation.buying.questions import needs_of
from softcrowd.errors import InputError
from softcrowd.files import PathLike
from softcrowd.question import OPINIONS, for_each
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.inputs import ItemsSource


def next_votes(
    votes: VotesSource,
    budget: int | None = None,
    *,
    gold_sample: int | None = None,
    classes: Iterable[object] | None = None,
    gold: Gold | None = None,
    probs: Source | None = None,
    seed: int = 0,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """List the votes that are worth buying, at most ``budget`` of them, the most useful first.

    The other arguments are those of ``audit``. Items that the content or ``probs`` have, and the votes do not, are
    weighed against the voted ones. With a ``roster``, only its annotators are asked, each up to their limit.
    ``gold_sample``, in place of the budget, lists so many items at random, as the gold of ``rates`` must be.

    Returns
    -------
    A frame with a row a vote: ``item``, ``annotator`` and ``reason``. An item may have several rows. The annotator is
    "" where someone new is needed. ``attrs["notes"]`` says what the votes should gain, and what fewer would have cost.

    Examples
    --------
    >>> rows = [(n, who, "odd" if n % 2 else "even") for n in range(20) for who in "abc"]
    >>> votes = pd.DataFrame([*rows, (20, "a", "odd"), (20, "b", "even")], columns=["item", "annotator", "label"])
    >>> next_votes(votes, 1)[["item", "annotator"]].to_numpy().tolist()
    [[20, 'c']]
    """
    if (budget is None) == (gold_sample is None):
        raise InputError(f"Give either a budget of votes, or a number of items with {option('gold_sample')}.")
    size = checked_count("budget", budget) if gold_sample is None else checked_count("gold_sample", gold_sample)
    request = Request(votes, {"classes": classes, **options}, gold, probs, seed, content, items, model, columns, device)
    if gold_sample is None:
        method = (OPINIONS if request.target == OPINIONS else "joint") if request.asks_for_content else None
        questions = request.completed(request.read(by_model=bool(method)), method)
        table = plan(
            for_each(questions, lambda _, one: needs_of(one, seed)), size, seed, next(iter(questions.values())).roster
        )
    else:
        questions = request.with_gold(request.read())
        table = draw_gold_sample(for_each(questions, lambda _, one: survey_of(one, seed)), size, seed)
    given = Given(request, questions)
    table["item"], table["annotator"] = given.typed("item", table["item"]), given.typed("annotator", table["annotator"])
    return table
