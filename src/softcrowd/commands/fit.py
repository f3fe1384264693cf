"""`softcrowd fit`: from an export to a calibrated model."""

import shlex
from argparse import Namespace

from softcrowd.api.models import fit
from softcrowd.commands.inputs import keywords
from softcrowd.training.model import check_free


def run(arguments: Namespace) -> None:
    check_free(arguments.out)
    model = fit(arguments.votes or None, **keywords(arguments, "labels", "method", "trainer", "settings"))
    model.save(arguments.out)
    print(f"{model}\n\nSaved. Use it with: softcrowd predict {shlex.quote(str(arguments.out))} FILE")
