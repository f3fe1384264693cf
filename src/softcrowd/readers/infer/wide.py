"""The spec of a wide table, and the tables that only look like one."""

from dataclasses import replace
from itertools import combinations

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names, reshape
from softcrowd.readers.infer import counts, matrix, surveys
from softcrowd.readers.infer.long import lost
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import Ways, unsure
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec
from softcrowd.schemes.numeric import NUMERIC

_MANY_COLUMNS = 6
_ENOUGH_PAIRS = 100  # of votes on one item, to tell agreement from chance


def wide(profile: Profile, options: ReadOptions) -> Spec:
    """Unless the user has said so, a table is wide only if nothing speaks for another layout."""
    if not (options.scheme or options.classes or options.annotators) and matrix.are_measured(profile):
        return replace(wide(profile, replace(options, scheme=NUMERIC.name)), scheme=NUMERIC)
    spec = matrix.with_voters(profile, options)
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
    if (
        not (is_named or options.item)
        and 2 * sum(map(names.says_item, columns)) > len(columns)
        and down.outdoes(across)
    ):
        return surveys.by_annotator(profile, options)
    if not (is_named or has_items) and len(columns) >= max(_MANY_COLUMNS, 2 * profile.rows):
        if down.outdoes(across):
            return surveys.by_annotator(profile, options)
        if not across.outdoes(down) or across.kappa < 0.2:
            raise unsure(sheet, f"it has {profile.rows:,} rows, and {len(columns):,} columns of votes.", either)
    if (
        not (is_named or scheme)
        and across.pairs >= _ENOUGH_PAIRS
        and across.kappa < 0.05
        and _none_agree(profile, columns)
    ):
        raise lost(profile, either)
    if all(map(names.says_item, columns)):
        spec.doubt(
            f"the columns {quoted(columns, 3)} are read as annotators, but are named like items. If each row is an "
            f"annotator, pass {option('layout', 'annotator-rows')}."
        )
    return spec


def _none_agree(profile: Profile, columns: list[str]) -> bool:
    """A few columns may share small numbers and no more. Many do not, and some annotators may be very poor."""
    pairs = (profile.concord([one], [other]) for one, other in combinations(columns, 2))
    return len(columns) <= 2 * _MANY_COLUMNS and not any(pair.z >= SURE and pair.kappa >= 0.1 for pair in pairs)


def _frequencies(profile: Profile, columns: list[str]) -> str | None:
    """Where the table has each pattern of votes once, the column that says how many items got it."""
    name = names.first(profile.others(*columns), ("freq", "frequency", "n", "count"))
    if not name or not 1 < len(columns) < 20 or profile.rows < 4 or profile.repeats(columns):
        return None
    is_whole = profile[name].cells.str.fullmatch(r"\d{1,7}").all()
    return name if is_whole and 3 * profile.rows >= min(profile[one].size for one in columns) ** len(columns) else None


def _check_not_tallied(profile: Profile, spec: Spec) -> None:
    """Two annotators' cross table has classes as its columns too."""
    sheet = profile.sheet
    ids = profile[spec.item[0]]
    if ids.values.tolist() == profile.others(ids.name) and (ids.name == "column 1" or not ids.is_number):
        raise InputError(
            f"{sheet.name} has the same classes as rows and as columns, like a cross table of two annotators. "
            "Save it with a row for each pair of classes, and their count in a column named freq."
        )
