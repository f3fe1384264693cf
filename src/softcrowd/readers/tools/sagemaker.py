"""The files in which SageMaker Ground Truth keeps each worker's answer: consolidation requests and worker responses."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from softcrowd.readers import cells
from softcrowd.readers.formats.records import Malformed, Record
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.reading import Reading
from softcrowd.readers.tools.buttons import join_buttons
from softcrowd.readers.tools.export import Export, Tool, beside, text_or_image

_ALL_WORKERS = "annotationsFromAllWorkers"
_WHERE = "Give the job's folder annotations/consolidated-annotation/consolidation-request, which has the single votes."


def owns(record: Record) -> bool:
    if "datasetObjectId" in record or "humanAnswers" in record or "answerContent" in record:
        return True
    answers = record.get("answers")
    if isinstance(answers, list) and answers and isinstance(answers[0], dict) and "answerContent" in answers[0]:
        return True
    return any(
        key.endswith("-metadata") and isinstance(value, dict) and "job-name" in value for key, value in record.items()
    )


def rows_of(record: Record, file: str) -> Iterator[Record]:
    item, inputs, answers = _parts(record, file)
    for answer in answers:
        content = answer["answerContent"] if "answerContent" in answer else answer["annotationData"].get("content")
        if content is None:
            raise Malformed(
                "the answer is only a link to another file. Give the job's folder annotations/worker-response."
            )
        if not isinstance(content := cells.nested(content) if isinstance(content, str) else content, dict):
            raise Malformed("a worker's answer is not valid JSON. Download the file again.")
        own = {"datasetObjectId": item, "workerId": answer.get("workerId"), "seconds": answer.get("timeSpentInSeconds")}
        yield beside(inputs, own | {ANSWER + name: _chosen(value) for name, value in content.items()})


def _parts(record: Record, file: str) -> tuple[Any, Record, list[Record]]:
    """The item's id, its inputs, and the workers' answers."""
    if "datasetObjectId" in record:
        if "annotations" not in record:
            raise Malformed(f"this Ground Truth file has only consolidated labels. {_WHERE}")
        shown = record.get("dataObject") or {}
        return (
            record["datasetObjectId"],
            text_or_image(shown.get("content") or shown.get("s3Uri")),
            record["annotations"],
        )
    if "humanAnswers" in record:
        return record.get("humanLoopName"), record.get("inputContent") or {}, record["humanAnswers"]
    if "answers" in record or "answerContent" in record:  # such a file is in a folder named for its item's number
        return PurePosixPath(file).parent.name or "0", {}, record.get("answers") or [record]
    source = record.get("source") or record.get("source-ref")
    kept = [value[_ALL_WORKERS] for value in record.values() if isinstance(value, dict) and _ALL_WORKERS in value]
    if not kept and any(key.endswith("-metadata") for key in record):
        raise Malformed(f"a Ground Truth manifest has only consolidated labels. {_WHERE}")
    return source, text_or_image(source), [answer for answers in kept for answer in answers]


def _chosen(value: Any) -> Any:
    """A classifier gives labels, a tagger entities, and buttons true or false each. Any other object is a drawing."""
    if not isinstance(value, dict) or all(isinstance(inner, bool) for inner in value.values()):
        return value
    return value.get("entities", value.get("label", value.get("labels", [value])))


def read(export: Export) -> Reading:
    join_buttons(export)
    return export.read("datasetObjectId", "workerId", seconds="seconds")


TOOL = Tool("SageMaker Ground Truth", read, owns=owns, rows_of=rows_of, in_pieces=True)
