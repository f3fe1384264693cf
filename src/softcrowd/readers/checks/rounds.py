"""Signs that several files, each plausible alone, do not belong together as they were read."""

from collections.abc import Sequence

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.readers import cells, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading


def check_one_name(votes: pd.DataFrame, files: Sequence[str], options: ReadOptions, *, bundled: bool) -> None:
    """People who each install a tool are all its first user. ``bundled`` files came in one folder or archive."""
    if options.annotator_from_file or votes["file"].nunique() < 2 or votes["annotator"].nunique() > 1:
        return
    overwritten = votes.drop_duplicates(["item", "file"]).duplicated("item").sum()
    if overwritten:
        message = (
            f"{quoted(files, 3)} all name the one annotator {votes['annotator'].iloc[0]!r}, so {overwritten:,} votes "
            f"count as repeats. If each file is another person's, pass {option('annotator_from_file', True)}."
        )
        if bundled and not options.keep_repeats:
            raise InputError(f"{message} If they are one person's rounds, give the files one by one.")
        warn(message)


def check_same_question(readings: Sequence[Reading], options: ReadOptions) -> None:
    """One annotator's file cannot show which column holds the answers. Those are what differs between the files."""
    if options.label or not options.annotator_from_file or len(readings) < 2 or any(one.tool for one in readings):
        return
    labels = pd.concat([one.votes.drop_duplicates("item", keep="last").set_index("item")["label"] for one in readings])
    inputs = pd.concat([one.inputs for one in readings]).replace("", None)
    differing = [
        column
        for column in inputs
        if not names.is_metadata(column)
        and cells.may_be_classes(inputs[column].fillna(""))
        and (inputs[column].groupby(level=0).nunique() > 1).any()
    ]
    if differing:
        used = readings[0].roles.get("label")
        message = (
            f"{readings[0].sheet.name}: the votes are taken from {used!r}, but {quoted(differing)} differs between the "
            f"annotators. If that holds the votes, pass {option('label', differing[0])}. "
            f"Else pass {option('label', used)}."
        )
        if (labels.groupby(level=0).nunique() == 1).all():
            raise InputError(message)
        warn(message)
