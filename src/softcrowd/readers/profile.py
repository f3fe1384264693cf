"""Facts about a table's columns: their values, which determine which, and which agree. Nothing here decides."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from softcrowd.ids import among, factorize
from softcrowd.readers import cells, names, ticks
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet, bare
from softcrowd.schemes.multilabel import MULTILABEL

SLIPS = 0.2  # of the items may have two spellings of an input
SURE = 2.5  # standard errors
_MOST_STEPS = 7  # numbers with more values agree if they fall in the same quarter
_ROWS_COMPARED = 2_000
_MOST_GROUPS = 12
_WORDS = re.compile(r'(?:[^ "\']+ ){6}')
_BLANKS = pd.Index(["", *cells.NO_VALUE], dtype="str")


class Agreement(NamedTuple):
    """Of so many ``pairs`` of cells, ``same`` are equal, where ``chance`` would make that many."""

    pairs: float
    same: float
    chance: float

    @property
    def kappa(self) -> float:
        return (self.same - self.chance) / (self.pairs - self.chance) if self.pairs > self.chance else 0.0

    def outdoes(self, other: "Agreement") -> bool:
        return self.z >= SURE and self.kappa > 2 * max(0, other.kappa) + 0.02

    @property
    def z(self) -> float:
        """The excess over chance, in standard errors."""
        variance = self.chance * (1 - self.chance / self.pairs) if self.pairs else 0
        return (self.same - self.chance) / variance**0.5 if variance > 0 else 0.0


class Column:
    """``codes`` number its ``values``, with -1 for a cell that is blank or NA."""

    def __init__(self, name: str, text: pd.Series, *, has_ticks: bool) -> None:
        codes, found = factorize(text)
        is_blank = among(found, _BLANKS)
        self.name, self.cells, self.values, self._has_ticks = name, text, found[~is_blank], has_ticks
        self.codes = np.where(is_blank, -1, np.cumsum(~is_blank) - 1)[codes] if is_blank.any() else codes
        self.size = len(self.values)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=self.size + 1)[1:]

    @cached_property
    def filled(self) -> float:
        return self.counts.sum() / max(1, len(self.codes))

    @cached_property
    def some(self) -> list[str]:
        """Some of the values, each once."""
        return self.values[:: max(1, self.size // 100)].tolist()

    @cached_property
    def is_time(self) -> bool:
        return cells.are_times(self.some)

    @cached_property
    def is_number(self) -> bool:
        return cells.are_numbers([one for one in self.some if one.casefold() not in cells.OFTEN_MISSING])

    @cached_property
    def is_whole(self) -> bool:
        """Whether it may hold counts."""
        return bool(self.size) and all(re.fullmatch(r"\d{1,9}(\.0+)?", one) for one in self.some)

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_number and any(re.search(r"[.,]\d*[1-9]", one) for one in self.some)

    @cached_property
    def is_serial(self) -> bool:
        """Whether it numbers the rows."""
        if not (self.size == len(self.codes) > 3 and all(one.isdecimal() for one in self.some)):
            return False
        return self.density > 0.9 or sorted(self.some, key=float) == self.some

    @cached_property
    def is_list(self) -> bool:
        return cells.holds(self.some, list)

    @cached_property
    def lists_twins(self) -> bool:
        """Whether some list has a member twice, as one annotator's ticks would not."""
        lists = map(cells.nested, self.some if self.is_list else ())
        return any(len(set(map(str, members))) < len(members) for members in lists)

    @cached_property
    def is_ticks(self) -> bool:
        return self.size < 9 and ticks.is_ticks(self.cells)

    @cached_property
    def is_text(self) -> bool:
        """Whether it holds texts or the names of files, as an input does."""
        texts = [one.count(" ") >= 3 or len(one) > 40 or bool(cells.FILE.search(one)) for one in self.some]
        return 2 * sum(texts) > len(texts) and not (self.is_time or self.is_list or self.is_number)

    @cached_property
    def lists_texts(self) -> bool:
        """Such as the turns of a conversation. Spans have offsets."""
        is_wordy = self.is_list and 2 * sum(bool(_WORDS.search(one)) for one in self.some) > len(self.some)
        return is_wordy and not any(re.search(r"""["'](?:start|begin)""", one) for one in self.some)

    @cached_property
    def may_be_classes(self) -> bool:
        return self.size > 0 and cells.may_be_classes(self.cells)

    @cached_property
    def density(self) -> float:
        """Ids that are numbers leave few gaps, unlike ages or lengths. Words have 1."""
        numbers = pd.to_numeric(self.values, errors="coerce") if self.is_number else pd.Index([1])
        return min(1, self.size / (numbers.max() - numbers.min() + 1))

    @cached_property
    def vocabulary(self) -> Counter[str]:
        """How often each class is used, without the differences of case and number format that do not make one."""
        found: Counter[str] = Counter()
        for value, count in zip(self.values[:_ROWS_COMPARED].tolist(), self.counts.tolist(), strict=False):
            for part in re.split(r"\s*[|;,\n]\s*", value.strip("[]")) if self._has_ticks else [value]:
                found[cells.folded(part)] += count
        return found

    @cached_property
    def numbers(self) -> np.ndarray:
        """Those of the first rows, with NaN for any other cell."""
        return cells.as_numbers(self.cells.iloc[:_ROWS_COMPARED]).to_numpy()

    @cached_property
    def grades(self) -> np.ndarray:
        """The codes by which it agrees or not."""
        if self.size <= _MOST_STEPS or not self.is_number:
            return self.codes
        return _quarters(np.append(cells.as_numbers(self.values.to_series()), np.nan)[self.codes])


