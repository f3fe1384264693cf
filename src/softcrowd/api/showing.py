"""The texts and images that go beside labels, and onto an audit's page."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from softcrowd.api.request import Request
from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.files import is_path
from softcrowd.items import IMAGE, ImageSource, Shown
from softcrowd.notes import Note
from softcrowd.question import Question
from softcrowd.readers.columns import guessed
from softcrowd.readers.options import from_keywords
from softcrowd.readers.reading import item_as_input
from softcrowd.readers.shown import carried_images, has_bytes, read_shown


def carried_texts(question: Question) -> pd.DataFrame:
    """Item and the export's input columns, less any that only repeats the id. For spans, each sentence's text."""
    items = question.items if question.sentences is None else question.sentences.rename(columns={"sentence": "item"})
    return items.drop(columns=[name for name in items if item_as_input(name) and (items[name] == items["item"]).all()])


def shown_of(request: Request, question: Question, ids: pd.Series, given: Shown | None) -> Shown:
    """For an audit of the items ``ids``. What was ``given`` to show adds to the export's own."""
    texts = carried_texts(question)
    if given:
        _check_ids(given, ids)
        texts = texts.merge(
            given.texts[["item", *given.texts.columns.difference(texts.columns, sort=False)]], "outer", "item"
        )
    sources = request.votes if isinstance(request.votes, list | tuple) else [request.votes]
    files = [str(one) for one in sources if is_path(one)]
    roles = guessed(list(texts))
    pair = (roles["text"], roles["text_pair"]) if {"text", "text_pair"} <= roles.keys() else ()
    images = given.images if given and given.images else _images(request, question, files)
    return Shown(", ".join(Path(name).name for name in files or question.names), texts, images, pair)


def _images(request: Request, question: Question, files: list[str]) -> Mapping[str, Sequence[ImageSource]]:
    """Those that a model read, else those that the votes name or hold."""
    if question.inputs and question.inputs.kind is IMAGE:
        return {item: [image] for item, image in question.inputs.table[["item", "image"]].to_numpy()}
    if question.scheme.of_tokens:
        return {}
    folder, column = Path(question.names[0]).parent, (request.columns or {}).get("image")
    found = dict[str, Sequence[ImageSource]](carried_images(question.items, folder, column))
    item = from_keywords(request.reading).item
    for path in filter(has_bytes, files):
        with suppress(InputError):  # its items go by no one column, so the images have to be given
            found.update(read_shown(path, {"item": item} if isinstance(item, str) else {}).images)
    return found


def _check_ids(given: Shown, ids: pd.Series) -> None:
    known = given.texts["item"]
    lacking = ids[~ids.isin(known)]
    if len(lacking) == len(ids):
        raise InputError(
            f"{given.name} has none of the votes' items. Its ids are like {quoted(known.iloc[:3])}, and theirs like "
            f"{quoted(ids.iloc[:3])}. Give both the same ids, or set {option('columns.item')}."
        )
    if len(lacking):
        warn(Note("unshown_items", file=given.name, items=len(lacking), ids=lacking))
