"""What another module adds to an audit's page and folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
    """``sections`` come from ``tables.section``, and stand before the audit's own. ``files`` go by name."""

    findings: Sequence[Finding]
    sections: Sequence[dict[str, Any]]
    files: Mapping[str, Table]
