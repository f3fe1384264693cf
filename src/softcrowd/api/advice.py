"""Which votes to buy next."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from softcrowd.api.given import Given
from softcrowd.api.request import Request, VotesSource
from softcrowd.curation.buying.plan import check_budget, plan
from softcrowd.curation.buying.questions import needs_of
from softcrowd.files import PathLike
from softcrowd.question import for_each
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.inputs import ItemsSource


def next_votes(
    votes: VotesSource,
    budget: int,
    *,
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
    weighed against the voted ones.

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
    check_budget(budget)
    request = Request(votes, {"classes": classes, **options}, gold, probs, seed, content, items, model, columns, device)
    by_model = request.asks_for_content
    questions = request.completed(request.read(by_model=by_model), "joint" if by_model else None)
    table, given = (
        plan(for_each(questions, lambda _, one: needs_of(one, seed)), budget, seed),
        Given(request, questions),
    )
    table["item"], table["annotator"] = given.typed("item", table["item"]), given.typed("annotator", table["annotator"])
    return table
