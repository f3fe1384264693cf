"""What one question's items would gain from more votes, in a form that is the same for every scheme."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

MOST_VOTES = 8  # for one item in one round. Before any more, it pays to look at how these came out.


@dataclass(frozen=True)
class Outlook:
    """The ``notes`` say in words what the ``figures`` hold. A figure that the votes cannot tell is left out."""

    notes: list[str]
    figures: dict[str, object]


@dataclass(frozen=True)
class Needs:
    """``worth`` (items, MOST_VOTES) is what 1, 2, ... more votes would bring each of the ``items``, in labels.

    ``reasons`` words the case for the items at some positions. ``outlook`` takes the votes bought for each item.
    ``seen`` has the columns item and annotator. ``skill`` is indexed by annotator, with 1 for a typical one, and
    ``flagged`` lists those whom the audit flags. The last three are empty if the votes do not say who cast them.
    """

    items: pd.Index
    worth: np.ndarray
    reasons: Callable[[np.ndarray], list[str]]
    outlook: Callable[[np.ndarray], Outlook]
    seen: pd.DataFrame
    skill: pd.Series
    flagged: list[object]
