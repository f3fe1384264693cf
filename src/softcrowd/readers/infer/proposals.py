"""Readings that may fit a table, and the choice among them.

Each layout proposes readings, with a point of *support* for each ground that it has: the columns' structure, their
names, or votes that agree above chance. A reading needs a point, and a point more than any rival. Else the table is
refused, with the options for each.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers.reading import MOST_OFFERS, Ways, unsure
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.spec import Spec

HINT = 0.5  # too little to read by, and enough to stop a rival that has one ground
STRONG = 2  # the layouts after this one are not asked
CERTAIN = 3


@dataclass
class Proposal:
    """``when`` completes "If ...", and ``options`` give the reading. Its votes are in the ``columns``."""

    when: str
    options: dict[str, Any]
    support: float
    spec: Callable[[], Spec] | None = None
    columns: Sequence[str] = ()


def most_support(proposals: Sequence[Proposal]) -> float:
    return max((one.support for one in proposals), default=0)


def choose(sheet: Sheet, proposals: Sequence[Proposal], *, is_told: bool = False) -> Proposal:
    """If the layout ``is_told``, a reading needs no support, only a lead."""
    ranked = sorted(proposals, key=lambda one: -one.support)
    best, rival = (most_support(ranked[start:]) for start in (0, 1))
    if ranked and (best >= 1 or is_told) and (len(ranked) == 1 or best - rival >= (HINT if is_told else 1)):
        return ranked[0]
    offers: Ways = {one.when: _offer(one) for one in ranked[:MOST_OFFERS]}
    if best:
        raise unsure(sheet, "cannot tell where the votes are: more than one reading fits.", offers)
    if len(sheet.table) == 1 and not sheet.headed:
        raise InputError(f"{sheet.name} has one row, which looks like a header. Check that the export finished.")
    table = sheet.table.drop(columns=ROW, errors="ignore")
    raise unsure(
        sheet,
        f"cannot tell where the votes are. Its columns are {quoted(table, 20)}, and its first row is "
        f"{quoted(table.iloc[0], 12)}. If each row is a vote, name its columns with {option('item')}, "
        f"{option('annotator')} and {option('label')}. If each column is an annotator, list them with "
        f"{option('annotators')}. For other shapes there are {option('records')} and {option('pattern')}.",
        offers,
    )


def settle(sheet: Sheet, proposals: Sequence[Proposal], *, is_told: bool = False) -> Spec:
    make = choose(sheet, proposals, is_told=is_told and any(one.spec for one in proposals)).spec
    assert make, "a proposal that has no spec has no support"
    return make()


def _offer(proposal: Proposal) -> dict[str, Any]:
    """An item that the user names is taken as it is, so an offer must name the whole of it."""
    if proposal.spec and "item" in proposal.options:
        with suppress(InputError):
            return proposal.options | {"item": proposal.spec().item}
    return proposal.options
