"""What another module adds to an audit's page and folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Finding:
    """A few plain sentences. The page links them to the ``section`` of that id, if it has rows."""

    text: str
    section: str = ""


@dataclass(frozen=True)
class Table:
    """A CSV file's ``rows``, and a few words on what it ``holds``, for the page's list of files."""

    rows: pd.DataFrame
    holds: str


@dataclass(frozen=True)
class Addition:
    """``sections`` come from ``audit_sections.section``, and stand before the audit's own. ``files`` go by name.

    A finding that is plain text links to the first section.
    """

    findings: Sequence[str | Finding] = ()
    sections: Sequence[dict[str, Any]] = ()
    files: Mapping[str, Table] = field(default_factory=dict)

    @property
    def linked(self) -> list[Finding]:
        first = self.sections[0]["id"] if self.sections else ""
        return [Finding(one, first) if isinstance(one, str) else one for one in self.findings]

    @property
    def said(self) -> list[str]:
        """The findings as a command prints them."""
        return [one.text for one in self.linked]
