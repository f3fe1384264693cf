"""What an audit says and shows of the candidates to replace its annotators."""

import math

import pandas as pd

from softcrowd.curation.candidates.alt_test import FEWEST_ITEMS
from softcrowd.curation.candidates.replacement import CANNOT_TELL, FAILS, PASSES, WEAK_PASS, Replacement
from softcrowd.errors import quoted
from softcrowd.reporting.audit.additions import Addition, Finding, Table
from softcrowd.reporting.audit.tables import MOST_ROWS, section

FILES = ("candidates.csv", "candidate_classes.csv", "candidate_people.csv")
_VERDICTS = {PASSES: "passes", WEAK_PASS: "passes, but that may mean little", FAILS: "fails"}
_SHOWN = ["candidate", "verdict", "winning_rate", "advantage", "score", "people_score", "people", "items"]


def candidates_addition(found: Replacement, is_scale: bool) -> Addition:
    holds = "the test of each candidate", "the candidates by class", "the candidates against each person"
    tables = map(Table, (found.candidates, found.classes, found.people), holds)
    return Addition(_findings(found, is_scale), _sections(found, is_scale), dict(zip(FILES, tables, strict=True)))


def _findings(found: Replacement, is_scale: bool) -> list[Finding]:
    table = found.candidates.sort_values("advantage", ascending=False, kind="stable")
    said = [_bar(found), *(_candidate(row, is_scale) for _, row in table.iterrows()), *found.notes]
    return [Finding(text, "candidates") for text in said]


def _bar(found: Replacement) -> str:
    table = found.candidates
    said = f"The rest of this audit is of the people alone, without {quoted(table['candidate'])}."
    if (table["verdict"] == CANNOT_TELL).all():
        return said
    said += (
        " A candidate's advantage is the share of items on which it is at least as near to the other people as a "
        f"person is. It passes if it surely trails half the people by less than {found.epsilon:g} (epsilon), or not "
        "at all."
    )
    advantage = table["people_advantage"].iloc[0]
    return said if math.isnan(advantage) else f"{said} A person in its place has an advantage of {advantage:.2f}."


def _candidate(row: pd.Series, is_scale: bool) -> str:
    name = quoted([row["candidate"]])
    if row["verdict"] == CANNOT_TELL:
        return f"The votes cannot tell whether {name} can replace the people. {row['caveat']}"
    if is_scale:
        score = f"Its RMSE against the other people is {row['score']:#.3g}, and a person's {row['people_score']:#.3g}."
    else:
        score = f"Its agreement with the other people is {row['score']:.0%}, and a person's {row['people_score']:.0%}."
    beaten = round(row["winning_rate"] * row["people"])
    return (
        f"Candidate {name} {_VERDICTS[row['verdict']]}: winning rate {row['winning_rate']:.2f} "
        f"({beaten:,} of {row['people']:,} tested), advantage {row['advantage']:.2f}. {score} {row['caveat']}"
    ).strip()


def _sections(found: Replacement, is_scale: bool) -> list[dict]:
    table = found.candidates.sort_values("advantage", ascending=False, kind="stable")
    score = "the root mean squared error (RMSE) against" if is_scale else "the agreement with"
    by_class = found.classes.head(MOST_ROWS)
    people = found.people.head(MOST_ROWS)
    return [
        section(
            "candidates",
            "Candidates to replace the people",
            "Each person is left out in turn. On each item, the candidate or that person wins by being nearer to the "
            "other people, and both win a tie. Advantage is the candidate's share of wins. Winning rate is the share "
            f"of people who surely lead it by less than {found.epsilon:g}, and half passes. Score is {score} the "
            "other people, and People score is the same for the person who was left out.",
            table[_SHOWN],
        ),
        section(
            "candidate-classes",
            "Candidates by class",
            "Items are those that most of the other people put in the class. Recall is the share of them that the "
            "candidate found, and Precision the share of its answers for the class that they back. "
            "The people's own stand beside them.",
            by_class.assign(items=by_class["items"].astype(float).round().astype(int)),
        ),
        section(
            "candidate-people",
            "Candidates against each person",
            f"The people who share {FEWEST_ITEMS} items with the candidate and one more person. Replaceable is "
            "the test's answer, which allows for the number of people.",
            people.assign(replaceable=people["replaceable"].map({True: "yes", False: "no"})),
        ),
    ]
