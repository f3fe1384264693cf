"""The spec of a table with a row a vote."""

from dataclasses import replace

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import marks, names, reshape, ticks
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer import answers, keys
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SLIPS, SURE, Profile
from softcrowd.readers.reading import FILE_NAME, Ways, spelt, unsure
from softcrowd.readers.selection import gold_column, item_key
from softcrowd.readers.sheet import NOBODY, ROW, Sheet
from softcrowd.readers.spec import Spec
from softcrowd.schemes.multilabel import MULTILABEL

_ENOUGH_ROWS = 10  # to tell a slip from a habit
_NO_VOTE = ["rejected", "skipped", "draft", "discarded"]


def long(profile: Profile, options: ReadOptions) -> Spec:
    sheet, scheme = profile.sheet, options.named_scheme
    if not sheet.headed and options.layout and not (options.item or options.annotator or options.label):
        options = replace(options, item="1", annotator="2", label="3")
    is_anonymous = options.annotator == NOBODY and NOBODY not in sheet.table
    spec = Spec(sheet, "long", item_key(sheet, options.item), gold=gold_column(sheet, options), scheme=scheme)
    if options.annotator and not is_anonymous:
        spec.annotator = _own_column(sheet, options.annotator) or sheet.find(options.annotator, option("annotator"))
    label = options.label and (_own_column(sheet, options.label) or options.label)
    sheet = marks.with_ticks_as_digits(sheet) if profile.has_ticks else sheet
    taken = [*spec.item, spec.annotator, spec.gold]
    if label:
        spec.sheet, spec.label = ticks.with_question(sheet, label)
    else:
        spec.sheet = answers.with_ticks_joined(profile.of(sheet), taken)
    given, profile = profile, profile.of(spec.sheet)
    free = profile.others(*taken, spec.label)
    spec.seconds = names.first(free, names.SECONDS)
    status = next(iter(profile.matching(free, names.STATUS)), None)
    _identify(profile, spec, [name for name in free if name not in (spec.seconds, status)], options, is_anonymous)

    def rest() -> list[str]:
        return profile.others(*spec.item, spec.annotator, spec.label, spec.gold, spec.seconds, status, ROW)

    if not options.item:
        spec.item = keys.with_one_text(profile, spec, rest())
        spec.item = keys.with_conditions(profile, spec, rest())
    is_open = not (options.gold_column or options.no_gold) and profile.rows >= _ENOUGH_ROWS
    if spec.gold and is_open and profile.conflicts(spec.item, spec.gold) > SLIPS:
        offers: Ways = {"it holds the votes": {"label": spec.gold, "no_gold": True}, "it is no gold": {"no_gold": True}}
        raise unsure(sheet, f"many an item has more than one gold label in {spec.gold!r}.", offers)
    if not (spec.annotator or is_anonymous):
        _check_anonymous(profile, spec, rest(), options)
    if scheme and scheme.empty_is_vote and spec.annotator:
        spec.sheet, spec.label = marks.with_rows_joined(
            profile, [*spec.item, spec.annotator], spec.label, rest(), scheme
        )
        profile = profile.of(spec.sheet)
    spec.item = keys.without_repeats(profile, spec, rest(), options)
    if not spec.label and not scheme and answers.are_all_ticks(profile, spec, rest()):
        return long(Profile(given.sheet, has_ticks=True), replace(options, scheme=MULTILABEL.name))
    if not spec.label and profile.has_ticks and not names.matching(rest(), ["label", "labels"]):
        spec.sheet, spec.label = ticks.as_one_question(spec.sheet, answers.tick_columns(profile, spec.item, rest()))
        profile = profile.of(spec.sheet)
    of_votes = profile.per_vote(spec.item, rest())
    spec.label = spec.label or answers.choose(profile, spec, rest(), of_votes)
    spec.inputs = [name for name in rest() if name not in of_votes]
    if spec.annotator and profile.rows >= 2 * profile[spec.annotator].size:
        spec.traits = profile.traits(spec.annotator, [name for name in rest() if name in of_votes])
    if status:
        spec.dropped["rejected or skipped"] = spec.sheet.table[status].str.casefold().isin(_NO_VOTE)
    answers.note_the_unread(profile, spec, [name for name in of_votes if name != spec.label], options)
    return spec


