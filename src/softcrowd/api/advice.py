"""Which votes to buy next, and which method to use."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from softcrowd.api.given import Given
from softcrowd.api.request import Request, VotesSource, of_choices
from softcrowd.curation.buying.plan import check_budget, plan
from softcrowd.curation.buying.questions import needs_of
from softcrowd.files import PathLike
from softcrowd.labels.comparison import Comparison, compare_methods
from softcrowd.progress import shown
from softcrowd.question import Question, for_each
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


def compare(
    votes: VotesSource,
    gold: Gold | None = None,
    *,
    classes: Iterable[object] | None = None,
    probs: Source | None = None,
    seed: int = 0,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """Score every labelling method on the ``gold``, which none of them sees, and recommend one.

    The arguments are those of ``audit``. With ``content`` or ``probs``, ``joint`` and ``crowdlab`` take part.

    Returns
    -------
    A frame indexed by method, the most accurate first. One row is ``recommended``. Each of ``accuracy``, ``f1``,
    ``nll`` and ``ece`` has a ``_difference`` from ``calibrated``, with a 95% interval from ``_low`` to ``_high``.
    ``attrs["recommended"]`` is the method's name, and ``attrs["notes"]`` has the reason and any caveats.

    Examples
    --------
    >>> rows = [(n, who, "odd" if n % 2 else "even") for n in range(20) for who in "abc"]
    >>> votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    >>> table = compare(votes, {0: "even", 1: "odd", 2: "even", 3: "even"})
    >>> table.attrs["recommended"], float(table.loc["majority", "accuracy"])
    ('calibrated', 0.75)
    """
    request = Request(votes, {"classes": classes, **options}, gold, probs, seed, content, items, model, columns, device)
    return comparison_of(request)[1].to_frame()


def comparison_of(request: Request) -> tuple[Question, Comparison]:
    question = of_choices(request.read(lone=True)[""], "compare")
    if request.asks_for_content:
        question = request.with_content_inputs(question, "joint")
    question = request.with_given(question, request.gold)
    if request.asks_for_content:
        question = replace(request.with_model(question.without_gold(), request.encoding), gold=question.gold)
    with shown() as progress:
        return question, compare_methods(question, request.seed, progress)
