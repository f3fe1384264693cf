"""Column names that hold two things, such as ``A.tone`` and ``B.topic``, and the pattern that splits them."""

from dataclasses import replace
from functools import partial

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, names, reshape
from softcrowd.readers.infer import blocks, long, surveys
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal, settle
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Agreement, Profile
from softcrowd.readers.reading import FILE_NAME, SeveralQuestions
from softcrowd.readers.reshape import AROUND_A_NUMBER, Roles, split_names
from softcrowd.readers.scales import MOST_STEPS
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec

_SIGNS = (".", "_", "-", " ", ": ", " - ", "")
_MOST_COLUMNS = 2_000
Side = dict[str, list[str]]  # the columns that have each part in their name


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    """The largest whole grid of questions by annotators, either way round. In a survey it is one by items."""
    if options.pattern:
        return [Proposal("", {}, CERTAIN, partial(_spec, profile, options, options.pattern))]
    if options.annotator or options.label in profile.sheet.table or names.fields_of(profile.own(), options.label):
        return []
    columns = [name for name in profile.own()[:_MOST_COLUMNS] if profile[name].size and not profile[name].lists_twins]
    columns = [name for name in columns if not profile[name].is_text or profile[name].size <= MOST_STEPS]
    columns = [name for name in columns if not cells.FILE.search(name)]
    slot = "item" if surveys.rows_are_annotators(profile) else "annotator"
    starts = [(f"{name}.", ".") for name in names.nested_families(columns)] + [("", sign) for sign in _SIGNS]
    ways = [[f"{start}{{{slot}}}{sign}{{question}}", f"{start}{{question}}{sign}{{{slot}}}"] for start, sign in starts]
    ways += [[AROUND_A_NUMBER]] * (slot == "annotator")
    found = []
    for pattern in max(ways, key=lambda way: _size(profile, columns, split_names(columns, way[0]))):
        roles = split_names(columns, pattern)
        if _size(profile, columns, roles):
            slots, questions = _side(roles, slot), _side(roles, "question")
            when, spec = f"{quoted(slots, 3)} are {slot}s", partial(_spec, profile, options, pattern)
            found.append(
                Proposal(when, {"pattern": pattern}, _support(profile, slot, slots, questions), spec, list(roles))
            )
    return found


def _side(roles: Roles, role: str) -> Side:
    side: Side = {}
    for name, parts in roles.items():
        side.setdefault(parts.get(role, ""), []).append(name)
    return side


def _are_numbers(side: Side) -> bool:
    return all(names.plain(part).isdecimal() for part in side)


def _are_numbered(side: Side) -> bool:
    return all(map(names.is_numbered, side)) and len(set(map(names.stem, side))) == 1


def _size(profile: Profile, columns: list[str], roles: Roles) -> int:
    """The number of names in a grid. It is none if it has gaps, or takes rater1 and leaves rater3."""
    sides = [_side(roles, role) for role in next(iter(roles.values()), ())]
    if not sides or min(map(len, sides)) < 2 or len(roles) < 0.8 * len(sides[0]) * len(sides[1]):
        return 0
    for one, other in (sides, sides[::-1]):  # such as expert1, expert2, worker1 and worker2
        if _are_numbers(one) and all(part.isdecimal() or names.leaning(part) < 0 for part in other):
            return 0
        if 1 < sum(part.isdecimal() for part in one) < len(one):  # such as tone_1, tone_2 and tone_overall
            return 0
    voters = [name for group in blocks.blocks(profile, list(roles)) for name in group]
    is_cut = not set(map(names.stem, voters)).isdisjoint(names.stem(name) for name in columns if name not in roles)
    return 0 if is_cut or not voters else len(roles)


def _support(profile: Profile, slot: str, slots: Side, questions: Side) -> float:
    """One question's columns share their classes, and agree more than one annotator's do."""
    if _are_numbered(slots) and (who := _naming_people(profile, questions)):
        return CERTAIN if len(slots) > 2 or _says_people(who) else HINT  # two may be what is compared

    def are_alike(side: Side) -> bool:
        return all(len(profile.scales(group)) == 1 or blocks.are_measured(profile, group) for group in side.values())

    def agreement(side: Side) -> Agreement:
        return Agreement(*map(sum, zip(*(profile.concord(one, one) for one in [*side.values()][:12]), strict=True)))

    if are_alike(slots) != are_alike(questions):
        return STRONG * are_alike(questions)
    is_named = names.look_like_annotators(list(slots)) or (slot == "item" and all(map(names.says_item, slots)))
    if names.look_like_annotators(list(questions)) and not is_named:
        return 0
    # Annotators are numbered far more often than questions are, unless those are called Q1 and Q2.
    is_numbered = _are_numbered(slots) and not _are_numbered(questions) and not any(map(names.says_item, slots))
    is_likely = is_named or is_numbered or any(names.lists_votes(name, ()) for name in questions)
    ours, theirs = agreement(questions), agreement(slots)
    return HINT + is_likely * (1 + HINT * (is_named or ours.z >= SURE)) + ours.outdoes(theirs)


def _naming_people(profile: Profile, questions: Side) -> str | None:
    """The group of columns that says who voted in each slot. No row has one person twice."""
    for name, columns in questions.items():
        if len(columns) > 1 and not any(profile[column].is_text for column in columns):
            found = profile.concord(columns, columns, exact=True)
            is_named = _says_people(name)
            if names.says_annotator(name) or (found.same <= found.pairs / 100 and (is_named or found.chance >= 5)):
                return name
    return None


def _says_people(name: str) -> bool:
    return names.leaning(name) < 0 or names.ends_in(name, ["id"])


def _spec(profile: Profile, options: ReadOptions, pattern: str) -> Spec:
    sheet = profile.sheet
    roles = split_names(profile.others(*options.named_columns, ROW, FILE_NAME), pattern)
    roles = {name: parts for name, parts in roles.items() if not names.is_verdict(parts.get("annotator", ""))}
    if not any(profile[name].size for name in roles):
        known = quoted(sheet.table, 40)
        raise InputError(f"{sheet.name}: no column of votes fits {option('pattern', pattern)}. It has {known}.")
    used, first = next(iter(roles.values())).keys(), blocks.row_id(profile)
    first, who = ROW if first in roles else first, "{annotator}" if "annotator" in used else None
    if "item" in used:
        item, who = "{item}", who or names.first(sheet.table, names.ANNOTATOR) or first
    else:
        item = first if who and first != ROW and profile.is_unique(first) else ""
        who = _naming_people(profile, _side(roles, "question")) or who
    given = replace(options, item=options.item or item or None, annotator=options.annotator or who)
    inner = reshape.by_pattern(sheet, roles)
    if given.annotator != "{annotator}":
        inner.table = inner.table.drop(columns="{annotator}", errors="ignore")
    try:
        spec = settle(inner, long.propose(profile.of(inner), given), is_told=True)
    except SeveralQuestions as several:
        ways = {name: way | {"pattern": pattern} for name, way in several.questions.items()}
        raise SeveralQuestions(sheet, ways) from None
    spec.keywords = {"pattern": pattern, "layout": None}
    return spec
