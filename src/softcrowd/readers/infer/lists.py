"""A table with a row an item, and its votes in lists: of labels alone, or beside a list of annotators."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names, reshape
from softcrowd.readers.infer import long, roles
from softcrowd.readers.infer.proposals import CERTAIN, HINT, Proposal, settle
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile, agreement_within
from softcrowd.readers.reading import ask
from softcrowd.readers.sheet import NOBODY, ROW
from softcrowd.readers.spec import Spec
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.spans import SPANS

_ROWS_TRIED = 200
_MOST_CLASSES = 30  # in lists whose name says nothing
_USUAL = (*names.VOTE_LISTS, *names.ANNOTATOR_LISTS, *names.ANNOTATOR, *names.LABEL)


class Listed:
    """Facts about the lists in a column's first rows."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        rows = reshape.lists_in(cells.iloc[:_ROWS_TRIED])
        self.name, self.lengths, members = name, np.array([len(one) for one in rows]), list(chain(*rows))
        self.members, self.values = members, set(members)
        self.recur = len(members) < 20 or len(self.values) <= 0.7 * len(members)
        self.are_nested = any(one.startswith(("[", "{")) for one in self.values)
        self.are_fractions = bool(pd.Series(members, dtype="str").str.fullmatch(r"-?\d*\.\d+(e-?\d+)?").mean() > 0.5)
        # One annotator's ticks, or an item's annotators, have no member twice.
        self.has_twins = any(len(set(one)) < len(one) for one in rows)
        self.agree = agreement_within(np.arange(len(rows)).repeat(self.lengths), pd.factorize(np.array(members))[0])

    def is_parallel(self, other: "Listed") -> bool:
        rows = self.lengths > 1 if (self.lengths > 1).any() else self.lengths > 0
        return other is not self and bool(rows.any()) and (self.lengths == other.lengths)[rows].mean() > 0.5

    def is_trait(self, who: "Listed") -> bool:
        """Whether each annotator has one value, though they differ among them."""
        if len(self.members) != len(who.members) or len(who.members) < len(who.values) + 20 or len(self.values) < 2:
            return False
        return len(set(zip(who.members, self.members, strict=True))) == len(who.values)


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    sheet = profile.sheet
    told = [sheet.find(one, option(role)) if one.isdecimal() else one for role, one in _told(options).items()]
    found = [Listed(name, profile[name].cells) for name in _listing(profile, told, options)]
    who = _annotators(found, options.annotator and told[0])
    if options.annotator not in (None, NOBODY) and not who:
        return []
    labels = [one for one in found if one is not who and (who.is_parallel(one) if who else not one.are_nested)]
    if options.label:
        wanted = [one for one in labels if told[-1] in (one.name, *one.name.split("."))]
        if not wanted and not options.layout:
            wanted = [one for one in labels if names.plain(one.name) == names.plain(told[-1])]
        labels = wanted or (
            [Listed(n := sheet.find(told[-1], option("label")), profile[n].cells)] if options.layout else []
        )
    elif who:
        labels = [one for one in labels if not one.is_trait(who)] or labels
    voted = labels if options.label else _holding_votes(labels, has_annotators=who is not None)

    def proposal(own: list[Listed], support: float) -> Proposal:
        titles = _titles([one.name for one in own], are_kept=who is not None)
        spec = partial(_spec, profile, options, own[0], who, found) if len(own) == 1 else partial(ask, sheet, titles)
        way = {"layout": "lists"} | ({"label": own[0].name} if len(own) == 1 else {})
        return Proposal(f"{quoted(titles)} lists each item's votes", way, support, spec, [one.name for one in own])

    first = next(iter(voted), None)
    if first and (who or first.has_twins or first.are_fractions or (profile.scheme and not profile.scheme.has_classes)):
        if any(names.matching([one.name], names.TOKENS) and one.is_parallel(first) for one in found) and not who:
            tags = Proposal(f"{first.name!r} has a tag for each token", {"scheme": SPANS.name}, HINT)
            return [proposal(voted, HINT)] + [tags] * (not options.layout)
        support = 1 + bool(options.label or names.lists_votes(first.name)) + (first.agree.z >= SURE)
        return [proposal(voted, CERTAIN if who else support)]
    return [
        proposal([one], HINT * bool(options.label or names.has_word(one.name, ("vote", "label", *names.VOTE_LISTS))))
        for one in labels
    ]


def with_annotators(profile: Profile, options: ReadOptions) -> list[Proposal]:
    listing = [name for name in profile.own() if names.has_word(name, names.ANNOTATOR_LISTS)]
    return propose(profile, options) if any(profile[name].is_list for name in listing[:20]) else []


def _told(options: ReadOptions) -> dict[str, str]:
    return {role: name for role in ("annotator", "label") if (name := getattr(options, role))}


