"""A vote a row."""

from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, choices, names, ticks
from softcrowd.readers.layouts import marks, sharing
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.layouts.layout import Layout
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Doubt, Reading, from_rows, item_as_input, one_question, per_vote, varying
from softcrowd.readers.selection import columns_hint, joined_key, listed_columns, with_item_key
from softcrowd.readers.sheet import Sheet
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.scheme import Scheme

VAGUE_IDS = ("id", "idx", "index", "key", "uid", "uuid")
_ITEM_NAMES = names.ITEM + names.TEXT + names.IMAGE + ("url", "word", "token")
_NO_VOTE = ["rejected", "skipped", "draft", "discarded"]
_MOST_OPTIONS = 50
_NAMELESS = " / "  # joins the columns of a question that has no name of its own
_SAMPLE_ROWS, _ENOUGH_PAIRS = 20_000, 90
_CHANCE, _MARGIN = 0.1, 0.15  # of kappa
_VOTES_EACH = 3  # with fewer, an annotator may give one answer throughout by chance
_ENOUGH_ITEMS = 5  # with several votes, to be surprised that all agree


def fits(sheet: Sheet, options: ReadOptions) -> bool:
    """In a wide table, a column called "expert" or "judge" holds one annotator's votes, not names."""
    table = sheet.table
    column = names.first(table, names.ANNOTATOR)
    if options.annotator or (options.label and (column or not sharing.named_family(table, options.label))):
        return True
    if not column or names.matching(table, names.LABEL):
        return bool(column)
    item = names.first(table, names.ITEM)
    if item and table[item].duplicated().any():
        return True
    voters = sharing.annotator_columns(table, [name for name in table if name != item])
    is_row_id = not item and column == table.columns[0] and table[column].is_unique  # people are what is rated
    return column not in voters and not (is_row_id and len(voters) > 1 and sharing.look_like_annotators(voters))


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    if not sheet.headed and not (options.item or options.annotator or options.label):
        options = replace(options, item="1", annotator="2", label="3")
    sheet, item, key = with_item_key(sheet, options.item)
    annotator = sheet.find(options.annotator, option("annotator")) if options.annotator else None
    gold = gold_column(sheet, options)
    scheme = options.named_scheme
    has_ticks = scheme is not None and scheme.empty_is_vote and not scheme.of_tokens
    unread, sheet = sheet, marks.with_ticks_as_digits(sheet) if has_ticks else sheet
    sheet, label = _with_ticks_joined(sheet, options, [item, annotator, gold, *key], one_hot=not has_ticks)
    table = sheet.table
    free = [column for column in table if column not in (item, annotator, label, *key)]
    annotator = annotator or _annotator(sheet, free)
    item = item or _item(table, [column for column in free if column != annotator], annotator, options)
    if not (item and annotator):
        raise _unnamed(sheet, "annotator" if item else "item", annotator)
    roles = {"item": item, "annotator": annotator, "gold": gold}
    roles["seconds"], status = names.first(free, names.SECONDS), names.first(free, names.STATUS)
    rest = [column for column in free if column not in (*roles.values(), status)]
    sheet, label = marks.with_rows_joined(sheet, item, annotator, label, rest, options)
    if has_ticks and not label and not names.matching(rest, ["label", "labels"]):
        sheet, label = _as_one_question(sheet, marks.tick_columns(table, item, rest))
    table = sheet.table
    rest = [column for column in rest if column in table]
    of_votes = per_vote(table, item, rest)
    doubts: list[Doubt] = []
    is_unique = bool(rest) and table[item].iloc[:1000].is_unique and table[item].is_unique
    if is_unique and not options.annotator_from_file:
        if better := _better_key(table, annotator, [column for column in rest if column != label]):
            doubt = _row_number(sheet, item, better, [] if label else rest, options)
            if doubt.grave and not options.layout and _hold_a_text(table, better):
                return _by_its_inputs(unread, item, better, options)
            doubts.append(doubt)
        elif not label:
            doubts += _other_voters(table, annotator, rest)
    if not (label or scheme or doubts) and _are_all_ticks(table, rest, of_votes):
        return read(unread, replace(options, scheme=MULTILABEL.name))
    if not label:
        try:
            label, more = _label(sheet, item, annotator, rest, of_votes, scheme)
        except InputError:
            if doubts and not options.layout:
                raise InputError(f"{sheet.name}: {doubts[0].message}") from None
            raise
        doubts += more
    inputs = [*item_as_input(item), *key, *(column for column in rest if column not in (*of_votes, label))]
    reading = from_rows(sheet, "long table", {"item": item, "annotator": annotator, "label": label} | roles, inputs)
    reading.doubts, reading.scheme = doubts, scheme or reading.scheme
    if options.questions:
        _name_unread_numbers(reading, [column for column in of_votes if column not in options.questions])
    if not scheme and label in sheet.options:
        _weigh_empty_rows(reading, options)
    if status:
        reading.leave_out(table[status].str.casefold().isin(_NO_VOTE), "rejected or skipped")
    return reading


