"""The paper's tables, laid out from the study's summary tables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from softcrowd.evaluation.metrics import CLL_OF, METRICS, STUDY_METRICS, further_scores
from softcrowd.files import PathLike, write_text
from softcrowd.reporting.captions import TABLES, method_name
from softcrowd.reporting.typeset import Cell, Printed, latex, markdown

_COLUMNS_A_TABLE = 6


class Column(NamedTuple):
    """``best`` is 1 where higher is better, -1 where lower is, and 0 where nothing is bold."""

    name: str
    heading: str
    digits: int
    scale: int = 1
    best: int = 0
    sd: str = ""

    def text(self, value: float) -> str:
        return "n/a" if pd.isna(value) else f"{self.scale * value:z.{self.digits}f}"

    def cells(self, table: pd.DataFrame) -> list[Cell]:
        values = table[self.name]
        top = self.text(values.max() if self.best > 0 else values.min()) if self.best else None
        sds = [self.text(sd).replace("n/a", "") for sd in table[self.sd]] if self.sd else [""] * len(table)
        return [Cell(t, sd, t == top != "n/a") for t, sd in zip(map(self.text, values), sds, strict=True)]


_TVD = Column("tvd_mean", "TVD", 3, 1, -1, "tvd_sd")


def _scores(prefix: str) -> list[Column]:
    return [
        Column(f"{prefix}{m.name}_mean", m.title, m.digits, m.scale, m.sign, f"{prefix}{m.name}_sd")
        for m in STUDY_METRICS
    ]


def _by_task(
    table: pd.DataFrame, columns: list[Column], caption: str, subjects: Mapping[str, str]
) -> Iterator[Printed]:
    """A row a method and a group of columns a task, in as many tables as the page's width asks for."""
    tasks, methods = list(table["task"].unique()), list(table["method"].unique())
    width = max(1, _COLUMNS_A_TABLE // len(columns))
    for start in range(0, max(len(tasks), 1), width):
        shown = tasks[start : start + width]
        parts = [table[table["task"] == task].set_index("method").reindex(methods) for task in shown]
        cells = [column.cells(part) for part in parts for column in columns]
        rows = list(zip([Cell(method_name(method)) for method in methods], *cells, strict=True))
        header, text = (
            [c.heading for c in columns] * len(shown),
            _caption(caption, map(subjects.__getitem__, shown)),
        )
        yield (
            Printed(text, ["Method", *header], rows, shown)
            if len(columns) > 1
            else Printed(text, ["Method", *shown], rows)
        )


def _caption(text: str, subjects: Iterable[str]) -> str:
    return " ".join([text, *(f"{subject}." for subject in subjects if subject)])


def _listing(table: pd.DataFrame, words: dict[str, str], columns: list[Column], caption: str) -> Printed:
    cells = [[Cell(str(value)) for value in table[name]] for name in words] + [c.cells(table) for c in columns]
    header = [*words.values(), *(column.heading for column in columns)]
    return Printed(caption, header, list(zip(*cells, strict=True)), left=len(words))


def lay_out(name: str, table: pd.DataFrame, subjects: Mapping[str, str]) -> Iterator[Printed]:
    """``subjects`` describes each task."""
    caption, whole = TABLES[name], _caption(TABLES[name], subjects.values())
    if name == "label_quality":
        sizes = table.drop_duplicates("task")
        counts = ", ".join(f"{row.gold_items:,} on {row.task}" for row in sizes.itertuples())
        gold = f" Items with gold: {counts}." if counts else " No training item has gold."
        text = f"Accuracy (%) of each method's likeliest class against the gold, with the best in bold.{gold}"
        yield from _by_task(table, [Column("accuracy", "", 2, 100, 1)], text, subjects)
        text = f"Negative log-likelihood of the gold, after smoothing the labels to 0.99 q + 0.01/K.{gold}"
        yield from _by_task(table, [Column("nll", "", 3, 1, -1)], text, subjects)
    elif name == "performance":
        lost = table[table["diverged"] > 0]
        counts = ", ".join(f"{row.diverged} of {row.method} on {row.task}" for row in lost.itertuples())
        notice = f" Diverged runs are left out: {counts}." if counts else ""
        yield from _by_task(table, _scores(""), caption + notice, subjects)
        for task, own in table.groupby("task", sort=False):
            yield from further_table(own, subjects[task])
        text = "The same scores in domain, on the validation set. It chose the epoch, so they flatter a little."
        yield from _by_task(table, _scores("validation_"), text + notice, subjects)
    elif name == "calibration":
        yield from _by_task(
            table,
            [Column("ece", "ECE", 2, 100, -1), Column("ece_scaled", "ECE scaled", 2, 100, -1), _TVD],
            caption,
            subjects,
        )
    elif name == "significance_score":
        columns = [Column(metric.name, metric.title, 0, best=1) for metric in STUDY_METRICS]
        yield _listing(table.assign(method=table["method"].map(method_name)), {"method": "Method"}, columns, whole)
    else:
        listed, words, columns = _LISTINGS[name](table)
        yield _listing(listed, words, columns, whole)


def further_table(performance: pd.DataFrame, subject: str) -> list[Printed]:
    """A row for each of one task's further scores and a column a method, if it has such scores."""
    means = [name for name in further_scores(performance.dropna(axis=1, how="all")) if name.endswith("_mean")]
    rows = []
    for column in means:
        name = column.removesuffix("_mean")
        title = METRICS[name].title if name in METRICS else f"CLL of {name.removeprefix(CLL_OF)}"
        rows.append([Cell(title), *Column(column, "", 3, best=-1).cells(performance)])
    caption = _caption("Further scores on the test set, as means over seeds. Lower is better.", [subject])
    return [Printed(caption, ["Score", *performance["method"].map(method_name)], rows)] if rows else []


def _significance(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str], list[Column]]:
    once, said = table[table["method"] < table["against"]], {1: "better", -1: "worse", 0: "unclear"}
    once = once.assign(**{name: once[name].map(said) for name in ("outcome", "outcome_strict")})
    words = {name: name.title() for name in ("task", "metric", "method", "against", "outcome")}
    columns = [
        Column("difference", "Difference", 4),
        Column("p", "p", 4),
        Column("p_paired", "Paired p", 4),
        Column("tests", "N", 0),
    ]
    return once, words | {"outcome_strict": "Strict"}, columns