def _listing(profile: Profile, told: list[str], options: ReadOptions) -> list[str]:
    """The columns of lists: in brackets, or joined by a sign, if their name or their recurring members show it."""

    def is_joined(name: str) -> bool:
        values, joiner = profile[name].some, reshape.joiner_of(profile[name].cells) or " " * names.lists_votes(name, ())
        if not joiner or not (name in told or options.layout or 2 * sum(joiner in one for one in values) > len(values)):
            return False
        members = [member.strip() for one in values for member in one.split(joiner)]
        is_named = name in told or names.has_word(name, _USUAL)
        return (is_named and not profile[name].is_text) or len(set(members)) <= (0.7 if is_named else 0.4) * len(
            members
        )

    columns = [name for name in profile.own()[:1_000] if not names.matching([name], names.TEXT + names.TEXT_PAIR)]
    columns = [name for name in columns if name in told or not (profile[name].is_number or profile[name].is_time)]
    return [name for name in columns if profile[name].is_list or is_joined(name)]


def _annotators(found: list[Listed], wanted: str | None) -> Listed | None:
    """The column that is named for each item's annotators. In a wide table, an "expert" may just say "Yes, sure"."""
    for one in found:
        titles = {names.plain(one.name), names.plain(names.leaf(one.name)), *names.words(one.name)[-1:]}
        is_plural = names.plain(wanted) in titles if wanted else not titles.isdisjoint(names.ANNOTATOR_LISTS)
        is_single = not wanted and not titles.isdisjoint(names.ANNOTATOR)
        others = [other for other in found if one.is_parallel(other)]
        is_apart = all(one.values.isdisjoint(other.values) for other in others)
        if others and not one.are_nested and (is_plural or (is_single and (is_apart or not one.has_twins))):
            return one if is_plural or is_apart else None
    return None


def _holding_votes(lists: list[Listed], *, has_annotators: bool) -> list[Listed]:
    """By their names, or because a few classes recur within them. Classes go before measurements."""
    lists = [
        one for one in lists if not names.matching([one.name], names.TOKENS) and not names.is_verdict(one.name)
    ] + [one for one in lists if names.is_verdict(one.name) and one.has_twins and len(lists) <= 2]
    named = [one for one in lists if names.lists_votes(one.name, names.LABEL)]
    plain = [one for one in lists if one.recur and (not names.is_metadata(names.leaf(one.name)) or bool(named))]
    if has_annotators:
        return named or plain or lists
    named = [one for one in named if one.has_twins or one.are_fractions]
    twinned = [one for one in plain if one.has_twins and len(one.values) <= _MOST_CLASSES]
    return [one for one in named if one.recur] or named or twinned


def _titles(columns: list[str], *, are_kept: bool) -> dict[str, str]:
    """``annotations.clarity.scores`` and ``annotations.warmth.scores`` are clarity and warmth."""
    common = set.intersection(*(set(name.split(".")) for name in columns))
    own = {name: [part for part in name.split(".") if part not in common] for name in columns}
    return {parts[0] if len(parts) == 1 and not are_kept else name: name for name, parts in own.items()}


def _spec(profile: Profile, options: ReadOptions, label: Listed, who: Listed | None, found: list[Listed]) -> Spec:
    sheet, beside = profile.sheet, [one for one in found if label.is_parallel(one)]
    if not who and not options.annotator and label.has_twins:
        unnamed = [one for one in beside if one.recur and not one.has_twins and not names.is_metadata(one.name)]
        who = unnamed[0] if len(unnamed) == 1 and not names.matching([unnamed[0].name], names.TOKENS) else None
    members = {one.name: reshape.lists_in(sheet.table[one.name]) for one in ([label, who, *beside] if who else [label])}
    lengths = {name: np.array([len(one) for one in rows]) for name, rows in members.items()}
    sizes = lengths[label.name]
    if who and (uneven := lengths[who.name] != sizes).any():
        row = uneven.argmax()
        raise InputError(
            f"{sheet.place(sheet.table.index[row])}: {who.name!r} lists {lengths[who.name][row]} annotators, but "
            f"{label.name!r} lists {sizes[row]} labels. Give each annotator one label, in the same order."
        )
    if not sizes.any():
        raise InputError(f"{sheet.name} has no votes in {label.name!r}. Check {option('label')}.")
    inner = profile.of(
        reshape.by_members(sheet, {n: rows for n, rows in members.items() if (lengths[n] == sizes).all()})
    )
    item = sheet.find(str(options.item), option("item")) if str(options.item).isdecimal() else options.item
    given = replace(options, item=item, annotator=who.name if who else NOBODY, label=label.name)
    spec = settle(inner.sheet, long.propose(inner, given), is_told=True)
    if not item and sheet.inherited and inner.size(spec.item) < inner.size([ROW]):  # the id is a parent's
        spec = roles.spec_of(inner, replace(given, item=ROW), [ROW], spec.annotator)
    spec.scheme = spec.scheme or (MULTILABEL if label.are_nested else None)
    spec.layout, spec.unvoted = "lists", int((sizes == 0).sum())
    return spec