def _name_unread_numbers(reading: Reading, columns: list[str]) -> None:
    table = reading.sheet.table
    for column in columns:
        if cells.are_numbers(table[column]) and not (names.is_metadata(column) or cells.may_be_classes(table[column])):
            reading.notes.append(
                f"{column!r} has a number for each vote, and is left out. If it is a question, pass "
                f"{option('scheme', f'{column}=numeric')}."
            )


def _weigh_empty_rows(reading: Reading, options: ReadOptions) -> None:
    """Columns that many rows leave empty are ticks, though no row has two. Beside other questions, that is sure."""
    labels = reading.votes["label"]
    if (labels == "").mean() <= 1 - ticks.ANSWERED or choices.problem(labels):
        return
    if options.questions:
        reading.scheme = MULTILABEL
    else:
        reading.notes.append(
            f"{(labels == '').sum():,} rows tick no column of {reading.question!r}, and are left out. "
            f"To count them as votes for none, pass {option('scheme', 'multilabel')}."
        )


def _are_all_ticks(table: pd.DataFrame, rest: list[str], of_votes: list[str]) -> bool:
    """Whether the answers are three or more 0/1 columns. One-hot columns have been joined by now."""
    if names.matching(rest, names.LABEL):
        return False
    inputs = names.TEXT + names.TEXT_PAIR + names.IMAGE
    answers = [c for c in of_votes or rest if cells.may_be_classes(table[c]) and not names.matching([c], inputs)]
    answers = [column for column in answers if not names.is_metadata(column)]
    return len(answers) > 2 and all(ticks.is_ticks(table[column]) for column in answers)


def _as_one_question(sheet: Sheet, columns: list[str]) -> tuple[Sheet, str | None]:
    if len(columns) < 2:
        return sheet, None
    question, classes = ticks.split_names(columns)
    question = question if question and question not in sheet.table else _NAMELESS.join(columns)
    return _joined(sheet, question, classes), question


def _joined(sheet: Sheet, question: str, classes: dict[str, str]) -> Sheet:
    options = sheet.options | {question: list(classes.values())}
    return replace(sheet, table=ticks.joined(sheet.table, question, classes), options=options)


def _hold_a_text(table: pd.DataFrame, key: list[str]) -> bool:
    """Rows that show the same text, and agree in every other input, are one item beyond doubt."""
    return len(key) > 1 and any(cells.are_prose(table[column].drop_duplicates()) for column in key)


def _by_its_inputs(sheet: Sheet, row_number: str, key: list[str], options: ReadOptions) -> Reading:
    reading = read(replace(sheet, table=sheet.table.drop(columns=row_number)), replace(options, item=tuple(key)))
    reading.notes.append(
        f"{row_number!r} is a row number, so rows with the same {quoted(key)} are one item. "
        f"If each row is an item, pass {option('item', row_number)}."
    )
    return reading


