"""Two audits of one question side by side, and which votes are new."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.curation.ballots import comparable
from softcrowd.question import COLUMNS

OURS = "version or options"  # the cause of a change that no vote explains
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Rounds:
    """The ``old`` audit spells its ids and labels as the ``new`` one does."""

    old: Audit
    new: Audit

    @cached_property
    def shared(self) -> pd.Index:
        """The items of both."""
        return pd.Index(self.new.items["item"]).intersection(pd.Index(self.old.items["item"]), sort=False)

    @cached_property
    def ledger(self) -> pd.DataFrame | None:
        """Every vote once, with whether it ``was`` in the old audit and ``is`` in the new. None if unknown."""
        if any(one.votes.empty or one.annotators.empty for one in (self.old, self.new)):
            return None
        numbered = (
            votes.assign(time=votes.groupby(COLUMNS, sort=False).cumcount())
            for votes in (comparable(self.old.votes), comparable(self.new.votes))
        )
        both = pd.merge(*numbered, how="outer", indicator="side")
        return both[COLUMNS].assign(**{"was": both["side"] != "right_only", "is": both["side"] != "left_only"})

    @cached_property
    def has_other_votes(self) -> pd.Series:
        """For each shared item, whether a vote on it came, went or changed."""
        before, after = (one.items.set_index("item")["votes"][self.shared] for one in (self.old, self.new))
        differs = before != after
        if self.ledger is not None:
            return differs | self.shared.isin(self.ledger["item"][self.ledger["was"] != self.ledger["is"]])
        return differs

    @cached_property
    def has_same_votes(self) -> bool:
        is_whole = len(self.shared) == len(self.old.items) == len(self.new.items)
        return is_whole and not self.has_other_votes.any()

    @property
    def keeps_earlier_votes(self) -> bool:
        """Whether nearly all the earlier votes of the annotators who stayed are known to be among the new audit's."""
        if self.ledger is None:
            return False
        stayers = self.ledger[self.ledger["was"] & self.ledger["annotator"].isin(self.new.annotators["annotator"])]
        return bool(stayers["is"].mean() > _NEARLY_ALL)
