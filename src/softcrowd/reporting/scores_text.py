"""The scores of `evaluate`, as a terminal shows them."""

import pandas as pd

from softcrowd.reporting.text_table import lines_of, with_interval

_SHARES = ("accuracy", "f1", "precision", "recall")


def scores_text(table: pd.DataFrame, group: str | None) -> str:
    """A block a slice, with a column for each file and difference."""
    redrawn = f"whole groups of {group!r}" if group else "the items, as if each were independent"
    lines = [f"Each score has its 95% interval, from redrawing {redrawn}.", "Lower is better, except for percentages."]
    files = table["file"].unique().tolist()
    for name, rows in table.groupby("slice", sort=False):
        cells: dict[str, dict[str, str]] = {}
        for row in rows.to_dict("records"):
            form = "+" * row["difference"] + ("z.1%" if row["metric"].partition("_")[0] in _SHARES else "z.3f")
            cells.setdefault(row["metric"], {})[row["file"]] = with_interval(
                row["value"], row["low"], row["high"], form
            )
        body = [[metric, *(by_file.get(file, "-") for file in files)] for metric, by_file in cells.items()]
        lines += ["", *lines_of([[f"{name}: {rows['items'].iloc[0]:,} items", *files], *body])]
    return "\n".join(lines)
