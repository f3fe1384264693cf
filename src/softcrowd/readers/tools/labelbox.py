"""Labelbox's exports: the current one, with a line a data row, and the older one, with a record a label."""

from collections.abc import Iterator
from typing import Any

from softcrowd.readers import cells
from softcrowd.readers.formats.records import Malformed, Record
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import tidy_label
from softcrowd.readers.tools.export import Export, Tool, text_or_image

_PROJECT = "project"


def owns(record: Record) -> bool:
    return (isinstance(record.get("data_row"), dict) and "projects" in record) or {"DataRow ID", "Label"} <= set(record)


def rows_of(record: Record, _: str) -> Iterator[Record]:
    if "data_row" not in record:
        yield _older_row(record)
        return
    data_row = record["data_row"]
    item = {"data_row.id": data_row["id"], **text_or_image(data_row.get("row_data"))}
    item |= {key: data_row[key] for key in ("external_id", "global_key") if data_row.get(key)}
    projects = [project | {"name": project.get("name") or key} for key, project in record["projects"].items()]
    labels = [(project["name"], label) for project in projects for label in project.get("labels") or ()]
    for project, label in labels:
        details, performance = label.get("label_details"), label.get("performance_details") or {}
        if not details:
            raise Malformed("this Labelbox export does not say who made each label. Export it with label details.")
        own = {"created_by": details.get("created_by"), "seconds": performance.get("seconds_to_create")}
        own |= {"updated_at": details.get("updated_at"), "skipped": performance.get("skipped")}
        answers = _answers(label.get("annotations") or {})
        if not (answers or performance):  # only the performance details tell a skip from an empty answer
            own["skipped"] = True
        yield item | own | {_PROJECT: project} | answers
    if not labels:
        yield item | {"skipped": True}


def _older_row(record: Record) -> Record:
    row = {"data_row.id": record["DataRow ID"], **text_or_image(record.get("Labeled Data"))}
    row |= {"external_id": record.get("External ID"), "created_by": record.get("Created By")}
    row |= {"seconds": record.get("Seconds to Label"), "updated_at": record.get("Updated At")}
    label = record["Label"]
    if not isinstance(label, dict):  # "Skip", or nothing
        return row | {"skipped": True}
    is_bare = label.keys().isdisjoint({"classifications", "objects"})  # the oldest editor: a key a question
    answers = {ANSWER + name: value for name, value in label.items()} if is_bare else _answers(label)
    return row | {"skipped": record.get("Skipped"), **answers}


def _answers(annotations: Record) -> Record:
    """Free text is no question. Drawn objects are kept, so that the message can say why they are not read."""
    answers: dict[str, list[Any]] = {}
    questions = list(annotations.get("classifications") or ())
    for question in questions:
        keys = ("radio_answer", "checklist_answers", "answer", "answers")
        given = next((question[key] for key in keys if question.get(key)), None)
        if isinstance(given, dict | list):
            picks = given if isinstance(given, list) else [given]
            answers.setdefault(ANSWER + _name(question), []).extend(map(_name, picks))
            questions += [nested for pick in picks for nested in pick.get("classifications") or ()]
    if annotations.get("objects"):
        answers[ANSWER + "objects"] = [{"start": _name(drawn)} for drawn in annotations["objects"]]
    return answers


def _name(node: Record) -> str:
    return tidy_label(str(node.get("name") or node.get("title") or node["value"]))


def read(export: Export) -> Reading:
    table = export.table
    for name in export.prefixed() if _PROJECT in table else ():
        answers = table[table[name] != ""].groupby(_PROJECT)[name].agg(set)
        if len(answers) > 1 and not set.intersection(*answers):
            raise export.pick_one(_PROJECT, "its projects have questions of one name, but with other classes.")
    return export.read(
        "data_row.id",
        "created_by",
        own=["skipped", "updated_at", _PROJECT],
        seconds=export.column("seconds"),
        dropped={"skipped or not labelled": export.folded("skipped") == "true"},
        order=cells.as_times(export.folded("updatedat")),
    )


TOOL = Tool("Labelbox", read, owns=owns, rows_of=rows_of)
