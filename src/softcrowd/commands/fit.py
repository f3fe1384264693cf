"""`softcrowd fit`: from an export to a calibrated model."""

import shlex
from argparse import Namespace

from softcrowd.commands.inputs import read_export, read_options, say
from softcrowd.progress import shown
from softcrowd.training.fitting import Recipe, compute_of, fit_model
from softcrowd.training.labelled import labelled_task
from softcrowd.training.model import check_free


def run(arguments: Namespace) -> None:
    compute = compute_of(arguments.device, arguments.precision, arguments.piece_size)
    recipe = Recipe.of(arguments.trainer, arguments.model, arguments.settings, compute)
    check_free(arguments.out)
    data = labelled_task(
        read_export(arguments),
        arguments.items,
        arguments.gold,
        arguments.probs,
        arguments.columns,
        method=arguments.method,
        seed=arguments.seed,
        options=read_options(arguments),
        encoding=recipe.encoding,
    )
    say(data.summary)
    with shown() as progress:
        model = fit_model(data, recipe, arguments.seed, progress)
    model.save(arguments.out)
    print(f"{model}\n\nSaved. Use it with: softcrowd predict {shlex.quote(str(arguments.out))} FILE")
