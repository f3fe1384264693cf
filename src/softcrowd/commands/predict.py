"""`softcrowd predict`: a saved model's labels and probabilities for new items."""

import sys
from argparse import Namespace
from collections.abc import Iterator

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.progress import shown
from softcrowd.reporting.export import ending, export_parts, write_text_parts
from softcrowd.schemes.registry import SCHEMES
from softcrowd.training.fitting import compute_of, load_model


def run(arguments: Namespace) -> None:
    out, items = arguments.out, arguments.items
    if out:
        ending(out)
        if out.exists() and items.exists() and out.samefile(items):
            raise InputError(f"{out} is the input, and would be overwritten. Choose another --out.")
    model = load_model(arguments.model, compute_of(arguments.device, arguments.precision, arguments.piece_size))
    about, written = model.description, 0

    def tables() -> Iterator[pd.DataFrame]:
        nonlocal written
        with shown() as progress:
            for ids, probs in model.stream(items, arguments.columns, progress):
                yield SCHEMES[about.scheme].decode(ids.to_frame("item"), about.classes, probs)
                written += len(ids)

    if out:
        export_parts(tables(), out, {"settings": {"model": str(arguments.model)}, "classes": about.classes})
        print(f"Wrote {written:,} predictions to {out}.", file=sys.stderr)
    else:
        write_text_parts(tables(), sys.stdout.buffer)