def _subsets(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str], list[Column]]:
    marks = ["*" * row.beats_single + "+" * row.beats_previous for row in table.itertuples()]
    columns = [
        Column("runs", "Runs", 0),
        *(Column(name, name.title(), 4) for name in ("mean", "low", "high")),
    ]
    return (
        table.assign(mark=marks),
        {"task": "Task", "metric": "Metric", "n_methods": "Methods", "mark": "Mark"},
        columns,
    )


def _verdict(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str], list[Column]]:
    columns = [
        Column(f"{m.name}_{part}", f"{m.title} gain" if part == "gain" else part.title(), m.digits, m.scale)
        for m in STUDY_METRICS
        for part in ("gain", "low", "high")
    ]
    methods = [name for name in ("method", "baseline") if name in table]
    named = table.assign(**{name: table[name].map(method_name) for name in methods})
    return named, {name: name.title() for name in ("task", *methods)}, [Column("seeds", "Seeds", 0), *columns]


def _runs(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str], list[Column]]:
    words = {name: name.title() for name in ("task", "method", "seed", "status")}
    return table, words, [Column(m.name, m.title, m.digits, m.scale) for m in STUDY_METRICS]


_LISTINGS = {
    "significance": _significance,
    "subsets": _subsets,
    "verdict": _verdict,
    "class_shares": _verdict,
    "runs": _runs,
}


def write_printed(name: str, table: pd.DataFrame, subjects: Mapping[str, str], md: PathLike, tex: PathLike) -> None:
    printed = list(lay_out(name, table, subjects))
    write_text(md, "\n".join(map(markdown, printed)))
    write_text(tex, "% Needs \\usepackage{booktabs}.\n" + "\n".join(map(latex, printed)))