def _unnamed(sheet: Sheet, role: str, annotator: str | None) -> InputError:
    table = sheet.table
    message = f"{sheet.name} has no {role} column that we know, among {quoted(table, 40)}. Name it with {option(role)}."
    if role == "annotator":
        message += f" If each file or sheet is one annotator's, pass {option('annotator_from_file', True)}."
    if annotator and table[annotator].is_unique:
        message += f" If each row is an annotator and each column an item, pass {option('layout', 'annotator-rows')}."
    if not annotator or table[annotator].is_unique:
        message += f" If each row is an item and each column an annotator, pass {option('layout', 'wide')}."
    return InputError(message)


def _with_ticks_joined(
    sheet: Sheet, options: ReadOptions, taken: list[str | None], *, one_hot: bool
) -> tuple[Sheet, str | None]:
    """The sheet with a column for each answer that had a column an option, and the column that ``label`` names."""
    table = sheet.table
    if options.label:
        if options.label in table or names.matching(table, [names.plain(options.label)]) or options.label.isdecimal():
            return sheet, sheet.find(options.label, option("label"))
        start = len(options.label)
        columns = [c for c in table if c.casefold().startswith(options.label.casefold()) and c[start] in "._:= "]
        classes = {column: column[start + 1 :] for column in columns if ticks.is_ticks(table[column])}
        if len(classes) < 2:
            joined = options.label.split(_NAMELESS)
            columns = joined if set(joined) <= set(table) else listed_columns(sheet, options.label, "label")
            if len(columns) == 1:
                return sheet, columns[0]
            if not all(ticks.is_ticks(table[column]) for column in columns):
                message = (
                    f"{sheet.name}: {option('label')} takes one question, or the 0/1 columns of its options, not "
                    f"{quoted(columns)}. For several questions, pass {option('questions', columns)}."
                )
                raise InputError(message)
            classes = ticks.split_names(columns)[1]
        return _joined(sheet, options.label, classes), options.label
    if names.matching(table, ["label"]):
        return sheet, None
    usual = names.ITEM + names.ANNOTATOR
    columns = [c for c in table if c not in taken and not names.matching([c], usual) and ticks.is_ticks(table[c])]
    groups = list(sharing.nested_families(columns).values())
    loose = [column for column in columns if not any(column in group for group in groups)]
    for group in groups + (ticks.one_hot_runs(table, loose) if one_hot else []):
        sheet, _ = _as_one_question(sheet, group)
    return sheet, None


def _annotator(sheet: Sheet, columns: list[str]) -> str | None:
    found = names.matching(columns, names.ANNOTATOR)
    sure = [column for column in found if names.says_annotator(column)]
    if sure and not any(names.plain(column).endswith(("id", "name", "by")) for column in set(found) - set(sure)):
        found = sure  # beside annotator_id, a column called user is the author of the text
    if len(found) > 1 and varying(sheet.table, found[0], found[1:]):
        raise InputError(
            f"{sheet.name}: any of {quoted(found)} could name the annotator. Pick one with {option('annotator')}."
        )
    return found[0] if found else None


def _item(table: pd.DataFrame, columns: list[str], annotator: str | None, options: ReadOptions) -> str | None:
    """An id that never repeats numbers the votes, if some other column does repeat."""
    found = names.matching(columns, _ITEM_NAMES)
    if found and (names.plain(found[0]) not in VAGUE_IDS or table[found[0]].duplicated().any()):
        return found[0]
    if repeating := [column for column in found if table[column].duplicated().any()]:
        return repeating[0]
    worded = [column for column in columns if _is_worded_as_item(column)]
    keys = [column for column in worded if annotator and _names_items(table, [column], annotator)]
    if not found and options.annotator_from_file:
        keys = [column for column in worded or columns[:1] if table[column].is_unique and len(columns) > 1]
    return keys[0] if len(keys) == 1 else next(iter(found), None)


def _is_worded_as_item(column: str) -> bool:
    """Such as doc_name or image_url."""
    words = names.words(column)
    return (
        len(words) == 2 and words[0] in _ITEM_NAMES and words[1] in ("name", "id", "key", "url", "path", "file", "text")
    )


