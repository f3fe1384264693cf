"""The tools. A module has a ``TOOL``, and the first that knows an export reads it."""

from softcrowd.readers.formats.records import Records
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools import (
    appen,
    argilla,
    doccano,
    google_forms,
    label_studio,
    labelbox,
    lewidi,
    mturk,
    potato,
    prodigy,
    qualtrics,
    sagemaker,
    toloka,
    zooniverse,
)
from softcrowd.readers.tools.export import Tool

TOOLS = [
    mturk.TOOL,
    toloka.TOOL,
    prodigy.TOOL,
    label_studio.TOOL,
    appen.TOOL,
    argilla.TOOL,
    labelbox.TOOL,
    sagemaker.TOOL,
    zooniverse.TOOL,
    lewidi.TOOL,
    potato.TOOL,
    qualtrics.TOOL,
    google_forms.TOOL,
    doccano.TOOL,
]
HEADERS = [signature for tool in TOOLS for signature in tool.signatures]
_RECORDS_TRIED = 2_000  # the first may have no answers yet


def owner(records: Records) -> Tool | None:
    """The tool that wrote these nested records."""
    some = records.values[:_RECORDS_TRIED]
    return next((tool for tool in TOOLS if tool.owns and any(map(tool.owns, some))), None)


def author(sheet: Sheet, options: ReadOptions) -> Tool | None:
    """The tool that wrote this flat table."""
    return next((tool for tool in TOOLS if tool.wrote(sheet, options)), None)
