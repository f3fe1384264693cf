"""One table as Markdown and as LaTeX. The LaTeX needs only the booktabs package."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_ROWS_A_PAGE = 40
_NARROW = r"\setlength{\tabcolsep}{4pt}"
_LATEX = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "-": "-{}",
}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"} | {"[": "{[}", "]": "{]}"}


class Cell(NamedTuple):
    text: str
    sd: str = ""
    bold: bool = False


@dataclass(frozen=True)
class Printed:
    """``groups`` head equal runs of the columns after the first. The first ``left`` columns hold words."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    groups: Sequence[str] = ()
    left: int = 1

    @property
    def span(self) -> int:
        return (len(self.header) - 1) // len(self.groups)


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def markdown(table: Printed) -> str:
    def cell(value: Cell) -> str:
        text = _markdown_text(value.text)
        return (f"**{text}**" if value.bold else text) + (f" ± {value.sd}" if value.sd else "")

    header = list(table.header)
    if table.groups:
        header[1:] = [f"{table.groups[place // table.span]} {name}" for place, name in enumerate(header[1:])]
    rule = [":--" if place < table.left else "--:" for place in range(len(header))]
    lines = [map(_markdown_text, header), rule, *(map(cell, row) for row in table.rows)]
    return f"{_markdown_text(table.caption)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _latex_text(text: str) -> str:
    # pdfLaTeX stops at letters that it has no font for.
    signs = (_LATEX.get(sign, sign if sign.isascii() else f"(U+{ord(sign):04X})") for sign in " ".join(text.split()))
    return re.sub(r"-\{\}(?!-)", "-", "".join(signs))


def latex(table: Printed) -> str:
    def cell(value: Cell) -> str:
        text = re.sub(r"^-(?=[\d.]+$)", "$-$", _latex_text(value.text))
        return (rf"\textbf{{{text}}}" if value.bold else text) + (f"$_{{{value.sd}}}$" if value.sd else "")

    head = [" & ".join(map(_latex_text, table.header)) + r" \\"]
    if table.groups:
        spans = (rf"\multicolumn{{{table.span}}}{{c}}{{{_latex_text(group)}}}" for group in table.groups)
        head.insert(0, " & " + " & ".join(spans) + r" \\")

    def tabular(rows: Sequence[Sequence[Cell]]) -> str:
        columns = "l" * table.left + "r" * (len(table.header) - table.left)
        body = [" & ".join(map(cell, row)) + r" \\" for row in rows]
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}"])

    caption = _latex_text(table.caption)
    if len(table.rows) <= _ROWS_A_PAGE:
        size = rf"\footnotesize{_NARROW}"
        return f"\\begin{{table}}\n\\centering{size}\n\\caption{{{caption}}}\n{tabular(table.rows)}\n\\end{{table}}\n"
    # Too long for a float: a block a page.
    pages = (tabular(table.rows[start : start + _ROWS_A_PAGE]) for start in range(0, len(table.rows), _ROWS_A_PAGE))
    return f"\\noindent {caption}\n" + "".join(
        f"\\begin{{center}}\\scriptsize{_NARROW}\n{page}\n\\end{{center}}\n" for page in pages
    )