def _names_items(table: pd.DataFrame, columns: list[str], annotator: str) -> bool:
    """Whether the values recur, and hardly ever for the same annotator."""
    if (table[columns] == "").all(axis=1).any():
        return False
    return table.duplicated(columns).mean() >= 0.3 and table.duplicated([*columns, annotator]).mean() <= 0.1


def _better_key(table: pd.DataFrame, annotator: str, rest: list[str]) -> list[str]:
    """Where every item has one vote, the columns that together would give each several, if any do."""
    inputs = [
        column
        for column in rest
        if not names.matching([column], names.LABEL)
        and (names.matching([column], _ITEM_NAMES) or not _describes_a_vote(column))
        and not (table[column].is_unique or cells.are_times(table[column]) or cells.holds(table[column], list))
        and not ticks.is_ticks(table[column])
    ]
    keys = [inputs, *([column] for column in sorted(inputs, key=lambda column: -table[column].nunique()))]
    return next((key for key in keys if key and len(table) > 3 and _names_items(table, key, annotator)), [])


def _row_number(sheet: Sheet, item: str, key: list[str], rest: list[str], options: ReadOptions) -> Doubt:
    """``rest`` has the columns among which the answers are still to be found."""
    table = sheet.table.assign(**{"": joined_key(sheet.table, key)})
    message = (
        f"each item has one vote, so {item!r} looks like a row number. By {quoted(key)} there are "
        f"{table[''].nunique():,} items in {len(table):,} rows. For those, pass {columns_hint('item', key)}."
    )
    questions = _likely_answers(table, varying(table, "", [column for column in rest if column not in key]))
    if len(questions) > 1 and not names.matching(rest, names.LABEL):
        message += f" Pick one of the questions {quoted(questions)} too, as with {option('label', questions[0])}."
    if options.item:
        return Doubt(message)
    is_sure = names.plain(item) in VAGUE_IDS or names.words(item)[-1:] in (["no"], ["number"])
    return Doubt(f"{message} If each row is an item, pass {option('item', item)}.", is_sure)


def _other_voters(table: pd.DataFrame, annotator: str, rest: list[str]) -> list[Doubt]:
    """A wide table may also have a column that names a person, such as a reviewer."""
    voters = sharing.annotator_columns(table, [column for column in rest if not names.is_metadata(column)])
    if len(voters) < 2 or not (sharing.look_like_annotators(voters) or names.matching(rest, names.LABEL)):
        return []
    message = (
        f"each item has one row, and {quoted(voters)} look like annotators. To read their votes, pass "
        f"{columns_hint('annotators', voters)}. If {annotator!r} cast the only vote, name it with {option('label')}."
    )
    return [Doubt(message, grave=sharing.look_like_annotators(voters))]


def _may_be_answers(column: pd.Series, scheme: Scheme | None) -> bool:
    """Classes recur, while measurements and lists need not."""
    is_measured = scheme is not None and not scheme.has_classes and cells.are_numbers(column)
    return is_measured or cells.may_be_classes(column) or cells.holds(column, list)


def _likely_answers(table: pd.DataFrame, of_votes: list[str], scheme: Scheme | None = None) -> list[str]:
    likely = [column for column in of_votes if _may_be_answers(table[column], scheme) and not names.is_metadata(column)]
    return [column for column in likely if not choices.problem(table[column])] or likely


def _describes_a_vote(column: str) -> bool:
    return names.is_metadata(column) and names.words(column)[-1:] != ["id"]