def _own_column(sheet: Sheet, wanted: str) -> str | None:
    """A field of the votes goes before a field of the item that has the same name."""
    own = [name for name in sheet.table if name not in sheet.inherited and names.leaf(name) == wanted]
    return own[0] if sheet.inherited and len(own) == 1 else None


def _identify(profile: Profile, spec: Spec, free: list[str], options: ReadOptions, is_anonymous: bool) -> None:
    """Give the spec its item, and its annotator if any column names one."""
    if not (spec.annotator or is_anonymous):
        spec.annotator = keys.named_annotator(profile, free)
    free = [name for name in free if name != spec.annotator]
    is_keyed = KEY in free and (spec.annotator is None or "key 2" in free)  # either role may be under a key
    if not spec.item and profile.sheet.inherited and not is_keyed and spec.annotator not in profile.sheet.inherited:
        spec.item = keys.parent_key(profile, free, by_text=spec.annotator is not None)
    is_settled = bool(spec.item)
    named = keys.named_item(profile, free) or (KEY if KEY in free else None)
    if spec.annotator == FILE_NAME:
        spec.item = spec.item or [named or _first_unique(profile, free)]
    if (spec.annotator and spec.item) or (is_anonymous and (spec.item or named)):
        spec.item = spec.item or [str(named)]
        return
    if spec.annotator and named and not profile.is_unique(named):
        spec.item = [named]
        return
    is_row_number = bool(named) and (
        names.plain(str(named)) in (*keys.VAGUE_IDS, "review", "comment")
        or names.words(str(named))[-1] in ("no", "number")
    )
    if spec.annotator and is_row_number and (inputs := _all_inputs(profile, free, spec.annotator)):
        spec.item = inputs
        spec.doubt(
            f"{named!r} is a row number, so rows with the same {quoted(inputs)} are one item. If each row is an item, "
            f"pass {option('item', named)}."
        )
        return
    columns = [*free, *filter(None, [spec.label])]
    found = [] if is_anonymous else keys.crossings(profile, columns, spec.item, spec.annotator)
    found = [one for one in found if spec.label not in (*one.key, one.annotator)]
    if found and spec.annotator and named and not is_row_number:
        spec.item = [named]
        spec.doubt(
            f"each item has one vote, so {named!r} looks like a row number. To pool the rows with the same "
            f"{quoted(found[0].key)}, pass {spelt({'item': found[0].key})}."
        )
    elif found and (
        keys.is_clear(profile, found) or (len(found) == 1 and (is_settled or (spec.annotator and not named)))
    ):
        asked = names.matching(found[0].key, names.QUESTION[1:])  # their values are questions, not parts of items
        spec.item, spec.annotator = [name for name in found[0].key if name not in asked] or asked, found[0].annotator
    elif found:
        offers = keys.offers_of(profile, found)
        if spec.annotator and named:
            offers["each row is an item"] = {"item": [named]}
        first = f"{named!r} looks like a row number" if spec.annotator and named else "cannot tell where the votes are"
        raise unsure(profile.sheet, f"{first}: more than one reading fits.", offers)
    elif spec.annotator and named:
        spec.item = [named]
    elif spec.annotator:
        raise _no_item(profile, spec.annotator, free)
    else:
        spec.item = spec.item or [keys.recurring_item(profile, columns, by_answers=True) or named or ROW]


def _first_unique(profile: Profile, free: list[str]) -> str:
    """In one annotator's file, a column of ids. Without one, the files' rows are matched by their number."""
    worded = [name for name in free if names.leaning(name) > 0] or free[:1]
    return next((name for name in worded if profile.is_unique(name) and len(free) > 1), ROW)


def _all_inputs(profile: Profile, free: list[str], annotator: str) -> list[str]:
    """Rows that show the same text, and agree in every other input, are one item beyond doubt."""
    inputs = [name for name in free if not names.matching([name], names.LABEL) and name not in profile.sheet.options]
    inputs = [
        name
        for name in inputs
        if not names.is_metadata(name) or names.leaning(name) > 0 or names.words(name)[-1] == "id"
    ]
    inputs = [
        name
        for name in inputs
        if not (profile.is_unique(name) or profile[name].is_time or profile[name].is_list or profile[name].is_ticks)
    ]
    is_key = len(inputs) > 1 and profile.repeats(inputs) >= 0.3 and profile.repeats([*inputs, annotator]) <= 0.1
    texts = [name for name in inputs if profile[name].is_text]
    # An answer among them would split the votes on each text.
    return inputs if is_key and texts and profile.size(inputs) <= 1.2 * profile.size(texts) else []


