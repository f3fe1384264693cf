"""Toloka's assignments."""

from softcrowd.readers import names
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import bare
from softcrowd.readers.tools.export import Export, Tool


def read(export: Export) -> Reading:
    inputs, answers = export.prefixed("INPUT:"), export.prefixed("OUTPUT:")
    label, item = export.question(answers), export.column("assignmenttaskid")
    if not item and inputs:
        item, export.table["INPUT"] = "INPUT", export.table[inputs].agg(" | ".join, axis=1)
    page = export.folded("assignmentassignmentid") + export.folded("assignmentworkerid")
    export.time_votes("assignmentstarted", "assignmentsubmitted", page)
    unwanted = export.folded("assignmentstatus").isin(["rejected", "skipped", "expired", "active"])
    return export.read(
        item,
        export.column("assignmentworkerid"),
        label,
        answers=answers,
        inputs=inputs,
        gold=export.column("golden" + names.plain(bare(label))),
        seconds="_seconds",
        dropped={"rejected, skipped or unfinished": unwanted},
    )


TOOL = Tool("Toloka", read, [{"assignmentworkerid"}], has_remarks=True)
