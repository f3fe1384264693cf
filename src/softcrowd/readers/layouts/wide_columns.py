"""Which columns of a wide table are annotators, and what speaks against that choice."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import cells, names
from softcrowd.readers.layouts import sharing
from softcrowd.readers.reading import Doubt, by_label
from softcrowd.readers.selection import columns_hint
from softcrowd.readers.sheet import Sheet

_SAMPLE_ROWS = 2_000
_FEW_COLUMNS = 30  # among more, one column that is no annotator hardly shows, and hardly matters
_MOST_CLASSES = 200
_ENOUGH_ROWS = 15  # to tell agreement from chance
_CHANCE, _CLEAR = 0.15, 0.35  # Cohen's kappa
_YES_NO = ({"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"})


def choose_annotators(sheet: Sheet, rest: list[str], *, has_ids: bool) -> tuple[list[str], list[Doubt]]:
    table = sheet.table
    found = sharing.annotator_columns(table, rest)
    if not sheet.headed and not has_ids and found:
        # With no names and no ids, a few rows may not show that a column shares the others' classes.
        used = set().union(*(cells.classes_in(table[column]) for column in found))
        found = [column for column in rest if column in found or not used.isdisjoint(cells.classes_in(table[column]))]
    chosen, doubts = _by_name(table, found)
    if len(chosen) > 1:
        chosen, more = _one_scale(table, chosen)
        doubts += more
    if len(chosen) > 1:
        votes = _Votes(table.iloc[:_SAMPLE_ROWS], chosen)
        doubts += [*_odd_columns(table, chosen, votes), *_two_questions(chosen)]
        doubts += _missed_columns(table, chosen, [column for column in rest if column not in found], votes)
    return chosen, doubts


def _by_name(table: pd.DataFrame, found: list[str]) -> tuple[list[str], list[Doubt]]:
    """Leave out the columns whose names say that they are something else."""
    objects = sharing.nested_families(found)
    usual = {*names.VOTE_LISTS, *names.ANNOTATOR_LISTS}
    listing = [prefix for prefix in objects if names.words(prefix)[-1:] and names.words(prefix)[-1] in usual]
    if len(listing) > 1:
        message = f"it has several questions, {quoted(listing)}. Pick one, as with {option('label', listing[0])}."
        return objects[listing[0]], [Doubt(message, grave=True, questions=by_label(listing))]
    if listing:
        return objects[listing[0]], []
    kept = [column for column in found if not names.is_metadata(column)]
    if len(kept) < 2:  # such as rater1_final and rater2_final, or else no annotators at all
        families = sharing.numbered_families(found)
        if families or sharing.look_like_annotators(found) or len(found) < 2:
            return found, []
        message = (
            f"by their names, {quoted(column for column in found if column not in kept)} are no annotators, but they "
            f"are read as such. If others hold the votes, list those with {option('annotators')}."
        )
        return found, [Doubt(message)]
    if len(kept) < len(found):  # a column may have shared its values only with one that is now left out
        still = sharing.annotator_columns(table, kept)
        kept = still if len(still) > 1 else kept
    used = set().union(*(cells.classes_in(table[column]) for column in kept))
    alike = [column for column in found if column not in kept and _mostly_among(table[column], used)]
    if not alike:
        return kept, []
    message = (
        f"{quoted(alike)} holds the same values as the votes, but by its name is no annotator, so it is left out. "
        f"To count it, pass {columns_hint('annotators', [c for c in found if c in (*kept, *alike)])}."
    )
    return kept, [Doubt(message)]


def _mostly_among(column: pd.Series, classes: set[str]) -> bool:
    return bool(sharing.folded(column).isin(classes).mean() > 0.75)


def _one_scale(table: pd.DataFrame, chosen: list[str]) -> tuple[list[str], list[Doubt]]:
    """Groups of columns that have no value in common answer different questions, or hold no votes."""
    groups = [group for group in sharing.scales(table, chosen) if len(group) > 1]
    families = sharing.numbered_families(chosen)
    if len(families) > 1 and not set.intersection(*(_classes(table, family) for family in families)):
        groups = families
    elif len(groups) < 2 or len(families) == 1 == len({names.stem(column) for column in chosen}):
        return chosen, []
    elif (table[groups[1]] != "").to_numpy().sum() < _ENOUGH_ROWS:
        message = f"{quoted(groups[1], 3)} and {quoted(groups[0], 3)} share no class. "
        return chosen, [Doubt(f"{message}If only some hold votes, list those with {option('annotators')}.")]
    named = [group for group in groups if sharing.look_like_annotators(group) or sharing.numbered_families(group)]
    if len(named) == 1 and sharing.look_like_annotators(named[0]):
        others = [column for column in chosen if column not in named[0]]
        message = f"{quoted(others)} share no class with the annotators {quoted(named[0], 3)}, and are left out. "
        return named[0], [Doubt(f"{message}To choose other columns, list them with {option('annotators')}.")]
    one, other = (f"{quoted(group, 3)} ({quoted(sorted(_classes(table, group)), 3)})" for group in groups[:2])
    message = (
        f"the columns {one} and {other} hold different things. "
        f"List those that hold the votes, a column an annotator, with {option('annotators')}."
    )
    if not families:
        message += f" For the former, pass {columns_hint('annotators', groups[0])}."
    return chosen, [Doubt(message, grave=True)]


def _classes(table: pd.DataFrame, columns: list[str]) -> set[str]:
    return set().union(*(cells.classes_in(table[column]) for column in columns))


class _Votes:
    """The cells as class numbers, with -1 for a blank, and each row's votes for each class."""

    def __init__(self, table: pd.DataFrame, columns: list[str]) -> None:
        written, values = pd.factorize(table[columns].to_numpy().ravel())
        folded = [re.sub(r"\.0+$", "", value.casefold()) or None for value in values]
        numbers, classes = pd.factorize(np.array(folded, object))
        self.codes = numbers[written].reshape(len(table), len(columns))
        self.usable = len(classes) <= _MOST_CLASSES
        self.counts = np.zeros((len(table), len(classes) if self.usable else 0), int)
        if self.usable:
            row, column = np.nonzero(self.codes >= 0)
            np.add.at(self.counts, (row, self.codes[row, column]), 1)

    def against_others(self, place: int) -> tuple[np.ndarray, np.ndarray]:
        """One column's votes and the others' counts, in the rows that have both."""
        rows = (self.codes[:, place] >= 0) & (self.counts.sum(axis=1) > 1)
        own, others = self.codes[rows, place], self.counts[rows]
        others[np.arange(len(own)), own] -= 1
        return own, others

    def kappa(self, place: int) -> float:
        own, others = self.against_others(place)
        if len(own) < _ENOUGH_ROWS:
            return np.nan
        chance = (others.sum(axis=0)[own] / others.sum()).mean()
        return (
            np.nan if chance == 1 else (others[np.arange(len(own)), own].sum() / others.sum() - chance) / (1 - chance)
        )

    def always_with_majority(self, place: int) -> bool:
        own, others = self.against_others(place)
        disputed = (others > 0).sum(axis=1) > 1
        sides = others[np.arange(len(own)), own] == others.max(axis=1, initial=0)
        return bool(disputed.sum() >= _ENOUGH_ROWS and sides.all())


