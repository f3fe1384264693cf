"""Once a long table's items and annotators are chosen: the roles of all its columns."""

from dataclasses import replace

from softcrowd.readers import marks, names, ticks
from softcrowd.readers.infer import answers, keys
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SLIPS, Profile
from softcrowd.readers.reading import Ways, unsure
from softcrowd.readers.selection import gold_column
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.spec import Spec
from softcrowd.schemes.multilabel import MULTILABEL

_ENOUGH_ROWS = 10  # to tell a slip from a habit
_NO_VOTE = ["rejected", "skipped", "draft", "discarded"]


def own_column(sheet: Sheet, wanted: str) -> str | None:
    """A field of the votes goes before a field of the item that has the same name."""
    own = [name for name in sheet.table if name not in sheet.inherited and names.leaf(name) == wanted]
    return own[0] if sheet.inherited and len(own) == 1 else None


def labelled(sheet: Sheet, wanted: str | None) -> tuple[Sheet, str | None]:
    return ticks.with_question(sheet, own_column(sheet, wanted) or wanted) if wanted else (sheet, None)


def spec_of(profile: Profile, options: ReadOptions, key: list[str], who: str | None, doubt: str = "") -> Spec:
    """With the whole of the item's key, and the column of answers."""
    given, scheme = profile, options.named_scheme
    sheet = marks.with_ticks_as_digits(profile.sheet) if profile.has_ticks else profile.sheet
    spec = Spec(sheet, "long", key, who, gold=gold_column(sheet, options), scheme=scheme)
    spec.sheet, spec.label = labelled(sheet, options.label)
    if not spec.label:
        spec.sheet = answers.with_ticks_joined(profile.of(sheet), [*key, who, spec.gold])
    profile = profile.of(spec.sheet)
    free = profile.others(*key, who, spec.gold, spec.label)
    spec.seconds, status = names.first(free, names.SECONDS), next(iter(profile.matching(free, names.STATUS)), None)
    if doubt:
        spec.doubt(doubt)

    def rest() -> list[str]:
        return profile.others(*spec.item, who, spec.label, spec.gold, spec.seconds, status, ROW)

    if not options.item:
        spec.item = keys.with_one_text(profile, spec, rest())
        spec.item = keys.with_conditions(profile, spec, rest())
    is_open = not (options.gold_column or options.no_gold) and profile.rows >= _ENOUGH_ROWS
    if spec.gold and is_open and profile.conflicts(spec.item, spec.gold) > SLIPS:
        offers: Ways = {"it holds the votes": {"label": spec.gold, "no_gold": True}, "it is no gold": {"no_gold": True}}
        raise unsure(sheet, f"many an item has more than one gold label in {spec.gold!r}.", offers)
    if scheme and scheme.empty_is_vote and who:
        spec.sheet, spec.label = marks.with_rows_joined(profile, [*spec.item, who], spec.label, rest(), scheme)
        profile = profile.of(spec.sheet)
    spec.item = keys.without_repeats(profile, spec, rest(), options)
    if not spec.label and not scheme and answers.are_all_ticks(profile, spec, rest()):
        options = replace(options, scheme=MULTILABEL.name)
        return spec_of(Profile(given.sheet, options), options, key, who, doubt)
    if not spec.label and profile.has_ticks and not names.matching(rest(), ["label", "labels"]):
        spec.sheet, spec.label = ticks.as_one_question(spec.sheet, answers.tick_columns(profile, spec.item, rest()))
        profile = profile.of(spec.sheet)
    of_votes = profile.per_vote(spec.item, rest())
    spec.label = spec.label or answers.choose(profile, spec, rest(), of_votes)
    spec.inputs = [name for name in rest() if name not in of_votes]
    if who and profile.rows >= 2 * profile[who].size:
        spec.traits = profile.traits(who, [name for name in rest() if name in of_votes])
    if status:
        spec.dropped["rejected or skipped"] = spec.sheet.table[status].str.casefold().isin(_NO_VOTE)
    answers.note_the_unread(profile, spec, [name for name in of_votes if name != spec.label], options)
    return spec
