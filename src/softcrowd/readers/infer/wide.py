"""A table with a row an item, and a column an annotator. Those columns share their values, and agree."""

from dataclasses import replace
from functools import partial
from itertools import combinations

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import names, reshape
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.infer import blocks, keys, team
from softcrowd.readers.infer.blocks import ENOUGH_ROWS, FEW_COLUMNS
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import ask
from softcrowd.readers.selection import gold_column, item_key
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec

_ENOUGH_PAIRS = 100  # of votes on one item, to be sure that there is no agreement


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    if (options.annotator or options.label in profile.sheet.table) and not (options.layout or options.annotators):
        return []
    given, profile = profile, profile if options.item not in (None, ROW, (ROW,)) else _untallied(profile)
    sheet = profile.sheet
    item = item_key(sheet, options.item) or [blocks.row_id(profile) if profile is given else ROW]
    rest = profile.own(*item, gold_column(sheet, options))

    def proposal(voters: list[str], support: float, label: str | None = None) -> Proposal:
        way = {"layout": "wide", "item": item} | ({"label": label} if label else {"annotators": voters})
        spec = partial(_spec, profile, options, item, voters, label)
        return Proposal(f"{quoted(voters, 3)} are annotators", way, support, spec, voters)

    if options.annotators:
        return [proposal([sheet.find(name, option("annotators")) for name in options.annotators], CERTAIN)]
    if profile is not given:
        return [proposal(rest, STRONG)]
    groups = blocks.blocks(profile, rest)
    if groups and not sheet.headed and item == [ROW]:  # a bare matrix has nothing but votes
        groups = [[name for name in rest if name in groups[0] or team.could_join(profile, name, groups[0])]]
    if maps := _vote_maps(profile, rest, groups, options.label):
        name, fields = next(iter(maps.items()))
        found = proposal(fields, _support(profile, item, fields, is_named=True), name)
        return [found if len(maps) == 1 else replace(found, spec=partial(ask, sheet, {one: one for one in maps}))]
    found_all = []
    for group in groups if options.layout or not options.label else ():
        choices, has_core = team.choices(profile, group)
        voters, has_core = choices[0], has_core and not blocks.flatness(profile, choices[0])
        is_named = has_core and len(names.of_annotators(voters)) > 1
        support = _support(profile, item, voters, is_named=is_named) if len(voters) > 1 else 0
        support += HINT * (has_core and not is_named and support >= 1)
        if not (support or options.layout) and _is_all_there_is(profile, item, group, rest, has_core=has_core):
            support = 1
        if not (has_core or options.layout) and (idle := [one for one in voters if team.is_idle(profile, one, voters)]):
            choices = [[name for name in voters if name not in idle], voters]
        found_all += [proposal(one, support) for one in choices if len(one) > 1]
    return sorted(found_all, key=lambda one: -one.support)[: 1 if options.layout else None]


def _support(profile: Profile, item: list[str], voters: list[str], *, is_named: bool) -> float:
    """The votes must agree within rows. If they agree more within columns, the rows may be the annotators."""
    has_texts = any(profile[name].is_text and profile.is_unique(name) for name in profile.own(*voters))
    asked = [name for name in profile.own(*voters, *item) if names.matching([name], names.QUESTION)]
    if profile.repeats([*item, *asked]) > 0.3 and not (has_texts or names.look_like_annotators(voters)):
        return 0
    across, down = profile.sides(voters)
    if across.z < SURE and len(voters) <= 12:  # some may be very poor, or swap the classes
        pairs = (profile.concord([one], [other]) for one, other in combinations(voters, 2))
        across = max([across, *(one for one in pairs if one.z >= SURE + 1)], key=lambda one: one.z)
    is_copy = len(voters) == 2 and across.kappa == 1 and profile.rows >= ENOUGH_ROWS
    texts = [one.name for one in map(profile.__getitem__, profile.own(*voters)) if one.is_text and one.filled == 1]
    if not is_named and texts and profile.size(texts) >= 10 and profile.repeats(texts) >= 0.5:
        return HINT * (across.z >= SURE)  # the rows of one text may be its votes, and the columns questions
    if is_named:
        return 1 + (across.z >= SURE or len(profile.own(*item, *voters)) == 0)
    leads = across.outdoes(down) or (across.kappa > down.kappa and len(voters) < 2 * profile.rows)
    return float(across.z >= SURE and not is_copy and (leads or blocks.rows_are_items(profile, voters)))


