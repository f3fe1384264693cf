"""A table with a row an annotator and a column an item, as a survey gives it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, names
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer import blocks
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import Ways, unsure
from softcrowd.readers.selection import listed_columns
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec

_PERSONAL = re.compile(
    r"(?i)\b(consent|how old|your (full |first |last )?(name|age|gender|e-?mail|(prolific|worker|mturk) id))\b"
)


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    who = respondent(profile)
    spec = partial(survey, profile, options, who, profile.own(), {})
    if options.layout:
        return [Proposal("", {}, CERTAIN, spec)]
    groups = blocks.blocks(profile, profile.own(who))
    if options.item or not groups or (who and not profile.is_unique(who)):
        return []
    items = blocks.on_the_usual_scale(profile, groups[0])
    if not (flatness := blocks.flatness(profile, items)) and names.look_like_annotators(items):
        return []
    support = float(2 * sum(names.says_item(name) or names.says_question(name) for name in items) > len(items))
    if not blocks.rows_are_items(profile, items):
        support += STRONG * (rows_are_annotators(profile) or all(map(cells.FILE.search, items))) + max(
            flatness, _by_structure(profile, items, support)
        )
    elif not support:
        return []
    return [Proposal("each row is an annotator, and each column an item", {"layout": "annotator-rows"}, support, spec)]


def _by_structure(profile: Profile, items: list[str], by_names: float) -> float:
    """Items differ, but so may annotators. And people may be what is rated, so their traits are only a hint."""
    sizes = [profile[name].size for name in items]
    if max(sizes) > 3 * np.median(sizes) + 2:  # numbers that merely overlap
        return 0
    varying = [name for name in items if profile[name].size > 1 or profile.rows < blocks.ENOUGH_ROWS]
    across, down = profile.sides(varying or items)
    others = profile.own(*items)
    has_traits = any(profile[name].is_time or names.leaning(name) < 0 or names.is_trait(name) for name in others)
    differ = down.z >= 2 * SURE and not across.outdoes(down)
    if down.outdoes(across) and len(items) >= profile.rows:
        return 1 + HINT * has_traits
    return HINT * bool((differ and down.outdoes(across)) or (has_traits and (differ or by_names)))


def respondent(profile: Profile) -> str | None:
    columns, first = profile.own(), blocks.row_id(profile)
    return names.first(columns, names.ANNOTATOR) or (first if first in (KEY, *columns[:1]) else None)


def rows_are_annotators(profile: Profile) -> bool:
    """Whether the name of the rows' ids says so, or the ids themselves do."""
    if not (who := respondent(profile)) or not profile.is_unique(who):
        return False
    return names.says_annotator(who) or all(names.says_annotator(one) and len(one) < 30 for one in profile[who].some)


def survey(
    profile: Profile, options: ReadOptions, who: str | None, columns: Sequence[str], texts: Mapping[str, str]
) -> Spec:
    """A row an annotator, whom ``who`` names if any column does. The items are among ``columns``."""
    sheet = profile.sheet
    if options.annotator:
        who = None if options.annotator == ROW else sheet.find(options.annotator, option("annotator"))
    spec = Spec(sheet, "annotator-rows", annotator=who, texts=dict(texts))
    columns = [name for name in columns if name != who]
    items = listed_columns(sheet, options.item, "item") if options.item else _items(profile, spec, columns, options)
    spec.columns = {name: name for name in items}
    spec.inputs = [name for name in columns if name not in spec.columns and profile[name].size]
    spec.traits = profile.traits(who, spec.inputs) if who else []
    return spec


def _items(profile: Profile, spec: Spec, columns: list[str], options: ReadOptions) -> list[str]:
    """The columns that are answered on one scale: the commonest, or that of the column ``label``."""
    sheet, titles = profile.sheet, {name: spec.texts.get(name, name) for name in columns}
    columns = [name for name in columns if not (_is_personal(name, titles[name]) or profile[name].is_time)]
    groups = _by_scale(profile, columns)
    if not groups:
        raise InputError(
            f"{sheet.name} has no column of answers that we know, among {quoted(sheet.table, 40)}. List the items' "
            f"columns with {option('item')}."
        )
    wanted = sheet.find(options.label, option("label")) if options.label else groups[0][0]
    chosen = next((group for group in groups if wanted in group), [wanted])
    items = set(blocks.on_the_usual_scale(profile, chosen))
    # All may agree on a class that no other item has. Such an item shows by its name, or by its like.
    families = names.numbered_families(chosen)
    stems = {names.stem(family[0]) for family in families}
    for group in groups:
        counts = sum((profile[name].vocabulary for name in group), Counter[str]())
        if counts.total() - max(counts.values()) <= (counts.total() >= 6):
            items |= {name for name in group if len(group) > 1 or names.stem(name) in stems}
    if len(families) == 1 and len(families[0]) > 2 * len(
        odd := {name for name in items if not names.is_numbered(name)}
    ):
        items -= {name for name in odd if len(names.words(titles[name])) < 3}  # traits, such as a coded sex
    others = [] if options.label else [left for group in groups if (left := [n for n in group if n not in items])]
    if others and len(others[0]) > max(1, len(chosen) / 2) and others[0][0] not in chosen:
        offers: Ways = {
            f"the items are answered like {kind[0]!r} ({quoted(profile[kind[0]].values, 3)})": {"label": kind[0]}
            for kind in (chosen, others[0])
        }
        every = [name for name in columns if any(name in group for group in groups)]
        raise unsure(sheet, "it has several questions.", offers | {"all are one question": {"item": every}})
    if others:
        spec.doubt(
            f"{quoted(name for group in others for name in group)} is left out, since it is not like the items. "
            f"To choose their columns, list them with {option('item')}, by name or by number."
        )
    return [name for name in columns if name in items] or [wanted]


def _by_scale(profile: Profile, columns: list[str]) -> list[list[str]]:
    """One "no" among the comments must not join them to a scale of yes and no."""
    numbers = [name for name in columns if profile[name].is_number] if blocks.are_measured(profile, columns) else []
    used = {name: profile[name].vocabulary for name in columns if name not in numbers and profile[name].size}
    users = Counter(value for counts in used.values() for value in counts)
    shared = {
        name: sum(n for one, n in counts.items() if users[one] > 1) / counts.total() for name, counts in used.items()
    }
    asked = [name for name in used if shared[name] > 0.5 or profile[name].may_be_classes]
    apart = [
        name for name in asked if 0 < shared[name] < 0.5 and profile[name].size > 3 and not profile[name].is_number
    ]
    groups = [numbers, *profile.scales([name for name in asked if name not in apart]), *([name] for name in apart)]
    return sorted(filter(None, groups), key=len, reverse=True)


def _is_personal(column: str, text: str) -> bool:
    """Whether the column is about the respondent or the response. A long title is a question, whatever its words."""
    is_name = len(names.words(column)) <= 3 and not names.is_numbered(column)
    is_usual = names.is_metadata(column) or names.matching([column], (*names.ANNOTATOR, "name", "totalscore", "score"))
    return bool(is_name and is_usual) or (len(text) < 80 and bool(_PERSONAL.search(text)))
