"""`softcrowd predict`: a saved model's labels and probabilities for new items."""

import sys
from argparse import Namespace
from collections.abc import Iterator

import pandas as pd

from softcrowd.api.models import load
from softcrowd.callers import say
from softcrowd.commands.inputs import check_table_files
from softcrowd.errors import InputError
from softcrowd.notes import Note
from softcrowd.progress import shown
from softcrowd.reporting.export import CONLL, ending, export, export_parts, write_text_parts
from softcrowd.schemes.spans import span_table


def run(arguments: Namespace) -> None:
    out, items = arguments.out, arguments.items
    check_table_files(arguments)
    for flag, path in (("--out", out), ("--spans", arguments.spans)):
        if path and path.exists() and items.exists() and path.samefile(items):
            raise InputError(f"{path} is the input, and would be overwritten. Choose another {flag}.")
    model = load(
        arguments.model, device=arguments.device, precision=arguments.precision, piece_size=arguments.piece_size
    )
    if arguments.spans or (out and ending(out, conll=True) == CONLL):
        model.check_finds_spans()
    threshold = None if arguments.precision_at is None else model.threshold(arguments.precision_at)
    classes, written, left, spans = model.description.classes, 0, 0, []

    def tables() -> Iterator[pd.DataFrame]:
        nonlocal written, left
        with shown() as progress:
            for rows, probs in model.stream(items, arguments.columns, progress):
                table = model.scheme.decode(rows, classes, probs)
                if threshold is not None:
                    table["decided"] = model.decided(rows, table, threshold)
                    left += (~table["decided"]).sum()
                if arguments.spans:
                    spans.append(span_table(table, rows))
                yield table
                written += len(rows)

    about = {"settings": {"model": arguments.model.resolve().name}, "classes": classes, "scheme": model.scheme.name}
    if out:
        export_parts(tables(), out, about)
        say(f"Wrote {written:,} predictions to {out}.")
    else:
        write_text_parts(tables(), sys.stdout.buffer)
    if threshold is not None:
        say(Note("left_for_people", left=left, of=written, share=left / written))
    if arguments.spans:
        export(pd.concat(spans, ignore_index=True), arguments.spans, about)
        say(f"Wrote {sum(map(len, spans)):,} spans to {arguments.spans}.")
