"""Qualtrics' survey export: a row a respondent, under rows of column names, question texts and import ids."""

import re

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import cells, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.export import Export, Tool

_OWN = set(
    names.words(
        "startdate enddate status ipaddress progress durationinseconds finished recordeddate responseid responseset "
        "recipientlastname recipientfirstname recipientemail externalreference externaldatareference name "
        "emailaddress locationlatitude locationlongitude locationaccuracy distributionchannel userlanguage"
    )
)
_NO_ANSWER = re.compile(r"(First Click|Last Click|Page Submit|Click Count|_TEXT)$|_DO(_|$)|^Q_[A-Z][a-z]|^SC\d+$")
# A response's status, as text and as a number.
_NO_RESPONSE = r".*(?:preview|test|spam).*|1|2|8|9|12|17"


def recognises(sheet: Sheet, options: ReadOptions) -> bool:
    """A survey may also take one vote a response. That is a long table."""
    if options.item and options.label:
        return False
    return not (names.matching(sheet.table, ["item", "itemid"]) and names.matching(sheet.table, names.LABEL))


def read(export: Export) -> Reading:
    table, texts, import_ids = export.table, {}, {}
    who = export.column("responseid")
    # The texts are in the language of the account.
    if names.plain(table[who].iloc[0]) == "responseid" or "ImportId" in "".join(table[who].iloc[1:2]):
        texts, table = table.iloc[0].to_dict(), table.iloc[1:]
    if len(table) and "ImportId" in table[who].iloc[0]:
        fields = {column: cells.nested(cell) for column, cell in table.iloc[0].items()}
        import_ids = {column: str(cell.get("ImportId")) for column, cell in fields.items() if isinstance(cell, dict)}
        table = table.iloc[1:]
    columns = [column for column in table if names.plain(column) not in _OWN and not _NO_ANSWER.search(column)]
    # Questions have ids such as QID3. The other columns are data that the survey's author attached.
    asked = [column for column in columns if "QID" in import_ids.get(column, "")]
    export.table = table
    unwanted = export.folded("status").str.fullmatch(_NO_RESPONSE)
    if unwanted.all():
        raise InputError(
            f"{export.sheet.name} has no responses but previews, tests and spam. Export it again when it has."
        )
    export.table = table[~unwanted]
    reading = export.read_survey(who, asked or columns, texts)
    reading.left_out["previews, tests or spam"] = int(unwanted.sum())
    if not export.options.item and reading.votes["item"].nunique() == 1:
        reading.doubt(
            "it is read as one item. If each response is a vote on an item that a column names, pass "
            f"{option('item')}, {option('annotator')} and {option('label')}."
        )
    return reading


TOOL = Tool("Qualtrics", read, [{"responseid", "startdate"}, {"responseid", "recordeddate"}], recognises)
