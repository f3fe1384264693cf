"""Potato's output folder, with a user_state.json for each annotator."""

from collections.abc import Iterator

from softcrowd.readers.formats.records import Record
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.tools.export import Tool

_LABELS = "instance_id_to_label_to_value"
_TYPED = ("text", "text_box", "slider", "number")  # such a field's name is no class, and its value is the answer


def rows_of(record: Record, _: str) -> Iterator[Record]:
    """An answer's schema is its question, and its name the class."""
    for item, answers in record[_LABELS].items():
        row: Record = {"instance_id": item, "user_id": record["user_id"]}
        if isinstance(answers, dict):  # as its manual shows them
            triples = [(schema, *pick) for schema, own in answers.items() for pick in own.get("labels", own).items()]
        else:
            triples = [(label["schema"], label["name"], value) for label, value in answers]
        for schema, name, value in triples:
            if value not in (None, False, ""):
                row.setdefault(ANSWER + schema, []).append(value if name in _TYPED else name)
        yield row


TOOL = Tool(
    "Potato",
    lambda export: export.read("instance_id", "user_id"),
    owns=lambda record: _LABELS in record,
    rows_of=rows_of,
    in_pieces=True,
)
