"""What an audit says and shows of the changes since an earlier one."""

from collections.abc import Iterator

import pandas as pd

from softcrowd.curation.since.annotators import IDLE
from softcrowd.curation.since.changes import OVERLAP, Changes
from softcrowd.curation.since.drift import FEWEST_VOTES
from softcrowd.curation.since.items import FLIPPED, GOLD, GONE, NEW, OTHER_VOTES, OWN_VOTES
from softcrowd.curation.since.rounds import OURS
from softcrowd.curation.since.shifts import BETTER, CANNOT_TELL, STEADY, WITH_THE_REST, WORSE
from softcrowd.errors import counted, quoted
from softcrowd.reporting.audit.additions import Addition, Finding, Table
from softcrowd.reporting.audit.tables import MEASURES, MOST_ROWS, section
from softcrowd.schemes.scheme import Scheme

FILES = ("since_items.csv", "since_annotators.csv", "since_agreement.csv")
_NAMED = 5
_CAUSES = {
    OWN_VOTES: "a change in the item's own votes",
    OTHER_VOTES: "votes on other items, which changed how far each annotator is trusted",
    GOLD: "gold",
    OURS: "softcrowd's version or options, not votes",
}
_FLAGS = ["new_flags", "lifted_flags", "flags_by_version"]


def changes_addition(changes: Changes, votes: int, scheme: Scheme) -> Addition:
    """The audit now has that many ``votes``."""
    people, unit = changes.annotators, scheme.subject
    findings = [
        Finding(_sizes(changes, votes, unit)),
        Finding(_flips(changes, unit), "since-labels"),
        *(Finding(text, "since-annotators") for text in _annotators(people, scheme.is_scale)),
        *(Finding(text, "since-flags") for text in _flags(people)),
        Finding(_agreement(changes), "since-agreement"),
        *map(Finding, changes.notes),
    ]
    holds = "the items that flipped, came or went", "each annotator's change and flags", "agreement before and now"
    tables = map(Table, (changes.items, people, changes.agreement), holds)
    return Addition(findings, _sections(changes, unit), dict(zip(FILES, tables, strict=True)))


def _with(table: pd.DataFrame, change: str) -> pd.DataFrame:
    return table[table["change"] == change]


def _sizes(changes: Changes, votes: int, unit: str) -> str:
    said = [f"Since {changes.since}: {counted(votes, 'vote')}, where there were {changes.votes_before:,}."]
    items, people = changes.items, changes.annotators
    for change, title in ((NEW, "New"), (GONE, "Gone")):
        parts = [counted(len(rows), unit)] if len(rows := _with(items, change)) else []
        if len(rows := _with(people, change)):
            parts.append(f"{counted(len(rows), 'annotator')} ({quoted(rows['annotator'], _NAMED)})")
        if parts:
            said.append(f"{title}: {' and '.join(parts)}.")
    if changes.relabelled_items:
        said.append(f"The votes differ on {counted(changes.relabelled_items, f'earlier {unit}')}.")
    return " ".join(said)


def _flips(changes: Changes, unit: str) -> str:
    flipped = _with(changes.items, FLIPPED)
    if not changes.shared_items:
        return f"The two audits share no {unit}, so no label can have flipped."
    verb = "moved by more than its earlier sd" if "sd" in flipped else "flipped"
    if flipped.empty:
        return f"No label {verb}, on the {counted(changes.shared_items, unit)} of both audits."
    causes = "; ".join(f"{_CAUSES[cause]} ({times:,})" for cause, times in flipped["cause"].value_counts().items())
    return (
        f"The label {verb} on {len(flipped):,} of the {counted(changes.shared_items, unit)} of both audits: "
        f"{quoted(flipped['item'], _NAMED)}. The cause: {causes}."
    )


