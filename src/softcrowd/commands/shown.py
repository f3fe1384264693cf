"""The texts and images that an audit's page shows."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from softcrowd.callers import option
from softcrowd.commands.inputs import asks_for_content, carried_inputs
from softcrowd.curation.audit import Audit
from softcrowd.errors import InputError, quoted, warn
from softcrowd.readers.shown import ImageSource, carried_images, has_bytes, read_shown
from softcrowd.readers.votes import Votes


def asks_for_model(arguments: Namespace) -> bool:
    """Beside --show, --columns names that file's columns, and asks for no model."""
    if vars(arguments).get("show"):
        return bool(arguments.content or arguments.items or arguments.model)
    return asks_for_content(arguments)


class Showing:
    """Reads the file of --show at once, so that a fault in it costs no audit. ``outputs`` must not replace it."""

    def __init__(self, arguments: Namespace, outputs: Iterable[Path]) -> None:
        self._arguments = arguments
        path = vars(arguments).get("show")
        self._given = read_shown(path, {} if arguments.items else arguments.columns) if path else None
        for output in outputs:
            if path and output.exists() and output.samefile(path):
                raise InputError(f"{output} is an input, and would be overwritten. Choose another --out.")

    def inputs(self, audit: Audit, votes: Votes) -> pd.DataFrame:
        """The columns of text, row for row with the audit's items."""
        items = votes.items if votes.sentences is None else votes.sentences.rename(columns={"sentence": "item"})
        if self._given:
            texts = self._given.texts
            self._check_ids(audit.items["item"])
            items = items.merge(texts[["item", *texts.columns.difference(items.columns, sort=False)]], "outer", "item")
        return carried_inputs(audit.items, items)

    def images(self, questions: Iterable[Votes]) -> dict[str, list[ImageSource]]:
        """By item: those of --show, else of --items, else those that the votes name or hold."""
        arguments = self._arguments
        if self._given and self._given.images:
            return self._given.images
        if arguments.items and Path(arguments.items).is_file():
            wanted = {role: name for role, name in arguments.columns.items() if role in ("item", "image")}
            if images := read_shown(arguments.items, wanted).images:
                return images
        found: dict[str, list[ImageSource]] = {}
        for votes in questions:
            if not votes.scheme.of_tokens:
                found |= carried_images(votes.items, Path(votes.names[0]).parent, arguments.columns.get("image"))
        for path in filter(has_bytes, arguments.votes):
            with suppress(InputError):  # its items go by no one column, so --show has to give the images
                found |= read_shown(path, {"item": arguments.item[0]} if arguments.item else {}).images
        return found

    def _check_ids(self, ids: pd.Series) -> None:
        assert self._given is not None
        name, known = self._given.name, self._given.texts["item"]
        lacking = ids[~ids.isin(known)]
        if len(lacking) == len(ids):
            raise InputError(
                f"{name} has none of the votes' items. Its ids are like {quoted(known.iloc[:3])}, and theirs like "
                f"{quoted(ids.iloc[:3])}. Give both the same ids, or set {option('columns.item')}."
            )
        if len(lacking):
            warn(f"{name} lacks {len(lacking):,} of the items, so the page cannot show them: {quoted(lacking, 5)}.")
