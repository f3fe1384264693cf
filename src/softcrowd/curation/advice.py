"""From flags to advice. Every scheme's table of annotators ends here."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

ENOUGH_VOTES = 20
ENOUGH_GOLD = 10
FALSE_ALARMS = 0.02  # how many annotators a rule may expect to flag wrongly, in the whole crowd
# Those who lean one way still follow the items, so they hold a view, unless gold says otherwise.
LEANINGS = ("strict or lenient", "strict", "lenient", "ticks too much", "ticks too little")
CONTRARY = ("swaps classes", "reverses the scale")
REVIEW = "review"


def verdicts(
    reasons: Sequence[Mapping[str, str]],
    few: np.ndarray,
    useful: np.ndarray,
    school: np.ndarray,
    off_gold: np.ndarray | bool = False,
) -> dict[str, Any]:
    """Columns of the table, from each annotator's ``reasons`` by flag, their ``school`` or "", and masks."""
    at_fault = np.array([any(flag not in LEANINGS for flag in found) for found in reasons]) | off_gold
    is_kept = useful | np.array([bool(found) for found in reasons])
    return {
        "flag": ["; ".join(found) for found in reasons],
        "advice": np.select([at_fault, few, is_kept], [REVIEW, "too few votes", "keep"], "unclear"),
        "reason": ["; ".join(found.values()) for found in reasons],
    } | ({"school": school} if (school != "").any() else {})