def _is_all_there_is(profile: Profile, item: list[str], group: list[str], rest: list[str], *, has_core: bool) -> bool:
    """Whether nothing else in the table could be votes or ids, and a lack of agreement can be excused."""
    others = [name for name in rest if name not in group and not (names.is_metadata(name) or profile[name].is_text)]
    sizes = sorted(profile[name].size for name in group)
    if any(profile[name].size > 1 and not profile[name].is_time for name in others) or profile.repeats(item) > 0.3:
        return False
    across, are_alike = profile.sides(group)[0], sizes[-1] <= 2 * sizes[0] + 2
    is_few = across.pairs < _ENOUGH_PAIRS and (item != [ROW] or are_alike)
    is_bare = not profile.sheet.headed and are_alike and profile.rows >= len(group)
    is_excused = is_few or is_bare or has_core or across.kappa == 1 or profile.scheme is not None
    return is_excused and not blocks.flatness(profile, group)


def _vote_maps(profile: Profile, rest: list[str], groups: list[list[str]], label: str | None) -> dict[str, list[str]]:
    """The objects that map annotators to votes: by their name, or because their keys change from row to row."""
    if label:
        return {label: fields} if (fields := names.fields_of(rest, label)) else {}
    objects = names.objects([name for group in groups for name in group])
    return {
        name: names.fields_of(rest, name) if is_sparse else fields
        for name, fields in objects.items()
        if (is_sparse := len(fields) > max(5, 2 * sum(profile[one].filled for one in fields)))
        or names.lists_votes(name, names.ANNOTATOR_LISTS)
        or (len(objects) > 1 and names.look_like_annotators(list(map(names.leaf, fields))))
    }


def _untallied(profile: Profile) -> Profile:
    """A row an item, from a cross table of two annotators, or from a row for each pattern of votes with its count."""
    sheet, (first, *others) = profile.sheet, profile.others()
    is_labelled = first == "column 1" or not profile[first].is_number
    if is_labelled and profile[first].some == others and len(others) > 1 and all(profile[n].is_whole for n in others):
        return profile.of(reshape.by_frequency(reshape.uncrossed(sheet), "count", ["rows", "columns"]))
    weight = names.first(sheet.table, ("freq", "frequency", "n", "count"))
    if (
        not weight
        or not profile[weight].is_whole
        or profile[weight].filled < 1
        or profile[weight].size < 2
        or profile.rows < 4
    ):
        return profile
    columns = next(iter(blocks.blocks(profile, profile.own(weight, blocks.row_id(profile)))), [])
    if not 1 < len(columns) < 20 or profile.repeats(columns):
        return profile
    has_most_patterns = 3 * profile.rows >= min(profile[name].size for name in columns) ** len(columns)
    return profile.of(reshape.by_frequency(sheet, weight, columns)) if has_most_patterns else profile


def _spec(profile: Profile, options: ReadOptions, item: list[str], voters: list[str], label: str | None) -> Spec:
    spec = Spec(profile.sheet, "wide", item, columns={name: name for name in voters})
    spec.label = label if voters == names.fields_of(profile.own(), label) else None
    spec = keys.by_item(profile, spec, options)
    blanks = sum((profile[name].cells == "").sum() for name in voters) if profile.has_empty_votes else 0
    if blanks and not any(NOTHING in profile[name].values for name in voters):
        fix = f"Where someone saw an item and marked nothing, write {NOTHING}."
        spec.doubt(f"{blanks:,} blank cells are read as no vote. {fix}")
    if not (options.annotators or label) and len(voters) <= FEW_COLUMNS:
        team.doubt_odd_columns(profile, spec, voters)
    return spec
