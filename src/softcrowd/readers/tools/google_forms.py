"""The responses to a Google Form: a row a respondent, and a column a question, after the time of the response."""

import re
from dataclasses import replace

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import cells, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.export import Export, Tool
from softcrowd.schemes.multilabel import MULTILABEL

# The first column's title, which is in the language of the form's owner.
_TIMESTAMP = (
    "Timestamp",
    "Zeitstempel",
    "Horodateur",
    "Marca temporal",
    "Carimbo de data/hora",
    "Informazioni cronologiche",
    "Tijdstempel",
    "Отметка времени",
    "タイムスタンプ",
    "타임스탬프",
    "时间戳记",
)
_PERSON = ("emailaddress", "username", "email", *names.ANNOTATOR, "name", "yourname", "whatisyourname")
_QUIZ = re.compile(r"\[(Score|Feedback)\]( \(\d+\))?$|^Total score$")


def recognises(sheet: Sheet, options: ReadOptions) -> bool:
    """Any table may start with a time. A form's has no column of items, and none that is named as an annotator's."""
    table = sheet.table
    rest = list(table.columns[1:])
    is_titled = table.columns[0] in _TIMESTAMP or sum(map(names.says_question, rest)) > 1
    if not is_titled or (options.item and options.label) or not cells.are_times(table.iloc[:, 0]):
        return False
    named = names.matching(rest, names.ITEM + names.TEXT + names.IMAGE)
    if any(names.stem(column) == names.plain(column) not in ("comment", "question") for column in named):
        return False
    answers = Profile(sheet, has_ticks=True).sharing(rest)
    return len(answers) > 1 and not names.look_like_annotators(answers)


def read(export: Export) -> Reading:
    table, options = export.table, export.options
    who = next((column for column in names.matching(table, _PERSON) if (table[column] != "").all()), None)
    columns = [column for column in table.columns[1:] if not _QUIZ.search(column)]
    if not options.scheme and 2 * sum(table[name].str.contains(r"[^;];[^; ]").any() for name in columns) > len(columns):
        export.options = replace(options, scheme=MULTILABEL.name)  # the CSV puts a bare semicolon between ticks
    reading = export.read_survey(who, columns, {column: column for column in columns})
    items = reading.inputs.index
    if not options.item and not any(
        "?" in item or len(names.words(item)) > 2 or names.says_item(item) for item in items
    ):
        reading.doubt(
            f"it starts with a time, as a Google Form's responses do, so {quoted(items, 3)} are read as items. "
            f"If they are annotators, pass {option('layout', 'wide')}."
        )
    return reading


TOOL = Tool("Google Forms", read, recognises=recognises)
