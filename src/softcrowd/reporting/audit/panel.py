"""What an audit says and shows of a panel's worth."""

import math
from collections.abc import Iterator

from softcrowd.curation.audit import Audit
from softcrowd.errors import counted, quoted
from softcrowd.reporting.audit.additions import Finding
from softcrowd.reporting.audit.tables import MEASURES, MOST_ROWS, section

_NAMED = 5


def panel_findings(audit: Audit) -> Iterator[Finding]:
    if audit.panel.empty:
        return
    found, members = audit.panel.set_index("measure"), audit.panel_members
    worth = found.loc["independent_annotators"]
    if not math.isnan(worth["value"]):
        sets = [one["annotator"] for number, one in members.groupby("errs_with") if number]
        together = "; and so do ".join(quoted(names, _NAMED) for names in sets[:3])
        yield Finding(
            f"The panel of {len(members):,} is worth {worth['value']:.1f} independent annotators (95% interval "
            f"{worth['low']:.1f} to {worth['high']:.1f}): their errors have a mean correlation of "
            f"{found['value']['error_correlation']:z.2f}.{f' These err together: {together}.' if sets else ''}",
            "panel-members",
        )
    chosen, excess = members["annotator"][members["chosen"]], found.loc["subset_excess"]
    if len(chosen) == len(members):
        yield Finding("No smaller part of the panel was found that does as well as all of it.", "panel-worth")
        return
    form = "z.3g" if audit.scheme.is_scale else "z.1%"
    yield Finding(
        f"{counted(len(chosen), 'annotator')} of the panel may do: {quoted(chosen, 2 * _NAMED)}. On items that did not "
        f"choose them, such a choice has an error of {found['value']['subset_error']:{form}}, and the whole panel's "
        f"{'mean' if audit.scheme.is_scale else 'majority'} {found['value']['panel_error']:{form}} "
        f"(95% interval of the difference: {excess['low']:{form}} to {excess['high']:{form}}).",
        "panel-worth",
    )


def panel_sections(audit: Audit) -> list[dict]:
    members = audit.panel_members
    error = "the mean absolute error" if audit.scheme.is_scale else "the share of wrong choices"
    return [
        section(
            "panel-worth",
            "What the panel is worth",
            f"Against the gold, or for candidates without gold the people's answers, with 95% intervals. "
            f"An error is {error}.",
            audit.panel.assign(measure=audit.panel["measure"].map(MEASURES)),
            file="panel.csv",
        ),
        section(
            "panel-members",
            "The panel's members",
            "Those with the same number under Errs with make the same mistakes. The chosen ones do as well as all.",
            members.assign(
                errs_with=members["errs_with"].astype("str").replace("0", ""),
                chosen=members["chosen"].map({True: "yes", False: ""}),
            ).sort_values("error", kind="stable"),
            file="panel_members.csv",
        ),
        section(
            "panel-pairs",
            "Errors by pair",
            "The correlation of their errors is 0 for independent work, and 1 for the very same mistakes.",
            audit.panel_pairs.sort_values("error_correlation", ascending=False, kind="stable"),
            file="panel_pairs.csv",
            most=MOST_ROWS,
        ),
    ]
