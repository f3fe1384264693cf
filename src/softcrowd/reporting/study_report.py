"""results/report.html: the verdict on each task, then its tables and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.evaluation.metrics import STUDY_METRICS
from softcrowd.files import PathLike
from softcrowd.reporting.captions import FIGURES, method_name
from softcrowd.reporting.glossary import METRICS
from softcrowd.reporting.pages import data_uri, write_page
from softcrowd.reporting.tables import further_table, lay_out
from softcrowd.reporting.typeset import Cell, Printed
from softcrowd.reporting.verdict_text import data_words, heatmap_words, verdict_words
from softcrowd.training.tally import Tally


@dataclass(frozen=True)
class Reported:
    """One task. ``commands`` ships a model, and ``labels`` is a file, by method."""

    name: str
    subject: str
    tally: Tally
    labels: Mapping[str, str]
    commands: Mapping[str, str]


def write_report(
    path: PathLike,
    tasks: Sequence[Reported],
    tables: Mapping[str, pd.DataFrame],
    figures: Sequence[str],
    methods: Mapping[str, str],
) -> None:
    """``tables`` holds the study's tables by name, ``figures`` its PNG files, and ``methods`` a line on each."""
    sections = [_section(task, tables, figures) for task in tasks]
    terms = {"Methods": {method_name(method): line for method, line in methods.items()}, "Metrics": METRICS}
    write_page(path, "study.html", title="Which labels to train on", tasks=sections, terms=terms)


def _section(task: Reported, tables: Mapping[str, pd.DataFrame], figures: Sequence[str]) -> dict[str, Any]:
    own = {name: table[table["task"] == task.name] for name, table in tables.items()}
    printed = {
        name: next(lay_out(name, own[name], {task.name: ""})) for name in ("performance", "calibration", "verdict")
    }
    printed["performance"] = _with_shares(printed["performance"], own["class_shares"].iloc[0])
    words = verdict_words(own["verdict"], own["class_shares"])
    pictures = {
        file.stem: {"image": data_uri(file.read_bytes()), "caption": FIGURES[file.stem].caption}
        for file in map(Path, figures)
        if file.parent.name == task.name
    }
    return {
        "name": task.name,
        "subject": task.subject,
        "words": words,
        "labels": task.labels[words.choice],
        "command": task.commands[words.choice],
        "data": data_words(task.tally),
        "tables": printed,
        "further": further_table(own["performance"], ""),
        "gains": pictures.pop("gains"),
        "figures": pictures,
        "disagreement": heatmap_words(own["verdict"], own["significance"]),
    }


def _with_shares(performance: Printed, shares: pd.Series) -> Printed:
    cells = [Cell(f"{metric.scale * shares[f'shares_{metric.name}']:.{metric.digits}f}") for metric in STUDY_METRICS]
    return replace(performance, rows=[*performance.rows, [Cell("Class shares"), *cells]])
