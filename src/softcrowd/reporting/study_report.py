"""results/report.html: the verdict on each task, then its tables and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.evaluation.advice import in_order
from softcrowd.evaluation.metrics import STUDY_METRICS
from softcrowd.files import PathLike
from softcrowd.reporting.captions import FIGURES, method_name
from softcrowd.reporting.glossary import METRICS
from softcrowd.reporting.pages import data_uri, write_page
from softcrowd.reporting.tables import further_table, lay_out
from softcrowd.reporting.typeset import Cell, Printed
from softcrowd.reporting.verdict_text import data_words, heatmap_words, subset_words, verdict_words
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
        "tables": task_tables(own),
        "further": further_table(_ordered(own["performance"], own["verdict"]), ""),
        "gains": pictures.pop("gains"),
        "figures": pictures,
        "disagreement": heatmap_words(own["verdict"], own["significance"]),
        "fewer_seeds": subset_words(own["subsets"], own["performance"]) if "subsets" in own else "",
    }


def task_tables(own: Mapping[str, pd.DataFrame]) -> dict[str, Printed]:
    """From one task's rows of the study's tables, in the verdict's order."""
    verdict, printed = own["verdict"], {"verdict": _of_one_task(own["verdict"])}
    for name in ("performance", "calibration"):
        printed[name] = next(lay_out(name, _ordered(own[name], verdict), dict.fromkeys(verdict["task"], "")))
    return printed | {"performance": _with_shares(printed["performance"], own["class_shares"].iloc[0])}


def _ordered(table: pd.DataFrame, verdict: pd.DataFrame) -> pd.DataFrame:
    return table.set_index("method").loc[in_order(verdict)].reset_index()


def _of_one_task(verdict: pd.DataFrame) -> Printed:
    """Without the columns that say the same in every row, so that a phone pins the method's."""
    whole, baseline = next(lay_out("verdict", verdict, {})), method_name(verdict["baseline"].iloc[0])
    kept = [place for place, name in enumerate(whole.header) if name not in ("Task", "Baseline")]
    caption = whole.caption.replace("the baseline", baseline)
    return Printed(
        caption, [whole.header[place] for place in kept], [[row[place] for place in kept] for row in whole.rows]
    )


def _with_shares(performance: Printed, shares: pd.Series) -> Printed:
    cells = [Cell(f"{metric.scale * shares[f'shares_{metric.name}']:.{metric.digits}f}") for metric in STUDY_METRICS]
    return replace(performance, rows=[*performance.rows, [Cell("Class shares"), *cells]])