def _odd_columns(table: pd.DataFrame, chosen: list[str], votes: _Votes) -> Iterator[Doubt]:
    """Columns that are read as annotators, but are not named or filled like the others."""
    if len(chosen) > _FEW_COLUMNS or not votes.usable:
        return
    family = next(iter(sharing.numbered_families(chosen)), [])
    named = {column for one in sharing.numbered_families(chosen) for column in one}
    named |= {c for c in chosen if names.says_annotator(c) or "@" in c or names.matching([c], names.ANNOTATOR)}
    kappas = np.array([votes.kappa(place) for place in range(len(chosen))])
    odd = {}
    for place, column in enumerate(chosen):
        others = [name for name in chosen if name != column]
        own, theirs = votes.against_others(place)
        strange = (theirs.sum(axis=0)[own] == 0).mean() if len(own) else 0
        if strange == 1 and len(own) >= 5:
            spelt = quoted(table[column][table[column] != ""].unique(), 4)
            why = f"its values, {spelt}, are not the others', so they count as classes of their own. Spell them alike"
            yield Doubt(f"{column!r} is read as an annotator, but {why}, or pass {columns_hint('annotators', others)}.")
            continue
        if column in named or len(chosen) < 3:
            continue
        if family and len(named) > len(chosen) / 2:
            why = f"is not named like {quoted(family, 3)}"
        elif strange > 0.25 and len(own) >= 8:
            why = "often holds values that no other annotator uses"
        elif kappas[place] < _CHANCE and np.nan_to_num(kappas).max() > max(_CLEAR / 2, kappas[place] + _CHANCE):
            why = "agrees with the others no more than chance would"
        elif len(chosen) > 3 and votes.always_with_majority(place):
            why = "always sides with the others' majority, as their agreed label would"
        else:
            continue
        odd[column] = why
    if odd:
        found = " ".join(f"{column!r} is read as an annotator, but {why}." for column, why in odd.items())
        rest = [column for column in chosen if column not in odd]
        fix = columns_hint("annotators", rest) if len(rest) > 1 else option("annotators")
        yield Doubt(f"{found} To leave {'it' if len(odd) == 1 else 'them'} out, pass {fix}.")


