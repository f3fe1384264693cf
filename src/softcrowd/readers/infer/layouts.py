"""Which layout a table has."""

from dataclasses import replace
from itertools import chain

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import choices, names, reshape
from softcrowd.readers.formats.frames import IN_MEMORY
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer import counts, grids, keys, matrix
from softcrowd.readers.infer.lists import Lists, lists
from softcrowd.readers.infer.long import long, lost, recurs
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import FILE_NAME, SeveralQuestions, Ways, unsure
from softcrowd.readers.selection import item_key
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.spec import Spec
from softcrowd.schemes.spans import SPANS

_TIDY = (("item", "annotator", "label"), ("task", "worker", "label"))
_MANY_COLUMNS = 6
_ENOUGH_PAIRS = 100  # of votes on one item, to tell agreement from chance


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
        return _wide(profile, options, matrix.wide(profile, options))
    if layout == "annotator-rows":
        first = matrix.row_id(profile)
        who = names.first(sheet.table, names.ANNOTATOR) or (first if first in (KEY, sheet.table.columns[0]) else None)
        return matrix.survey(profile, options, who, profile.others(), {})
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
    own = inner.others(*inner.sheet.inherited, "{annotator}")
    who: str | None
    if "item" in used:
        who = "{annotator}" if "annotator" in used else names.first(sheet.table, names.ANNOTATOR) or first
        given = replace(options, item=options.item or "{item}", annotator=options.annotator or who)
    else:
        who = names.first(own, names.ANNOTATOR) or ("{annotator}" if "annotator" in used else None)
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
    if not (options.item or names.matching(columns, names.LABEL)) and _is_survey(profile, who, voters):
        pattern = grids.pattern_of(profile, profile.others(who), "item")
        if pattern:
            return _by_pattern(profile, options, pattern)
        return matrix.survey(profile, options, who or columns[0], columns, {})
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
    return spec or _wide(profile, options, matrix.wide(profile, options))


def _is_survey(profile: Profile, who: str | None, voters: list[str]) -> bool:
    """Whether each row is an annotator: by the name of its id, by the ids themselves, or by the other names."""
    first = who or profile.others()[0]
    items = [name for name in voters if name != first]
    if len(items) < 2 or not profile.is_unique(first) or (who and who in voters and not _are_items(items)):
        return False
    if names.look_like_annotators(items) or names.matching(
        profile.others(first), {*names.ITEM, *names.TEXT, *names.IMAGE} - {"id"}
    ):
        return False
    if who:
        return names.says_annotator(who) or _are_items(items)
    ids = profile[first].some.tolist()
    is_named = all(names.says_annotator(one) and len(one) < 30 for one in ids)
    return is_named or ((names.leaning(first) < 0 or first == KEY) and _are_items(items))


def _are_items(columns: list[str]) -> bool:
    return 2 * sum(names.says_item(name.partition(".")[0]) or names.says_question(name) for name in columns) > len(
        columns
    )


def _long_without_names(profile: Profile, options: ReadOptions, voters: list[str]) -> Spec | None:
    """Two columns that identify a row, or an item that recurs, or spans, show that a row is a vote."""
    sheet, columns = profile.sheet, profile.others()
    marked = [name for name in columns if profile[name].is_list and choices.stated_scheme(profile[name].cells) is SPANS]
    if len(marked) == 1 and options.named_scheme in (None, SPANS):
        return long(profile, replace(options, scheme=SPANS.name, label=marked[0]))
    if any(
        profile[name].is_text and profile.is_unique(name) and names.matching([name], names.TEXT[:4]) for name in columns
    ):
        return None
    found = keys.crossings(profile, columns, item_key(sheet, options.item), None)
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


