"""Which layout a table has."""

from dataclasses import replace

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import choices, names, reshape
from softcrowd.readers.formats.frames import IN_MEMORY
from softcrowd.readers.infer import counts, grids, keys, matrix, surveys
from softcrowd.readers.infer.lists import Lists, lists
from softcrowd.readers.infer.long import long, recurs
from softcrowd.readers.infer.wide import wide
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import FILE_NAME, SeveralQuestions, Ways, unsure
from softcrowd.readers.selection import item_key
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.spec import Spec
from softcrowd.schemes.spans import SPANS

_TIDY = (("item", "annotator", "label"), ("task", "worker", "label"))


def infer(sheet: Sheet, options: ReadOptions) -> Spec:
    scheme = options.named_scheme
    profile = Profile(sheet, has_ticks=scheme is not None and scheme.empty_is_vote and not scheme.of_tokens)
    layout = options.layout or ("wide" if options.annotators else None)
    if options.pattern:
        return _by_pattern(profile, options, options.pattern)
    tidy = next((trio for trio in _TIDY if set(trio) <= set(sheet.table)), None)
    is_told = layout or options.item or options.annotator or options.label or options.questions
    if tidy and sheet.form == IN_MEMORY and not is_told and not profile[tidy[1]].is_list:
        return long(profile, replace(options, item=tidy[0], annotator=tidy[1], label=tidy[2]))
    if layout == "long":
        return long(profile, options)
    if layout == "wide":
        return wide(profile, options)
    if layout == "annotator-rows":
        return surveys.by_annotator(profile, options)
    if layout == "counts" or (not layout and (not scheme or scheme.picks_one) and counts.fits(profile, options)):
        return counts.counts(profile, options)
    listed = Lists(profile, options)
    if listed.fit() or (layout and not sheet.inherited):
        return lists(listed)
    if not sheet.inherited:
        return _by_structure(profile, options)
    voters = profile.sharing(profile.others(*sheet.inherited))  # the records may be items rather than votes
    if not options.annotator and (len(names.of_annotators(voters)) > 1 or matrix.vote_maps(voters)):
        return _by_structure(profile.of(replace(sheet, table=sheet.table.drop(columns=ROW, errors="ignore"))), options)
    return long(profile, options)


def _by_pattern(profile: Profile, options: ReadOptions, pattern: str) -> Spec:
    sheet = profile.sheet
    roles = reshape.split_names(profile.others(*options.named_columns, ROW, FILE_NAME), pattern)
    if not any(profile[name].size for name in roles):
        known = quoted(sheet.table, 40)
        raise InputError(f"{sheet.name}: no column of votes fits {option('pattern', pattern)}. It has {known}.")
    used = next(iter(roles.values())).keys()
    first = ROW if (first := matrix.row_id(profile)) in roles else first
    inner = profile.of(reshape.by_pattern(sheet, roles))
    own: dict[str, list[str]] = {}
    for name, parts in roles.items():
        own.setdefault(parts.get("question", ""), []).append(name)
    who: str | None
    if "item" in used:
        who = "{annotator}" if "annotator" in used else names.first(sheet.table, names.ANNOTATOR) or first
        given = replace(options, item=options.item or "{item}", annotator=options.annotator or who)
    else:
        who = grids.naming_people(profile, own) or ("{annotator}" if "annotator" in used else None)
        is_id = "annotator" in used and first != ROW and profile.is_unique(first)
        given = replace(options, item=options.item or (first if is_id else None), annotator=options.annotator or who)
    if given.annotator != "{annotator}":
        inner = inner.of(replace(inner.sheet, table=inner.sheet.table.drop(columns="{annotator}", errors="ignore")))
    try:
        spec = long(inner, given)
    except SeveralQuestions as several:
        raise SeveralQuestions(
            sheet, {name: way | {"pattern": pattern} for name, way in several.questions.items()}
        ) from None
    spec.keywords = {"pattern": pattern, "layout": None}
    return spec


