"""The JSON of the shared tasks on Learning With Disagreements (LeWiDi), 2023 and 2025."""

from collections.abc import Iterator
from typing import Any

from softcrowd.readers import names
from softcrowd.readers.formats.records import KEY, Malformed, Record
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.reading import Reading
from softcrowd.readers.tools.export import Export, Tool

_MAIN = ANSWER + "annotations"
_GROUP = "annotators group"


def owns(record: Record) -> bool:
    return {"annotators", "annotations"} <= record.keys() and not record.keys().isdisjoint(
        {"annotation task", "number of annotations"}
    )


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [part.strip() for part in str(value).split(",")]


def rows_of(record: Record, _: str) -> Iterator[Record]:
    """Hard and soft labels are results of the votes, so they are not read."""
    given, people = record["annotations"], _listed(record["annotators"])
    if isinstance(given, dict):
        votes = [(who, _listed(label)) for who, label in given.items() if label is not None]
    elif len(labels := _listed(given)) in (0, len(people)):
        votes = list(zip(people, labels, strict=False))
    else:
        raise Malformed(f"it has {len(people)} annotators, but {len(labels)} annotations. Give each one label.")
    more = record["other_info"] if isinstance(record.get("other_info"), dict) else {}
    others = {ANSWER + name: value for name, value in (more.get("other annotations") or {}).items()}
    parallel = {name: _listed(value) for name, value in (others | {_GROUP: more.get(_GROUP)}).items()}
    row = {"item": record.get("item", record.get(KEY, record.get("id"))), **_texts(record.get("text"))}
    row |= {key: record[key] for key in ("split", "lang") if key in record}
    row |= {key: value for key, value in more.items() if key == "domain"}
    for place, (who, label) in enumerate(votes):
        extra = {name: values[place] for name, values in parallel.items() if len(values) == len(votes)}
        yield row | {"annotators": who, _MAIN: label} | extra
    if not votes:
        yield row | {_MAIN: None}


def _texts(text: Any) -> Record:
    """Two texts, such as a post and its reply, are a pair."""
    if not isinstance(text, dict):
        return {"text": text}
    return dict(zip(("text", "text_pair"), text.values(), strict=False)) if len(text) <= 2 else {"text": text}


def read(export: Export) -> Reading:
    is_main = names.plain(export.options.label or "annotations") == "annotations"
    traits = [_GROUP] * (_GROUP in export.table)
    return export.read("item", "annotators", _MAIN if is_main else None, own=traits, traits=traits)


TOOL = Tool("LeWiDi", read, owns=owns, rows_of=rows_of)