def _annotators(people: pd.DataFrame, is_gap: bool) -> Iterator[str]:
    for change in (WORSE, BETTER):
        if len(rows := _with(people, change)):
            yield f"{change.capitalize()}, beyond noise: {_listed(rows, rows.apply(_figures, axis=1, is_gap=is_gap))}."
    if len(rows := _with(people, WITH_THE_REST)):
        rose = (rows["after"] > rows["before"]).mean() > 0.5
        is_nearer = rose != is_gap
        yield (
            f"{counted(len(rows), 'annotator')} moved with the rest, and agree {'more' if is_nearer else 'less'} than "
            f"before. {'Easier' if is_nearer else 'Harder'} items, other colleagues or new guidelines would all do "
            "that, so none of them is singled out. Gold in both rounds would tell."
        )
    others = []
    if steady := len(_with(people, STEADY)):
        others.append(f"No clear change in {counted(steady, 'annotator')}.")
    if idle := len(_with(people, IDLE)):
        others.append(f"{counted(idle, 'annotator')} cast no new vote.")
    if unknown := len(_with(people, CANNOT_TELL)):
        others.append(
            f"The votes cannot tell whether {counted(unknown, 'annotator')} changed. It takes {FEWEST_VOTES} votes in "
            "each round on items that have gold, or on which the others agree, and more than one fixed partner."
        )
    if others:
        yield " ".join(others)


def _figures(row: pd.Series, is_gap: bool) -> str:
    digits = "#.3g" if is_gap else ".2f"
    return f"{row['measure']} from {row['before']:{digits}} to {row['after']:{digits}}"


def _listed(rows: pd.DataFrame, details: pd.Series) -> str:
    named = [f"{quoted([name])} ({detail})" for name, detail in zip(rows["annotator"][:_NAMED], details, strict=False)]
    return ", ".join(named) + (f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else "")


def _flags(people: pd.DataFrame) -> Iterator[str]:
    titles = "New flags", "Lifted flags", "Flags that differ by softcrowd's version or options, not by votes"
    for column, title in zip(_FLAGS, titles, strict=True):
        if len(rows := people[people[column] != ""]):
            yield f"{title}: {_listed(rows, rows[column])}."
    if len(people) and not (people[_FLAGS] != "").any(axis=None):
        yield "No flag is new, and none was lifted."


def _agreement(changes: Changes) -> str:
    table = changes.agreement.set_index("measure")
    if table.empty:
        return "Agreement cannot be compared: one of the two audits does not give it."
    is_single = table.index[0] == "pairwise" and "krippendorff_alpha" in table.index
    row = table.loc["krippendorff_alpha"] if is_single else table.iloc[0]
    before, after = f"{row['value_before']:z.2f}", f"{row['value']:z.2f}"
    if before == after:
        return f"{MEASURES[row.name]} is still {after}."
    said = f"{MEASURES[row.name]} went from {before} to {after}."
    if row["change"]:
        said += f" The 95% intervals {'overlap' if row['change'] == OVERLAP else 'do not overlap'}."
    return said


def _sections(changes: Changes, unit: str) -> list[dict]:
    people, flipped = changes.annotators, _with(changes.items, FLIPPED).drop(columns="change").head(MOST_ROWS)
    if "sd" in flipped:
        flipped = flipped.rename(columns={"label_before": "estimate_before", "label": "estimate"})
    flags = people[["annotator", "flag_before", "flag", *_FLAGS]][(people[_FLAGS] != "").any(axis=1)]
    agreement = changes.agreement.assign(measure=changes.agreement["measure"].map(MEASURES))
    return [
        section(
            "since-annotators",
            "Annotators since the earlier audit",
            "Better and worse are beyond noise, and beyond what the other annotators did. Before is for the earlier "
            "votes, and After for the new ones.",
            people[["annotator", "change", "measure", "before", "after", "votes_before", "votes"]],
        ),
        section(
            "since-flags",
            "Flags since the earlier audit",
            "More votes can raise a flag on someone who has not changed, since a flag needs enough of them.",
            flags.loc[:, (flags != "").any()],
        ),
        section(
            "since-labels",
            "Labels that flipped",
            f"{FILES[0]} also has the {unit}s that are new or gone.",
            flipped,
        ),
        section(
            "since-agreement",
            "Agreement since the earlier audit",
            "Each audit's value is for all its votes, between Low and High with 95% confidence. Harder items, or more "
            "votes on disputed ones, move it though nobody has changed.",
            agreement,
        ),
    ]