def _by_structure(profile: Profile, options: ReadOptions) -> Spec:
    """For a flat table. In a wide one, a column called "expert" holds one annotator's votes, and not people's names."""
    columns, sheet = profile.others(), profile.sheet
    item = item_key(sheet, options.item) or names.matching(columns, names.ITEM)[:1]
    who = options.annotator or names.first(columns, names.ANNOTATOR)
    is_map = bool(names.fields_of(columns, options.label))
    has_label = bool(names.matching(columns, names.LABEL) or (options.label and not is_map))
    items_recur = bool(item) and profile.repeats(item) > 0
    if who and (items_recur or (options.annotator and (has_label or options.item or who not in columns))):
        return long(profile, options)
    voters = profile.sharing(
        name for name in profile.others(*item) if names.is_numbered(name) or not names.is_metadata(name)
    )
    named = names.of_annotators(voters)
    maps = matrix.sparse_maps(profile, voters)
    for name in [*maps, *matrix.vote_maps(voters)][:1] if not options.annotator else ():  # of objects, not of labels
        if pattern := grids.pattern_of(profile, voters, "annotator", f"{name}."):
            return _by_pattern(profile, options, pattern)
    if maps and not options.annotator and options.label in (None, *maps):
        return wide(profile, options)
    if not (options.item or names.matching(columns, names.LABEL)) and surveys.is_survey(profile, who, voters):
        pattern = grids.pattern_of(profile, profile.others(who), "item")
        if pattern:
            return _by_pattern(profile, options, pattern)
        return surveys.survey(profile, options, who or columns[0], columns, {})
    are_rated = who == columns[0] and profile.is_unique(columns[0]) and len(named) > 1  # people are the items
    if who and (options.annotator or has_label or not (who in voters or are_rated)):
        if item and len(named) > 1 and not (options.label or options.annotator):
            offers: Ways = {"they are": {"annotators": named}, f"{who!r} cast the only vote": {"layout": "long"}}
            raise unsure(sheet, f"each item has one row, and {quoted(named)} look like annotators.", offers)
        return long(profile, options)
    may_be_grid = not (is_map or options.label in columns or matrix.vote_maps(voters)) and (
        len(named) > 1 or not recurs(profile)
    )
    if may_be_grid and (pattern := grids.pattern_of(profile, profile.others(*item), "annotator")):
        return _by_pattern(profile, options, pattern)
    if options.label and (not is_map or recurs(profile)):
        return long(profile, options)
    is_wide = len(named) > 1 or is_map or (options.item and not items_recur and len(voters) > 1)
    spec = None if is_wide else _long_without_names(profile, options, voters)
    return spec or wide(profile, options)


def _long_without_names(profile: Profile, options: ReadOptions, voters: list[str]) -> Spec | None:
    """Two columns that identify a row, or an item that recurs, or spans, show that a row is a vote."""
    sheet, columns = profile.sheet, profile.others()
    marked = [name for name in columns if profile[name].is_list and choices.stated_scheme(profile[name].cells) is SPANS]
    marked = [name for name in marked if not choices.unreadable(profile[name].cells)]
    if len(marked) == 1 and options.named_scheme in (None, SPANS):
        return long(profile, replace(options, scheme=SPANS.name, label=marked[0]))
    if any(
        profile[name].is_text and profile.is_unique(name) and names.matching([name], names.TEXT[:4]) for name in columns
    ):
        return None
    found = keys.crossings(profile, columns, item_key(sheet, options.item), None)
    agreeing = {name for name in voters[:12] if len(voters) > 2 and profile.concord([name], voters).z >= 2 * SURE}
    found = [one for one in found if agreeing.isdisjoint({*one.key, one.annotator})]
    if not found:
        is_long = recurs(profile, by_answers=len(voters) < 2) or (
            keys.named_annotator(profile, columns) and len(voters) < 2
        )
        return long(profile, options) if is_long else None
    others = [name for name in voters if name not in (*found[0].key, found[0].annotator)]
    others = [
        name
        for name in others
        if profile.conflicts(found[0].key, name) and profile.conflicts([found[0].annotator], name)
    ]
    if len(others) > 1 and names.leaning(found[0].annotator) >= 0 and profile.concord(others, others).z >= SURE:
        offers: Ways = {
            f"{quoted(others, 3)} are annotators": {"item": [*found[0].key, found[0].annotator], "annotators": others}
        }
        raise unsure(sheet, "a row may be a vote or an item.", offers | keys.offers_of(profile, found))
    return long(profile, options)
