"""In a table that has a row an item or a row an annotator: the rows' ids, and the columns that share a scale."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from softcrowd.readers import names
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer.proposals import HINT
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.scales import MOST_STEPS
from softcrowd.readers.sheet import ROW

ENOUGH_ROWS = 15  # to tell agreement from chance
FEW_COLUMNS = 30  # among more, one column that does not belong hardly shows, and hardly matters


def row_id(profile: Profile) -> str:
    """A column with a usual name, or else a first column that never repeats and is not made of votes."""
    columns = profile.own()
    if named := [KEY] * (KEY in columns) or names.matching(columns, names.ITEM):  # a task may be a kind of items
        return named[0] if profile.repeats(named[:1]) < 0.5 else next(filter(profile.is_unique, named), named[0])
    if len(columns) < 2 or not profile.is_unique(columns[0]):
        return ROW
    first, others = profile[columns[0]], [profile[name] for name in columns[1:]]
    if names.is_numbered(first.name) and first.name in names.of_annotators(columns):
        return ROW
    if first.is_number and not first.is_serial and are_measured(profile, columns):
        low, high = np.nanpercentile([one.numbers for one in others if one.is_number], [0, 100])
        return ROW if first.has_fractions or low <= np.nanmedian(first.numbers) <= high else first.name
    return ROW if first.vocabulary.keys() <= set().union(*(one.vocabulary for one in others)) else first.name


def rows_are_items(profile: Profile, block: Sequence[str]) -> bool:
    """Whether a column is named for items, or one before the ``block`` gives each row its own text or item's name."""
    columns = profile.own(*block)
    before = [profile[name] for name in profile.own()[: profile.own().index(block[0])] if profile[name].filled == 1]
    shown = [one for one in before if 2 * one.size > profile.rows and not one.is_time]
    return bool(names.matching(columns, {*names.ITEM, *names.IMAGE} - {*names.VAGUE_IDS})) or any(
        one.is_text or names.leaning(one.name) > 0 or all(map(names.says_item, one.some)) for one in shown
    )


def are_measured(profile: Profile, columns: Sequence[str]) -> bool:
    """Whether the columns of numbers have too many values for those to recur."""
    numbers = [profile[name] for name in columns if profile[name].is_number and not profile[name].is_serial]
    if len(numbers) < 2 or (profile.scheme and not profile.scheme.has_classes):
        return len(numbers) > 1
    return bool(
        np.median([one.size > MOST_STEPS or one.size > max(4, 0.6 * one.counts.sum()) for one in numbers]) > 0.5
    )


def blocks(profile: Profile, columns: Sequence[str]) -> list[list[str]]:
    """The groups of two or more columns that hold the same kind of answers, the largest first."""
    possible = [name for name in columns if names.plain(name) not in names.NOT_ANNOTATORS]
    possible = [name for name in possible if not profile[name].lists_twins]  # those are an item's votes, not a vote
    numbers = [name for name in possible if profile[name].is_number] if are_measured(profile, possible) else []
    listed = [name for name in possible if profile[name].is_list and profile.scheme and profile.scheme.empty_is_vote]
    apart = {*numbers, *listed}
    first, *others = profile.scales(profile.sharing(name for name in possible if name not in apart)) or [[]]
    # One column, or a few votes, may share no class with the others by a slip or by chance.
    groups = [one for one in others if len(one) > 1 and sum(profile[name].counts.sum() for name in one) >= ENOUGH_ROWS]
    joined = {*first, *(name for one in others if one not in groups for name in one)}
    groups += [[name for name in possible if name in joined], numbers, listed]
    return sorted((one for one in groups if len(one) > 1), key=lambda one: (-len(one), possible.index(one[0])))


def on_the_usual_scale(profile: Profile, block: Sequence[str]) -> list[str]:
    """Without measurements of another size, or columns that often leave the very classes that most others have."""
    if len(block) < 3 or profile.rows < ENOUGH_ROWS:
        return list(block)
    if are_measured(profile, block):
        middle = sorted((profile[name].numbers for name in block), key=np.nanmedian)[len(block) // 2]
        low, high = (np.nanmin(middle), np.nanmax(middle)) if len(block) <= FEW_COLUMNS else (-np.inf, np.inf)
        return [name for name in block if low <= np.nanmedian(profile[name].numbers) <= high]
    usual, count = Counter(frozenset(profile[name].vocabulary) for name in block).most_common(1)[0]
    if count < max(3, len(block) / 2) or len(usual) < 2:
        return list(block)
    used = {name: profile[name].vocabulary for name in block}
    strays = {name: used[name].total() - sum(used[name][value] for value in usual) for name in block}
    return [name for name in block if strays[name] <= max(0.3 * used[name].total(), ENOUGH_ROWS / 3)]


def flatness(profile: Profile, block: Sequence[str]) -> float:
    """The support for rows that are annotators: a full matrix with many columns to a row, unless it agrees across."""
    if len(block) < max(12, 4 * profile.rows) or names.says_annotator(block[0]):
        return 0
    if np.mean([profile[name].filled for name in block]) < 0.5:
        return 0
    across, down = profile.sides(block)
    return 1 if down.kappa > across.kappa or across.z < SURE else HINT * (len(block) >= 10 * max(5, profile.rows))