class Profile:
    """A *key* is a list of columns, whose values together put the rows into groups."""

    def __init__(self, sheet: Sheet, options: ReadOptions | None = None, *, has_ticks: bool = False) -> None:
        self.sheet, self.rows, self.options = sheet, len(sheet.table), options
        self.scheme = options.named_scheme if options else None
        self.has_empty_votes = self.scheme is not None and self.scheme.empty_is_vote
        self.has_ticks = has_ticks or self.scheme is MULTILABEL
        self._columns: dict[str, Column] = {}
        self._groups: dict[tuple[str, ...], np.ndarray] = {}
        self._sizes: dict[tuple[str, ...], int] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = Column(name, self.sheet.cells(name), has_ticks=self.has_ticks)
        return self._columns[name]

    def of(self, sheet: Sheet) -> "Profile":
        return self if sheet is self.sheet else Profile(sheet, self.options, has_ticks=self.has_ticks)

    def matching(self, columns: Iterable[str], usual: Iterable[str]) -> list[str]:
        """As ``names.matching``, but a vote's field goes by its own name, without that of the list that held it."""
        inherited = self.sheet.inherited
        return names.matching(
            columns, usual, lambda name: names.leaf(name) if inherited and name not in inherited else name
        )

    def others(self, *taken: str | None) -> list[str]:
        gone = set(taken)
        return [name for name in self.sheet.table if name not in gone]

    def own(self, *taken: str | None) -> list[str]:
        """The same, without the columns that the rows have inherited."""
        return self.others(*taken, *self.sheet.inherited)

    def groups(self, key: Sequence[str]) -> np.ndarray:
        """Each row's group, as a small number."""
        if (key := tuple(key)) not in self._groups:
            last = self[key[-1]].codes + 1
            self._groups[key] = _combined(self.groups(key[:-1]), last) if len(key) > 1 else last
        return self._groups[key]

    def size(self, key: Sequence[str]) -> int:
        """The number of groups."""
        if len(key := tuple(key)) == 1:
            return self[key[0]].size + int(self[key[0]].filled < 1)
        if key not in self._sizes:
            codes = self.groups(key[:-1]).astype(np.int64) * (self[key[-1]].size + 1) + self.groups(key[-1:])
            self._sizes[key] = int(np.count_nonzero(np.diff(np.sort(codes)))) + 1  # far quicker than numbering them
        return self._sizes[key]

    def repeats(self, key: Sequence[str]) -> float:
        """The share of the rows whose group has an earlier row."""
        return 1 - self.size(key) / self.rows

    def is_unique(self, name: str) -> bool:
        return self[name].size == self.rows

    def conflicts(self, key: Sequence[str], name: str) -> float:
        """Of the groups with several values in the column, the share in which those differ."""
        is_filled = self[name].codes >= 0
        groups, codes = self.groups(key)[is_filled], self[name].codes[is_filled]
        last = np.zeros(groups.max(initial=0) + 1, codes.dtype)
        last[groups] = codes
        differing = np.count_nonzero(np.bincount(groups[last[groups] != codes]))
        return int(differing) / max(1, int((np.bincount(groups) > 1).sum()))

    def determines(self, key: Sequence[str], others: Iterable[str]) -> bool:
        return not any(self.conflicts(key, name) for name in others)

    def traits(self, annotator: str, columns: Iterable[str]) -> list[str]:
        """Those that go with the annotator, and put the annotators into a few groups."""
        most = min(_MOST_GROUPS, self[annotator].size - 1)
        few = [name for name in columns if 1 < self[name].size <= most and not self[name].is_time]
        return [name for name in few if self.determines([annotator], [name])]

    def per_vote(self, key: Sequence[str], columns: Iterable[str]) -> list[str]:
        """Those that differ within items. An input that differs by a slip still has its own value for each item."""

        def differs(name: str) -> bool:
            if not (share := self.conflicts(key, name)):
                return False
            items = np.count_nonzero(np.bincount(self.groups(key)) > 1)
            is_own = self[name].size >= 0.8 * items and (items >= 5 or names.matching([bare(name)], names.TEXT))
            is_slip = share < 1 and share <= max(SLIPS, 1 / items)
            return not (is_own and is_slip) or bool(names.matching([name], names.LABEL))

        return [name for name in columns if name not in key and differs(name)]

    def agreement(self, key: Sequence[str], name: str, *, exact: bool = False) -> Agreement:
        """Between the rows of a group. Answers agree above chance within an item, and its annotators below."""
        codes = self[name].codes if exact else self[name].grades
        return agreement_within(self.groups(key)[codes >= 0], codes[codes >= 0])

    def crossed(self, key: Sequence[str], name: str) -> bool:
        """Whether the key and the column identify a row, and not merely because both have many values."""
        if self.size(key) * self[name].size < 0.9 * self.rows or self.repeats([*key, name]) > 0.1:
            return False
        found = self.agreement(key, name, exact=True)
        return found.z < -3 or (found.chance >= 4 and found.same <= 0.1 * found.chance)

    def concord(self, ones: Sequence[str], others: Sequence[str], *, exact: bool = False) -> Agreement:
        """Between the cells of one row, in the columns ``ones`` and the ``others``."""
        columns = list(dict.fromkeys([*ones[:12], *others[:12]]))
        codes = dict(zip(columns, self.classes(columns, exact=exact).T, strict=True))
        total = np.zeros(3)
        for one, other in {(min(a, b), max(a, b)) for a in ones[:12] for b in others[:12] if a != b}:
            both = np.column_stack([codes[one], codes[other]])
            mine, theirs = both[(both >= 0).all(axis=1)].T
            width = both.max() + 1
            chance = np.bincount(mine, minlength=width) @ np.bincount(theirs, minlength=width) / max(1, len(mine))
            total += np.array([len(mine), (mine == theirs).sum(), chance])
        return Agreement(*total)

    def sides(self, columns: Sequence[str]) -> tuple[Agreement, Agreement]:
        """In a matrix of votes: the agreement within its rows, and that within its columns."""
        codes = self.classes(columns)
        places = np.nonzero(codes >= 0)
        return agreement_within(places[0], codes[places]), agreement_within(places[1], codes[places])

    def classes(self, columns: Sequence[str], *, exact: bool = False) -> np.ndarray:
        """The first rows of the columns, in one numbering of their classes, with -1 for a blank."""
        if not exact and all(self[name].is_number for name in columns):
            numbers = np.column_stack([self[name].numbers for name in columns])
            if len(np.unique(numbers[~np.isnan(numbers)])) > _MOST_STEPS:
                return _quarters(numbers.ravel()).reshape(numbers.shape)
        known: dict[str, int] = {}
        found = []
        for column in map(self.__getitem__, columns):
            values = column.values[:_ROWS_COMPARED].tolist()
            own = [known.setdefault(cells.folded(one), len(known)) for one in values]
            found.append(np.array([*own, -1])[column.codes[:_ROWS_COMPARED]])
        return np.column_stack(found)

    def sharing(self, columns: Iterable[str]) -> list[str]:
        """The columns that draw on the values of another, or are named as voters' are: rater_1, rater_2."""
        possible = [name for name in columns if names.plain(name) not in names.NOT_ANNOTATORS and self[name].size]
        possible = [name for name in possible if not self[name].is_time]
        users = Counter(value for name in possible for value in self[name].vocabulary)

        def overlaps(counts: Counter[str]) -> bool:
            common = [count for value, count in counts.items() if users[value] > 1]
            return bool(common) and (2 * sum(common) >= counts.total() or 2 * len(common) >= len(counts))

        shared = {name for name in possible if overlaps(self[name].vocabulary)}
        stems = ({names.stem(name) for name in shared} - {""}) | {*names.ANNOTATOR, *names.LABEL[:6]}

        def is_alike(name: str) -> bool:
            if name.isdecimal():  # too few votes to share a class for sure, and no name to say otherwise
                return bool(shared) and self[name].size <= self.rows / 2 and self[name].filled <= 0.5
            is_numbered = names.stem(name) in stems and names.is_numbered(name)
            return is_numbered and not cells.are_prose(self[name].cells)

        return [name for name in possible if name in shared or is_alike(name)]

    def scales(self, columns: Sequence[str]) -> list[list[str]]:
        """The columns in groups that have no value in common, the largest first."""
        groups: list[tuple[set[str], list[int]]] = []
        for place, name in enumerate(columns):
            values, members = set(self[name].vocabulary), [place]
            for touched in [group for group in groups if not values.isdisjoint(group[0])]:
                groups.remove(touched)
                values, members = values | touched[0], touched[1] + members
            groups.append((values, members))
        ordered = sorted((sorted(members) for _, members in groups), key=lambda members: (-len(members), members[0]))
        return [[columns[place] for place in members] for members in ordered]


def agreement_within(groups: np.ndarray, codes: np.ndarray) -> Agreement:
    pairs, chance = _pairs(groups), _pairs(codes) / max(1, len(codes) * (len(codes) - 1) / 2)
    return Agreement(pairs, _pairs(_combined(groups, codes)), pairs * chance)


def _quarters(numbers: np.ndarray) -> np.ndarray:
    return np.ceil(4 * pd.Series(numbers).rank(pct=True)).fillna(-1).to_numpy(int)


def _combined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    codes = one.astype(np.int64) * (other.max(initial=0) + 1) + other
    return codes if codes.max(initial=0) < 4 * len(codes) else pd.factorize(codes)[0]


def _pairs(codes: np.ndarray) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1) / 2)