def _wide(profile: Profile, options: ReadOptions, spec: Spec) -> Spec:
    """Unless the user has said so, a table is wide only if nothing speaks for another layout."""
    columns, sheet, scheme = list(spec.columns), profile.sheet, options.named_scheme
    if options.item in (None, ROW, (ROW,)) and (weight := _frequencies(profile, columns)):
        profile = profile.of(reshape.by_frequency(sheet, weight, columns))
        return replace(spec, sheet=profile.sheet, item=[ROW])
    if (options.layout or options.annotators) and columns:
        return matrix.by_item(profile, spec, options)
    rest = profile.others(*spec.item, spec.gold)
    _check_not_tallied(profile, spec)
    if not scheme or scheme.picks_one:
        counts.check_not_counts(profile, columns or rest)
    sizes = sorted(profile[name].size for name in columns)
    # In a long table of numbers, the ids take far more values than the labels do.
    has_ids = spec.item == [ROW] and len(rest) <= 4 and len(sizes) > 1 and sizes[-1] > 2 * sizes[0] + 2
    if len(columns) < 2 or (has_ids and (not scheme or scheme.picks_one) and not names.look_like_annotators(columns)):
        offers: Ways = {
            f"{name!r} lists each item's votes": {"layout": "lists", "label": name}
            for name in rest
            if profile[name].is_list
            or names.has_word(name, names.VOTE_LISTS)
            or profile[name].some.str.contains("[;|]").mean() > 0.5
        }
        if not scheme and sum(profile[name].is_number for name in rest) > 1:
            offers["each column has an annotator's measurements"] = {"scheme": "numeric"}
        raise lost(profile, offers)
    spec = matrix.by_item(profile, spec, options)
    either: Ways = {"each row is an annotator": {"layout": "annotator-rows"}, "each row is an item": {"layout": "wide"}}
    if profile.repeats(spec.item) > 0.3 and not names.look_like_annotators(columns):
        raise lost(profile, {"each column is an annotator, and each row an item": {"item": [ROW], "layout": "wide"}})
    if all(map(names.says_question, columns)):
        raise unsure(sheet, f"the columns {quoted(columns, 3)} are named like items.", either)
    (across, down), ids = profile.sides(columns), profile[spec.item[0]].some.tolist()
    is_named = len(names.of_annotators(columns)) > 1 or spec.label
    has_items = options.item or names.leaning(spec.item[0]) > 0 or all(map(names.says_item, ids))
    if not (is_named or has_items) and len(columns) >= max(_MANY_COLUMNS, 2 * profile.rows):
        if down.outdoes(across):
            return infer(sheet, replace(options, layout="annotator-rows"))
        if not across.outdoes(down) or across.kappa < 0.2:
            raise unsure(sheet, f"it has {profile.rows:,} rows, and {len(columns):,} columns of votes.", either)
    if not (is_named or scheme) and across.pairs >= _ENOUGH_PAIRS and across.kappa < 0.05 and across.z < SURE:
        raise lost(profile, either)
    if all(map(names.says_item, columns)):
        spec.doubt(
            f"the columns {quoted(columns, 3)} are read as annotators, but are named like items. If each row is an "
            f"annotator, pass {option('layout', 'annotator-rows')}."
        )
    return spec


def _frequencies(profile: Profile, columns: list[str]) -> str | None:
    """Where the table has each pattern of votes once, the column that says how many items got it."""
    name = names.first(profile.others(*columns), ("freq", "frequency", "n", "count"))
    if not name or not 1 < len(columns) < 20 or profile.rows < 4 or profile.repeats(columns):
        return None
    is_whole = profile[name].cells.str.fullmatch(r"\d{1,7}").all()
    return name if is_whole and 3 * profile.rows >= min(profile[one].size for one in columns) ** len(columns) else None


def _check_not_tallied(profile: Profile, spec: Spec) -> None:
    """Two more tables whose columns are classes: two annotators' cross table, and lists of who chose each."""
    columns, sheet = list(spec.columns), profile.sheet
    ids = profile[spec.item[0]]
    if ids.values.tolist() == profile.others(ids.name) and (ids.name == "column 1" or not ids.is_number):
        raise InputError(
            f"{sheet.name} has the same classes as rows and as columns, like a cross table of two annotators. "
            "Save it with a row for each pair of classes, and their count in a column named freq."
        )
    if len(families := names.nested_families(columns)) == 1 and all(profile[name].is_list for name in columns):
        rows = [
            list(chain(*lists))
            for lists in zip(*(reshape.lists_in(profile[name].cells[:200]) for name in columns), strict=True)
        ]
        if len(rows) >= 10 and all(len(set(row)) == len(row) for row in rows):
            (name,) = families
            by_class = {"records": f"*.{name}.*.*", "annotator": name, "label": "key 2" if KEY in sheet.table else KEY}
            offers: Ways = {"each lists who chose that class": by_class, "each is an annotator": {"layout": "wide"}}
            raise unsure(sheet, f"no two of {quoted(columns, 3)} list the same thing for an item.", offers)
