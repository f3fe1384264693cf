"""The spec of a table with a row an item, and its votes in lists: of labels alone, or beside a list of annotators."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import cells, names, reshape
from softcrowd.readers.infer.long import long
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import SeveralQuestions, one_question
from softcrowd.readers.sheet import NOBODY, ROW
from softcrowd.readers.spec import Spec
from softcrowd.schemes.numeric import NUMERIC

_ROWS_TRIED = 200
_MOST_CLASSES = 30  # in lists whose name says nothing


class Lists:
    """The first rows' lists, in each column that has some."""

    def __init__(self, profile: Profile, options: ReadOptions) -> None:
        self.profile, self.options = profile, options
        top = profile.sheet.table.iloc[:_ROWS_TRIED]
        usual = (*names.VOTE_LISTS, *names.ANNOTATOR_LISTS, *names.ANNOTATOR, *names.LABEL)
        has_people = bool(names.matching(top, names.ANNOTATOR_LISTS))
        self.top: dict[str, list[list[str]]] = {}
        for name in top if top.shape[1] <= 1_000 else ():
            is_text = names.matching([name], names.TEXT + names.TEXT_PAIR)
            is_told = options.layout == "lists" or name in (options.label, options.annotator)
            may_be_joined = is_told or names.has_word(name, usual) or (has_people and not is_text)
            joiner = reshape.joiner_of(top[name])
            is_packed = (
                joiner not in (None, "", " ") and top[name].str.fullmatch(rf"[^ ]+(?:[{joiner}][^ ]+){{2}}").all()
            )
            if joiner == "" or (joiner and (may_be_joined or is_packed)):
                lists = reshape.lists_in(top[name])
                if not any(one.startswith(("{", "[")) for one in chain.from_iterable(lists)) or has_people:
                    self.top[name] = lists

    def _is(self, name: str, wanted: str | None, usual: tuple[str, ...]) -> bool:
        forms = {names.plain(name), names.plain(names.leaf(name))}
        return names.plain(wanted) in forms if wanted else not forms.isdisjoint(usual)

    def parallel(self, name: str) -> list[str]:
        """The columns whose lists are mostly as long as those of this one."""
        lengths = np.array([len(members) for members in self.top[name]])
        rows = lengths > 1 if (lengths > 1).any() else lengths > 0
        same = {other: np.array([len(members) for members in lists]) == lengths for other, lists in self.top.items()}
        return [other for other in self.top if other != name and rows.any() and same[other][rows].mean() > 0.5]

    def has_twins(self, name: str) -> bool:
        """Whether some list has a member twice, as one annotator's ticks or an item's annotators would not."""
        return any(len(set(members)) < len(members) for members in self.top[name])

    def are_votes(self, name: str) -> bool:
        """Measurements need have no twins."""
        return self.has_twins(name) or bool(self.members(name).str.fullmatch(r"-?\d*\.\d+(e-?\d+)?").mean() > 0.5)

    def members(self, name: str) -> pd.Series:
        return pd.Series(list(chain.from_iterable(self.top[name])), dtype="str")

    def recur(self, name: str) -> bool:
        members = self.members(name)
        return len(members) < 20 or members.nunique() <= 0.7 * len(members)

    def annotators(self) -> str | None:
        """The column that lists each item's annotators. In a wide table, an "expert" may just say "Yes, sure"."""
        wanted = self.options.annotator
        if wanted and wanted.isdecimal():
            wanted = self.profile.sheet.find(wanted, option("annotator"))
        for name in self.top:
            is_plural = self._is(name, None, names.ANNOTATOR_LISTS) or self.profile[name].is_list
            others = self.parallel(name) if self._is(name, wanted, names.ANNOTATOR_LISTS + names.ANNOTATOR) else []
            if others and (is_plural or len(self.profile.scales([name, *others])) > 1):
                return name
        return None

    def labels(self) -> list[str]:
        """The columns that list an item's votes, by their name, or because their members recur within a list."""
        wanted, scheme = self.options.label, self.options.named_scheme
        several = [
            name
            for name, lists in self.top.items()
            if np.mean([len(one) > 1 for one in lists if one] or [False]) > (0 if self.profile[name].is_list else 0.5)
        ]
        if wanted:
            return [name for name in several if self._is(name, wanted, ()) or wanted in name.split(".")]
        several = [name for name in several if not names.matching([name], names.TOKENS)]
        several = [
            name
            for name in several
            if self.profile[name].is_list or (self.recur(name) and not cells.are_prose(self.members(name)))
        ]
        named = [name for name in several if set(names.words(name)[-1:]) & {*names.VOTE_LISTS, "label"}]
        named = [name for name in named if not names.is_verdict(name)]
        if not scheme or scheme.has_classes:
            named = [name for name in named if self.recur(name)] or named
        twinned = [name for name in several if self.members(name).nunique() <= _MOST_CLASSES and self.has_twins(name)]
        if named and (any(map(self.are_votes, named)) or not twinned):
            return named
        return [name for name in twinned if not names.is_metadata(names.leaf(name))] or twinned * bool(named)

    def fit(self) -> bool:
        if self.annotators():
            return True
        profile, found = self.profile, self.labels()
        if not found or (self.options.annotator or NOBODY) != NOBODY:
            return False
        if names.matching(profile.others(), names.ANNOTATOR):  # such as the one who wrote the item
            return (
                not self.options.annotator_from_file
                and self.has_twins(found[0])
                and not self.parallel(found[0])
                and profile[found[0]].is_list
            )
        if self.options.label:
            return True
        # Columns of single votes go before a list of the same votes. Other columns may share values by chance.
        others = list(profile.sharing(name for name in profile.others(*found) if not names.is_metadata(name)))
        listed = {cells.folded(one) for one in self.members(found[0])}
        voters = [
            name for name in others if profile[name].vocabulary.keys() <= listed and not names.has_word(name, ["label"])
        ]
        typical = np.median([len(members) for members in self.top[found[0]]])
        is_wide = len(voters) >= max(2, typical) or (len(others) > 1 and names.look_like_annotators(others))
        return not is_wide and not (names.numbered_families(found) and not all(map(self.has_twins, found)))


