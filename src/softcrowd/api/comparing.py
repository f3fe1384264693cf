"""Which labelling method to use."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from softcrowd.api.request import Request, VotesSource, of_choices
from softcrowd.files import PathLike
from softcrowd.labels.comparison import Comparison, compare_methods
from softcrowd.progress import shown
from softcrowd.question import Question
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.inputs import ItemsSource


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

    Without gold, or with ``target="opinions"``, they are scored on held-out votes, which speak for opinions alone.
    The arguments are those of ``audit``. With ``content`` or ``probs``, ``joint`` and ``crowdlab`` take part.

    Returns
    -------
    A frame indexed by method, the most accurate first. One row is ``recommended``. Each of ``accuracy``, ``f1``,
    ``nll`` and ``ece`` has a ``_difference`` from ``calibrated``, with a 95% interval from ``_low`` to ``_high``.
    ``attrs["recommended"]`` is the method's name, and ``attrs["notes"]`` has the reason and any caveats.
    On held-out votes, the order is by ``nll``, and the differences are from ``opinions``.
    ``attrs["target"]`` says which of the two it is.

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
