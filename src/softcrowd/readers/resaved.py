"""Match an audit that went through our CSV files, and perhaps through a spreadsheet, to the ids that it had."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal

import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit
from softcrowd.errors import InputError
from softcrowd.readers.keyed import to_classes
from softcrowd.readers.tidy import unguarded
from softcrowd.schemes.scheme import Scheme

_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")  # how a spreadsheet saves a number of twelve digits or more
_DIGITS_KEPT = 15  # by a spreadsheet, which puts zeros for the rest


def respelt(old: Audit, new: Audit, name: str) -> tuple[Audit, Audit, list[str]]:
    """``old`` as ``new`` spells things. Both lose the ids that a spreadsheet has made unknowable, which are listed."""
    scheme, classes = new.scheme, list(new.classes)
    if old.scheme is not scheme and not (scheme.picks_one and old.scheme.picks_one):
        raise InputError(
            f"{name} is an audit of {old.scheme} votes, and these are {scheme}. "
            f"Give {option('since')} an audit of the same question, or pass {option('scheme', old.scheme.name)}."
        )
    ids, lost_items = restored(old.items["item"], new.items["item"])
    if lost_items and ids.isna().all():
        raise InputError(
            f"{name}: a spreadsheet has rounded the ids in items.csv, so none can be told from the next. "
            "Restore the file, or audit the earlier votes again."
        )
    by_written = pd.Series(ids.array, old.items["item"])[ids.notna().to_numpy()]
    items, votes = old.items.assign(item=ids), old.votes.assign(item=old.votes["item"].map(by_written).astype("str"))
    voters = pd.concat([new.annotators["annotator"], votes["annotator"]]).drop_duplicates()
    names, lost_people = restored(old.annotators["annotator"].astype("str"), voters)
    if scheme.has_classes and not scheme.of_tokens:
        items, votes = (one.assign(label=_respelt_labels(one["label"], scheme, classes)) for one in (items, votes))
    people = old.annotators.assign(annotator=names).dropna(subset="annotator")
    old = replace(old, items=items.dropna(subset="item"), votes=votes.dropna(subset="item"), annotators=people)
    new = replace(
        new,
        items=new.items[~new.items["item"].isin(lost_items)],
        votes=new.votes[~new.votes["item"].isin(lost_items)],
        annotators=new.annotators[~new.annotators["annotator"].isin(lost_people)],
    )
    return old, new, [*lost_items, *lost_people]


def _respelt_labels(labels: pd.Series, scheme: Scheme, classes: list[str]) -> pd.Series:
    written = pd.Series(scheme.all_names(labels.unique().tolist()), dtype="str")
    names = to_classes(restored(written, classes)[0].fillna(written).tolist(), classes)
    spelling, order = dict(zip(written, names, strict=True)), [*classes, *names]
    return labels.map({label: scheme.respelt(label, spelling, order) for label in labels.unique()}).astype("str")


def restored(written: pd.Series, ids_now: Iterable[str]) -> tuple[pd.Series, list[str]]:
    """Each of the ``written`` ids as ``ids_now`` spells it, or without our formula quote if it is none of them.

    Where a spreadsheet has made several ids alike, they are NaN. The list has the known ids that they may be.
    """
    is_twice, known = written.duplicated(keep=False), pd.Series(list(ids_now), dtype="str")
    is_exact = written.isin(known) & ~is_twice
    result = written.where(is_exact, written[~is_exact].map(unguarded).astype("str"))
    left, free, doubtful = written[~is_exact], known[~known.isin(written[is_exact])], []
    for key in (unguarded, _plain, *_losses(left)):
        if left.empty:
            break
        theirs, ours = (ids.map(key).astype("str") for ids in (left, free))
        is_met = theirs.isin(ours)
        is_unclear = is_met & (theirs.duplicated(keep=False) | theirs.isin(ours[ours.duplicated()]))
        by_key = pd.Series(free.array, ours)[~ours.duplicated().to_numpy()]
        result[left.index[is_met]] = theirs[is_met].map(by_key).mask(is_unclear)
        doubtful += free[ours.map(_plain).isin(theirs[is_unclear].map(_plain))].tolist()
        left, free = left[~is_met], free[~ours.isin(theirs)]
    return result.mask(result.duplicated(keep=False)), doubtful


def _plain(text: str) -> str:
    """What 007, 7.0 and 7,0 have in common, and true and TRUE."""
    text = unguarded(text).strip()
    if _NUMBER.fullmatch(text):
        whole, _, fraction = f"{Decimal(text.replace(',', '.')):f}".partition(".")
        return f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return text.casefold() if text.casefold() in ("true", "false") else text


def _losses(written: pd.Series) -> list[Callable[[str], str]]:
    """The ways in which these ids show signs of having lost digits."""

    def rounded(text: str) -> str:
        return f"{float(_plain(text)):.5E}" if _NUMBER.fullmatch(text) else text

    def zeroed(text: str) -> str:
        return text[:_DIGITS_KEPT].ljust(len(text), "0") if text.isdecimal() else text

    long = written[written.str.fullmatch(rf"\d{{{_DIGITS_KEPT + 1},}}")]
    is_zeroed = len(long) and (long.map(zeroed) == long).all()
    return [key for key, shows in ((rounded, written.map(_ROUNDED.fullmatch).any()), (zeroed, is_zeroed)) if shows]
