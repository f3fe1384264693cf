"""Better or worse by the two audits' own estimates, for when the earlier votes are not known."""

import numpy as np
import pandas as pd

from softcrowd.curation.since.drift import COLUMNS, FEWEST_VOTES, SMALLEST
from softcrowd.curation.since.shifts import STEADY, WITH_THE_REST, Shift, checked, surely, verdicts, with_the_rest
from softcrowd.readers.earlier_audit import EarlierAudit
from softcrowd.schemes.scheme import Scheme

_INTERVAL = 2 * 1.96  # standard errors
_FEWEST_ANNOTATORS = 3  # two agree with each other equally, whoever has changed
_SMALLEST = SMALLEST / 2  # as on two even classes


def estimate_drift(old: EarlierAudit, new: EarlierAudit, scheme: Scheme) -> pd.DataFrame:
    """The columns of ``drift``. The two estimates are taken as independent, which shared votes only make cautious."""
    before, after = (one.annotators.set_index("annotator") for one in (old, new))
    both = after.index.intersection(before.index)
    before, after = before.loc[both], after.loc[both]
    is_judged = np.minimum(before["judged_votes"], after["judged_votes"]) >= FEWEST_VOTES

    def shift(column: str) -> Shift:
        (one, error), (other, other_error) = (_estimates(table, column, scheme) for table in (before, after))
        error = np.hypot(error, other_error).where(is_judged & (len(new.annotators) >= _FEWEST_ANNOTATORS))
        return Shift(1 - one.to_numpy(), 1 - other.to_numpy(), error.to_numpy(), _SMALLEST)

    measure = "quality" if scheme.picks_one else "peer_agreement"
    main, checks = shift(measure), []
    if old.is_first_release:
        # That release estimated quality in another way. Agreement with the majority is the same in every one.
        checks = [shift("quality_majority")]
    z = checked(main, [*checks, main.beyond_the_rest()])
    change = verdicts(z, surely(z))
    change[with_the_rest(main, checks) & (change == STEADY)] = WITH_THE_REST
    columns = change, measure.replace("_", " "), 1 - main.before, 1 - main.after
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), both)


def _estimates(people: pd.DataFrame, column: str, scheme: Scheme) -> tuple[pd.Series, pd.Series]:
    """The values, and their standard errors."""
    people = people.reindex(columns=[column, "quality_low", "quality_high", "judged_votes"]).astype(float)
    value, votes = people[column], people["judged_votes"].clip(1)
    if column == "quality":
        return value, (people["quality_high"] - people["quality_low"]) / _INTERVAL
    if column == "peer_agreement" and not scheme.of_tokens:  # a correlation, of votes that are far from normal
        return value, np.sqrt((1 - value**2) / votes)
    share = (value * votes + 1) / (votes + 2)
    return value, np.sqrt(share * (1 - share) / votes)
