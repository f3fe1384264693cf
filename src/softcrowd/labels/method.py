"""What a labelling method declares about itself. A study's reruns follow from the declaration."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from softcrowd.question import Question


@dataclass(frozen=True)
class Method:
    """``function`` takes the crowd, then the soft labels of each method in ``needs``, then its settings by keyword.

    It returns soft labels of shape (items, classes). With ``needs_probs``, the crowd carries a model's held-out
    probabilities. With ``needs_features``, it carries the items' content, and the probabilities of a head that was
    fitted on that. One that ``needs_annotators`` must know who cast each vote.

    A method with ``schemes`` is made for those alone. Unless the votes pick one class, it takes its ``view`` of the
    question in place of the crowd, and returns a row for each of the question's ``rows``. One without is for single
    choices, to which any scheme with classes can be reduced.

    Raise ``revision`` when a change alters the results: studies then redo all that used the method, the methods
    that need it included. ``title`` is its name in figures and tables.
    """

    function: Callable[..., np.ndarray]
    title: str
    revision: int = 1
    needs: tuple[str, ...] = ()
    needs_probs: bool = False
    needs_annotators: bool = True
    in_crowdkit: bool = False
    needs_features: bool = False
    schemes: tuple[str, ...] = ()
    view: Callable[[Question], Any] | None = None

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The keyword-only arguments of the function."""
        arguments = inspect.signature(self.function).parameters
        return {name: argument for name, argument in arguments.items() if argument.kind is argument.KEYWORD_ONLY}

    @property
    def defaults(self) -> dict[str, Any]:
        """The method's settings. One that needs other methods also takes the seed of their random starts."""
        own = {name: argument.default for name, argument in self.parameters.items()}
        return {"seed": 0, **own} if self.needs else own