def _two_questions(chosen: list[str]) -> Iterator[Doubt]:
    """Names such as ann_tone, ann_topic, bob_tone and bob_topic."""
    parts = [names.words(column) for column in chosen]
    for cut in (1, 2, -1):
        heads, tails = Counter(tuple(p[:cut]) for p in parts), Counter(tuple(p[cut:]) for p in parts)
        if min(len(heads), len(tails)) > 1 and len(heads) * len(tails) == len(chosen):
            yield Doubt(
                f"each of {quoted(chosen, 4)} is read as an annotator, but the names suggest several questions for "
                f"each annotator. If so, list one question's columns with {option('annotators')}."
            )
            return


def _missed_columns(table: pd.DataFrame, chosen: list[str], others: list[str], votes: _Votes) -> Iterator[Doubt]:
    """Columns that are left out, but may hold votes in another spelling."""
    classes = _classes(table, chosen)
    for column in others:
        values = cells.classes_in(table[column])
        if not values or names.is_metadata(column) or names.plain(column) == "label":
            continue
        spelt_alike = all(any(_same_word(value, name) for name in classes) for value in values)
        if spelt_alike or names.says_annotator(column) or _follows(table[column].iloc[:_SAMPLE_ROWS], votes):
            spelt = quoted(table[column][table[column] != ""].unique(), 4)
            yield Doubt(
                f"{column!r} is left out, since its values ({spelt}) are not the classes of the others "
                f"({quoted(sorted(classes), 4)}). If it holds votes, spell them alike."
            )


def _same_word(value: str, name: str) -> bool:
    if any({value, name} <= synonyms for synonyms in _YES_NO):
        return True
    return value.isalpha() and (name.startswith(value) or (len(name) > 1 and value.startswith(name)))


def _follows(column: pd.Series, votes: _Votes) -> bool:
    """Whether the column's few values tell most of what the majority will be."""
    rows = (column != "").to_numpy() & votes.counts.any(axis=1)
    if rows.sum() < _ENOUGH_ROWS or not 1 < column[rows].nunique() <= min(votes.counts.shape[1] + 1, rows.sum() / 4):
        return False
    together = pd.crosstab(column[rows].to_numpy(), votes.counts[rows].argmax(axis=1)).to_numpy()
    errors, blind = rows.sum() - together.max(axis=1).sum(), rows.sum() - together.sum(axis=0).max()
    return bool(blind and errors <= 0.6 * blind)
