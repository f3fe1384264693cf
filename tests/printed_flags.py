"""The flags that a reading or a refusal prints, as the keywords of `read_votes`."""

import shlex
from dataclasses import fields

import internals

from softcrowd.cli import parser


def keywords(flags):
    arguments = vars(parser().parse_args(["read", "votes", *shlex.split(flags)]))
    return {field.name: arguments[field.name] for field in fields(internals.ReadOptions)}
