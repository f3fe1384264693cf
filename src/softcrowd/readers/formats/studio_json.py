"""Label Studio's full JSON export, flattened to the rows of its CSV export."""

from collections.abc import Iterator
from typing import Any

ANSWER = "Answer."


def is_task(record: dict[str, Any]) -> bool:
    annotations = record.get("annotations")
    return (
        isinstance(record.get("data"), dict)
        and isinstance(annotations, list)
        and all(isinstance(one, dict) and isinstance(one.get("result"), list) for one in annotations)
    )


def rows_of(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A row an annotation. Each question's column holds the list of all that was chosen or marked."""
    for annotation in task["annotations"]:
        who = annotation.get("completed_by")
        row = {f"data.{key}" if key in ("id", "annotator") else key: value for key, value in task["data"].items()}
        row |= {key: annotation.get(key) for key in ("lead_time", "was_cancelled", "ground_truth")}
        row |= {"id": task.get("id"), "annotation_id": annotation.get("id")}
        row["annotator"] = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
        for result in annotation["result"]:
            value = result.get("value") if isinstance(result, dict) else None
            if isinstance(value, dict) and result.get("type") != "textarea":
                row.setdefault(f"{ANSWER}{result.get('from_name')}", []).extend(chosen(value))
        yield row


def chosen(value: dict[str, Any]) -> list[Any]:
    """The classes that a result picks. A span or a region stays a dict."""
    if {"start", "x", "points"} & value.keys():
        return [value]
    if isinstance(paths := value.get("taxonomy"), list):
        return [" > ".join(map(str, path)) if isinstance(path, list) else path for path in paths]
    if isinstance(value.get("choices"), list):
        return value["choices"]
    return [value.get("rating", value)]