def _label(
    sheet: Sheet, item: str, annotator: str, rest: list[str], of_votes: list[str], scheme: Scheme | None
) -> tuple[str, list[Doubt]]:
    """The column of answers: by its name, or else because it differs between an item's votes."""
    table, usual = sheet.table, names.matching(rest, names.LABEL)
    if scheme and scheme.empty_is_vote and (stated := [c for c in of_votes if marks.is_of(table[c], scheme)]):
        return one_question(sheet, stated), []
    differing = [column for column in usual if column in of_votes]
    if exact := names.matching(differing, ["label"]):
        return exact[0], []
    possible = [column for column in of_votes if _may_be_answers(table[column], scheme)]
    likely = _likely_answers(table, possible, scheme)
    if not usual:
        inputs = names.TEXT + names.TEXT_PAIR + names.IMAGE
        steady = [c for c in rest if cells.may_be_classes(table[c]) and not names.matching([c], inputs)]
        found = likely or possible or steady or of_votes or rest
        single = [column for column in found if not choices.problem(table[column])]
        asked = _asked(table, annotator, possible)
        return _among(sheet, single or found, asked), _chosen_among(single, of_votes or rest, table)
    named = [column for column in differing if column in possible] or differing or usual[:1]
    label = _among(sheet, named, _asked(table, annotator, possible) if len(named) > 1 else [])
    if not (others := [column for column in likely if column != label and table[column].nunique() <= _MOST_OPTIONS]):
        return label, []
    fix = f"If {others[0]!r} holds the votes, pass {option('label', others[0])}. Else pass {option('label', label)}."
    fix += f" To read them together, pass {option('questions', [label, *others])}."
    if differing:
        top = table.iloc[:_SAMPLE_ROWS]
        better = max(others, key=lambda column: _agreement(top, item, column))
        if _agreement(top, item, label) < _CHANCE and _agreement(top, item, better) > _CHANCE + _MARGIN:
            message = (
                f"{label!r} is named like the votes, but an item's annotators agree on it only by chance, while "
                f"they do agree on {better!r}. Say which holds the votes: "
                f"{option('label', better)} or {option('label', label)}."
            )
            return label, [Doubt(message, grave=True)]
        return label, [Doubt(f"the votes are taken from {label!r}, but {quoted(others)} may hold answers too. {fix}")]
    same_classes = any(cells.classes_in(table[label]) & cells.classes_in(table[column]) for column in others)
    grave = (table[item].value_counts() > 1).sum() >= _ENOUGH_ITEMS and (same_classes or names.plain(label) != "label")
    return label, [
        Doubt(f"{label!r} is the same for all votes on an item, while {quoted(others)} differs. {fix}", grave)
    ]


def _agreement(table: pd.DataFrame, item: str, column: str) -> float:
    """Fleiss' kappa: 0 is chance and 1 is full agreement. With too few votes to tell, it is NaN."""
    table = table[table[column] != ""]
    same, sizes = table.groupby([item, column]).size(), table.groupby(item).size()
    pairs, chance = (sizes * (sizes - 1)).sum(), (table[column].value_counts(normalize=True) ** 2).sum()
    if pairs < _ENOUGH_PAIRS or chance == 1:
        return float("nan")
    return float(((same * (same - 1)).sum() / pairs - chance) / (1 - chance))


def _asked(table: pd.DataFrame, annotator: str, possible: list[str]) -> list[str]:
    """The columns that surely hold answers. One that describes the annotator has a single value for each."""
    answers = [column for column in possible if not names.is_metadata(column)]
    if len(table) >= _VOTES_EACH * table[annotator].nunique():
        answers = varying(table, annotator, answers)
    return [column for column in answers if not choices.unreadable(table[column])]


def _among(sheet: Sheet, found: list[str], asked: list[str]) -> str:
    """The one column that was ``found``. If there are more, all that were ``asked`` are questions."""
    if len(found) > 1 and len(asked) > 1:
        return one_question(sheet, asked)
    return one_question(sheet, found, sure=False)


def _chosen_among(chosen: list[str], columns: list[str], table: pd.DataFrame) -> list[Doubt]:
    """Say so when only its name or its several labels ruled out another column of answers."""
    others = [c for c in columns if c not in chosen and cells.may_be_classes(table[c]) and not names.is_metadata(c)]
    others = [column for column in others if cells.holds(table[column], list) and choices.problem(table[column])]
    if len(chosen) != 1 or not others:
        return []
    message = f"the votes are taken from {chosen[0]!r}. {quoted(others)} is multi-label, and is left out."
    return [Doubt(f"{message} To read all, pass {option('questions', [*chosen, *others])}.")]


LAYOUT = Layout(read, fits)
