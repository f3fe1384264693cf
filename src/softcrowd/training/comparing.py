"""The crowd that `compare` scores, from votes in any form. Unlike other commands, it never puts gold in their place."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError, SoftcrowdWarning
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import GoldSource, VotesSource, as_votes, gather
from softcrowd.readers.formats.sources import Source
from softcrowd.training.content import ContentOptions, gather_with_content


def crowd_to_compare(
    source: VotesSource,
    gold: GoldSource | None,
    probs: Source | None,
    options: Mapping[str, Any],
    content: ContentOptions | None,
    say: Callable[[str], None] | None = None,
) -> Crowd:
    votes, options = as_votes(source, options), {"classes": options.get("classes")}
    if not votes.scheme.picks_one:
        raise InputError(
            f"{votes.names[0]} has votes of the scheme {votes.scheme.name!r}, and compare takes one class a vote. "
            f"Score a method's labels with softcrowd.evaluate. If they are classes, pass {option('scheme', 'single')}."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).* gold replaces the votes", SoftcrowdWarning)
        if content is None:
            return gather(votes, gold, probs, options)[0]
        return gather_with_content(votes, gold, probs, options, content, "joint", 0, head=False, say=say).crowd
