"""The tools, recognised by their columns. A module has ``SIGNATURES``, sets of plain column names, and ``read``."""

from softcrowd.readers import names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools import label_studio, mturk, prodigy, toloka

TOOLS = (mturk, toloka, prodigy, label_studio)


def read_export(sheet: Sheet, options: ReadOptions) -> Reading | None:
    """The reading of a tool's export, or None for any other table."""
    present = {names.plain(column) for column in sheet.table}
    for tool in TOOLS:
        if any(signature <= present for signature in tool.SIGNATURES):
            return tool.read(sheet, options)
    return None
