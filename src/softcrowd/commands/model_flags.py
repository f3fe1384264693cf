"""The flags of the commands that run a model."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from softcrowd.commands.crowd_flags import add_candidates_flag, add_roster_flag, add_target_flag
from softcrowd.commands.vote_flags import Once, add_vote_flags, name_list


class _Pairs(Action):
    """KEY=VALUE, once or several times, into a dict."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, text: Any, flag: str | None = None) -> None:
        pairs, (key, equals, value) = dict(getattr(namespace, self.dest)), text.partition("=")
        if not (key and equals and value):
            parser.error(f"{flag} takes {self.metavar}, not {text!r}")
        if key in pairs:
            parser.error(f"{flag} sets {key} twice")
        listed = name_list(value)
        setattr(namespace, self.dest, pairs | {key: list(listed) if key == "features" and len(listed) > 1 else value})


def _add_shared(parser: ArgumentParser, precision: str) -> None:
    parser.add_argument(
        "--columns",
        action=_Pairs,
        default={},
        metavar="ROLE=COLUMN",
        help="a column of the items, such as text=body or features=a,b; give it once a role: item, text, text_pair, "
        "tokens, word, sentence, image, features, gold",
    )
    add = parser.add_argument_group("hardware").add_argument
    add("--device", default="auto", help="auto (the default), cpu, mps, cuda or cuda:1")
    add("--precision", default=precision, help=f"auto, float32, bfloat16 or float16; by default {precision}")
    add("--piece-size", type=int, metavar="N", help="the most examples in one pass; lower it to save memory")


def _add_items(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action=Once)
    add("--items", metavar="FILE", help="the texts, images or features by item id, unless the votes carry them")
    add(
        "--model",
        metavar="NAME",
        help="a Hugging Face name, name@revision, a folder, or ngrams; by default, it is chosen",
    )


def add_content_flags(parser: ArgumentParser, use: str) -> None:
    """For a command that can read the items' content. ``use`` is the help of a flag that asks it to."""
    parser.add_argument("--content", action="store_true", help=f"{use}; --items, --model and --columns imply it")
    _add_items(parser)
    _add_shared(parser, "auto")


def add_table_flags(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action=Once, type=Path, metavar="FILE")
    add("--out", help=".parquet, .csv or .jsonl, or .conll for spans; else CSV on standard output")
    add("--spans", help="for spans, also write a row a span, with character offsets and a confidence")


def add_model_commands(command: Callable[[str, str, str], ArgumentParser]) -> None:
    _add_fit_flags(command("fit", "fit.run", "train a calibrated model on the votes"))
    _add_predict_flags(command("predict", "predict.run", "label new items with a saved model"))
    export = command("export", "export.run", "write a saved model as ONNX, to serve it without torch")
    export.add_argument("model", type=Path, metavar="DIR", help="a model's folder")
    export.add_argument("--out", action=Once, type=Path, metavar="FOLDER", required=True, help="gets model.onnx")


def _add_fit_flags(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action=Once)
    add("--out", type=Path, metavar="DIR", required=True, help="the model's folder")
    add("--labels", metavar="FILE", help="in place of votes: a row an item, with a label or p_<class> columns")
    _add_items(parser)
    add("--method", help="the labelling method; by default calibrated, or the scheme's own")
    add("--trainer", default="frozen", help="frozen (the default) fits a linear head; finetune trains the whole model")
    add(
        "--settings",
        action=_Pairs,
        default={},
        metavar="KEY=VALUE",
        help="max_length, or for finetune such as epochs=3",
    )
    add_target_flag(parser)
    add_roster_flag(parser)
    add_candidates_flag(parser, "the people's votes then show how far to trust them")
    _add_shared(parser, "auto")
    add_vote_flags(parser)
    (votes,) = (action for action in parser._actions if action.dest == "votes")
    votes.nargs, votes.required = "*", False


def _add_predict_flags(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="DIR", help="a model's folder")
    parser.add_argument(
        "items", type=Path, metavar="FILE", help="the items, with the columns that the model learnt from"
    )
    parser.add_argument(
        "--precision-at",
        action=Once,
        type=float,
        metavar="P",
        help="adds the column decided: true for the items whose labels are right at least this often, such as 0.95",
    )
    add_table_flags(parser)
    _add_shared(parser, "float32")