def lists(found: Lists) -> Spec:
    profile, options, sheet = found.profile, found.options, found.profile.sheet
    who = found.annotators()
    if options.label and len(labels := found.labels()) != 1:
        labels = [sheet.find(options.label, option("label"))]
    elif who and not options.label:
        others = found.parallel(who)
        plain = [name for name in others if not names.is_metadata(names.leaf(name))]
        labels = (
            [name for name in others if names.matching([names.leaf(name)], names.LABEL + names.VOTE_LISTS)]
            or plain
            or others
        )
    elif not options.label:
        labels = found.labels()
    if len(labels) > 1:  # annotations.clarity.scores and annotations.warmth.scores are clarity and warmth
        common = set.intersection(*(set(name.split(".")) for name in labels))
        own = [[part for part in name.split(".") if part not in common] for name in labels]
        titles = [parts[0] if len(parts) == 1 and not who else name for name, parts in zip(labels, own, strict=True)]
        raise SeveralQuestions(sheet, {title: {"label": name} for title, name in zip(titles, labels, strict=True)})
    label = one_question(sheet, labels)
    beside = found.parallel(label) if label in found.top else []
    if not who and not options.annotator and label in found.top and found.has_twins(label):
        unnamed = [
            name
            for name in beside
            if not found.has_twins(name) and found.recur(name) and not names.matching([name], names.TOKENS)
        ]
        who = unnamed[0] if len(unnamed) == 1 and not names.is_metadata(unnamed[0]) else None
    members = {
        name: reshape.lists_in(sheet.table[name]) for name in dict.fromkeys([label, who, *beside] if who else [label])
    }
    lengths = {name: np.array([len(one) for one in rows]) for name, rows in members.items()}
    if who and (uneven := lengths[who] != lengths[label]).any():
        row = uneven.argmax()
        raise InputError(
            f"{sheet.place(sheet.table.index[row])}: {who!r} lists {lengths[who][row]} annotators, but "
            f"{label!r} lists {lengths[label][row]} labels. Give each annotator one label, in the same order."
        )
    even = {name: rows for name, rows in members.items() if (lengths[name] == lengths[label]).all()}
    if not lengths[label].any():
        raise InputError(f"{sheet.name} has no votes in {label!r}. Check {option('label')}.")
    inner = profile.of(reshape.by_members(sheet, even))
    item = options.item if not str(options.item).isdecimal() else sheet.find(str(options.item), option("item"))
    spec = long(inner, replace(options, item=item, annotator=who or NOBODY, label=label))
    if not item and sheet.inherited and inner.size(spec.item) < inner.size([ROW]):  # the id is a parent's
        spec = long(inner, replace(options, item=ROW, annotator=who or NOBODY, label=label))
    spec.layout, spec.unvoted = "lists", int((lengths[label] == 0).sum())
    if not who:
        _doubt_anonymous(found, spec, label, members[label])
    return spec


def _doubt_anonymous(found: Lists, spec: Spec, label: str, rows: list[list[str]]) -> None:
    """Lists may hold tags, counts or one annotator's ticks too."""
    if found.options.layout or label not in found.top:
        return
    words = names.first(found.top, names.TOKENS)
    numbers = pd.DataFrame(rows[:_ROWS_TRIED] if len(set(map(len, rows))) == 1 else []).apply(
        pd.to_numeric, errors="coerce"
    )
    if words and label in found.parallel(words):
        why = f"{label!r} has a tag for each of the {words!r}. For spans, pass {option('scheme', 'spans')}."
    elif len(numbers) > 3 and np.ptp(numbers.sum(axis=1, skipna=False)) <= 0.021 and np.ptp(numbers, axis=0).any():
        why = f"the lists in {label!r} all add up to the same, so they look like counts or shares of classes. "
        why += f"For whole counts, pass {option('layout', 'counts')} {option('label', label)}."
    elif not (any(len(set(one)) < len(one) for one in rows) or found.are_votes(label) or spec.scheme is NUMERIC):
        why = f"no list in {label!r} has a label twice, so each looks like several labels by one annotator. For "
        why += f"those, pass {option('layout', 'long')} {option('annotator', NOBODY)}."
    else:
        return
    spec.doubt(f"{why} If each list is an item's votes, pass {option('layout', 'lists')}.", grave=True)