def recurs(profile: Profile, *, by_answers: bool = False) -> bool:
    return keys.recurring_item(profile, profile.others(), by_answers=by_answers) is not None


def _check_anonymous(profile: Profile, spec: Spec, free: list[str], options: ReadOptions) -> None:
    """The votes name no annotator only if an item has several, and nothing in the table could be one."""
    others = [
        name
        for name in profile.per_vote(spec.item, free)
        if not names.is_metadata(name) or names.words(name)[-1] == "id"
    ]
    apart = {name: profile.agreement(spec.item, name, exact=True) for name in others if profile[name].filled > 0.9}
    suspects = [name for name, one in apart.items() if one.z < -SURE or (one.same == 0 and one.chance >= 1)]
    suspects = [name for name in suspects if not names.matching([name], names.LABEL) and not profile[name].is_text]
    is_named = bool(spec.label or names.matching(free, names.LABEL))
    agreement = keys.best_answer(profile, spec.item, free)
    agrees = profile.repeats(spec.item) >= 0.3 and (is_named or (agreement is not None and agreement.z >= SURE))
    are_spans = bool(spec.scheme and spec.scheme.of_tokens)
    if are_spans or (not suspects and (agrees or options.layout or (options.item and is_named))):
        return
    offers: Ways = {f"{name!r} names the annotator": {"item": spec.item, "annotator": name} for name in suspects}
    if len(voters := profile.sharing(free)) > 1:
        offers[f"{quoted(voters, 3)} are annotators"] = {"item": [ROW], "layout": "wide"}
    raise lost(profile, offers | {"the votes do not say who cast them": {"item": spec.item, "annotator": NOBODY}})


def _no_item(profile: Profile, annotator: str, free: list[str]) -> InputError:
    offers: Ways = {
        f"{name!r} names the item": {"item": [name]}
        for name in sorted(free, key=lambda name: -profile[name].size)
        if profile[name].filled == 1 and profile.repeats([name]) > profile.repeats([name, annotator])
    }
    if profile.is_unique(annotator):
        offers["each row is an annotator, and each column an item"] = {"layout": "annotator-rows"}
        offers["each row is an item, and each column an annotator"] = {"layout": "wide"}
    why = f"it has no item column that we know, among {quoted(profile.others(), 40)}. Name it with {option('item')}."
    return unsure(profile.sheet, why, offers)


def counts_offers(profile: Profile) -> Ways:
    """For the objects that are named as counts, and the lists of whole numbers that are all of one length."""
    found = [name for name in names.nested_families(profile.others()) if names.has_word(name, names.COUNTS)]
    for name in (name for name in profile.others() if profile[name].is_list):
        lists = reshape.lists_in(profile[name].some)
        if len(set(map(len, lists))) == 1 and all(one.isdecimal() for members in lists for one in members):
            found.append(name)
    return {f"{name!r} counts each class's votes": {"layout": "counts", "label": name} for name in found}


def lost(profile: Profile, offers: Ways) -> InputError:
    table = profile.sheet.table.drop(columns=ROW, errors="ignore")
    if profile.rows > 1 and not profile.sheet.inherited and not recurs(profile):
        offers = {"each file or sheet is one annotator's": {"annotator_from_file": True}} | offers
    offers = keys.guesses(profile) | counts_offers(profile) | offers
    return unsure(
        profile.sheet,
        f"cannot tell where the votes are. Its columns are {quoted(table, 40)}, and its first row is "
        f"{quoted(table.iloc[0], 12)}. If each row is a vote, name its columns with {option('item')}, "
        f"{option('annotator')} and {option('label')}. If each column is an annotator, list them with "
        f"{option('annotators')}. For other shapes there are {option('records')} and {option('pattern')}.",
        offers,
    )
