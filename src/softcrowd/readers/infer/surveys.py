"""The spec of a table with a row an annotator and a column an item, as a survey gives it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer.matrix import row_id
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Ways, unsure
from softcrowd.readers.selection import listed_columns
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec

_PERSONAL = re.compile(
    r"(?i)\b(consent|how old|your (full |first |last )?(name|age|gender|e-?mail|(prolific|worker|mturk) id))\b"
)


def is_survey(profile: Profile, who: str | None, voters: list[str]) -> bool:
    """Whether each row is an annotator: by the name of its id, by the ids themselves, or by the other names."""
    first = who or profile.others()[0]
    items = [name for name in voters if name != first]
    if len(items) < 2 or not profile.is_unique(first) or (who and who in voters and not _are_items(items)):
        return False
    if names.look_like_annotators(items) or names.matching(
        profile.others(first), {*names.ITEM, *names.TEXT, *names.IMAGE} - {"id"}
    ):
        return False
    is_timed = any(profile[name].is_time for name in profile.others(*items))
    if is_timed and 2 * sum(map(names.says_question, items)) > len(items):
        return True
    if who:
        return names.says_annotator(who) or _are_items(items)
    ids = profile[first].some.tolist()
    is_named = all(names.says_annotator(one) and len(one) < 30 for one in ids)
    return is_named or ((names.leaning(first) < 0 or first == KEY) and _are_items(items))


def _are_items(columns: list[str]) -> bool:
    named = [name for name in columns if names.says_item(name.partition(".")[0]) or names.says_question(name)]
    return 2 * len(named) > len(columns)


def by_annotator(profile: Profile, options: ReadOptions) -> Spec:
    """Where it is known that each row is an annotator."""
    columns, first = profile.others(), row_id(profile)
    who = names.first(columns, names.ANNOTATOR) or (first if first in (KEY, columns[0]) else None)
    return survey(profile, options, who, columns, {})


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
    sheet = profile.sheet
    columns = [
        name for name in columns if not (_is_personal(name, spec.texts.get(name, name)) or profile[name].is_time)
    ]
    users = Counter(value for name in columns for value in profile[name].vocabulary)
    shared = {
        name: sum(count for value, count in counts.items() if users[value] > 1) / max(1, counts.total())
        for name, counts in ((name, profile[name].vocabulary) for name in columns)
    }
    asked = [name for name in columns if shared[name] > 0.5 or profile[name].may_be_classes]
    # One "no" among the comments must not join them to a scale of yes and no.
    apart = [
        name for name in asked if 0 < shared[name] < 0.5 and profile[name].size > 3 and not profile[name].is_number
    ]
    groups = profile.scales([name for name in asked if name not in apart]) + [[name] for name in apart]
    if not groups:
        raise InputError(
            f"{sheet.name} has no column of answers that we know, among {quoted(sheet.table, 40)}. List the items' "
            f"columns with {option('item')}."
        )
    chosen = groups[0]
    if options.label:
        wanted = sheet.find(options.label, option("label"))
        chosen = next((group for group in groups if wanted in group), [wanted])
    # All may agree on a class that no other item has. Such an item shows by its name.
    families = names.numbered_families(chosen)
    stems = {names.stem(family[0]) for family in families}
    agreed = [group for group in groups if _is_agreed(profile, group)]
    items = {*chosen, *(name for group in agreed for name in group if len(group) > 1 or names.stem(name) in stems)}
    if len(families) == 1 and len(families[0]) > 2 * len(odd := {name for name in items if not re.search(r"\d", name)}):
        items -= {
            name for name in odd if len(names.words(spec.texts.get(name, name))) < 3
        }  # traits, such as a coded sex
    others = [left for group in groups if (left := [name for name in group if name not in items])]
    if not options.label and others and len(others[0]) > max(1, len(chosen) / 2) and others[0][0] not in chosen:
        offers: Ways = {
            f"the items are answered like {kind[0]!r} ({quoted(profile[kind[0]].values, 3)})": {"label": kind[0]}
            for kind in (chosen, others[0])
        }
        raise unsure(sheet, "it has several questions.", offers | {"all are one question": {"item": asked}})
    if others and not options.label:
        unread = quoted(name for group in others for name in group)
        spec.doubt(
            f"{unread} is left out, since it is not like the items. To choose their columns, list them with "
            f"{option('item')}, by name or by number."
        )
    return [name for name in columns if name in items]


def _is_agreed(profile: Profile, columns: list[str]) -> bool:
    """Whether all give one answer in these columns, but for a slip."""
    counts = sum((profile[name].vocabulary for name in columns), Counter[str]())
    return counts.total() - max(counts.values(), default=0) <= (counts.total() >= 6)


def _is_personal(column: str, text: str) -> bool:
    """Whether the column is about the respondent or the response. A long title is a question, whatever its words."""
    is_name = len(names.words(column)) <= 3 and not names.is_numbered(column)
    if is_name and (
        names.is_metadata(column) or names.matching([column], (*names.ANNOTATOR, "name", "totalscore", "score"))
    ):
        return True
    return len(text) < 80 and bool(_PERSONAL.search(text))
