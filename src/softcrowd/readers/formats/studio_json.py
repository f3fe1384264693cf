"""Label Studio's full JSON export, flattened to the rows of its CSV export."""

from collections.abc import Iterator
from typing import Any

ANSWER = "Answer."
OWN_COLUMNS = (
    "id",
    "annotator",
    "annotation_id",
    "lead_time",
    "was_cancelled",
    "was_rejected",
    "ground_truth",
    "updated_at",
)


def is_task(record: dict[str, Any]) -> bool:
    task = _as_task(record)
    annotations = _annotations(task)
    return (
        isinstance(task.get("data"), dict)
        and isinstance(annotations, list)
        and all(isinstance(one, dict) and isinstance(one.get("result"), list) for one in annotations)
    )


def _as_task(record: dict[str, Any]) -> dict[str, Any]:
    """In cloud storage each annotation is a file, with its task inside it."""
    if "result" in record and isinstance(record.get("task"), dict):
        return record["task"] | {"annotations": [record]}
    return record


def _annotations(task: dict[str, Any]) -> Any:
    return task.get("annotations", task.get("completions"))  # the key before version 1.0


def rows_of(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A row an annotation. Each question's column holds the list of all that was chosen or marked."""
    task = _as_task(record)
    for annotation in _annotations(task):
        who = annotation.get("completed_by")
        row = {f"data.{key}" if key in OWN_COLUMNS else key: value for key, value in task["data"].items()}
        row |= {key: annotation.get(key) for key in ("lead_time", "was_cancelled", "ground_truth")}
        row["was_cancelled"] = row["was_cancelled"] or annotation.get("skipped")
        row |= {"id": task.get("id"), "annotation_id": annotation.get("id")}
        row["updated_at"] = annotation.get("updated_at") or annotation.get("created_at")
        row["annotator"] = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
        row["was_rejected"] = (annotation.get("reviews") or [{}])[-1].get("accepted") is False
        rows: dict[Any, dict[str, Any]] = {}
        for result in annotation["result"]:
            value = result.get("value") if isinstance(result, dict) else None
            if isinstance(value, dict) and result.get("type") != "textarea":
                picks = [value] if value.keys() in ({"rating"}, {"number"}) else chosen(value)  # those name a scheme
                rows.setdefault(result.get("item_index"), {}).setdefault(
                    f"{ANSWER}{result.get('from_name')}", []
                ).extend(picks)
        for page, answers in (rows or {None: {}}).items():
            yield (row if page is None else _of_page(row, int(page))) | answers


def _of_page(row: dict[str, Any], page: int) -> dict[str, Any]:
    """With perItem, each member of a task's list is an item of its own."""
    members = {key: value[page] for key, value in row.items() if isinstance(value, list) and page < len(value)}
    return row | members | {"id": f"{row['id']}-{page}"}


def chosen(value: dict[str, Any]) -> list[Any]:
    """The classes that a result picks. A span or a region stays a dict."""
    if {"start", "x", "points"} & value.keys():
        return [value]
    if isinstance(paths := value.get("taxonomy", value.get("choices")), list):  # nested choices are paths too
        return [" > ".join(map(str, path)) if isinstance(path, list) else path for path in paths]
    return [next((value[key] for key in ("rating", "number", "selected") if key in value), value)]
