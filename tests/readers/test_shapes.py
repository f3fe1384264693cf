"""The invented files in cases/shapes and cases/tools, and the flags that are printed for every case."""

import csv
import shlex
from pathlib import Path

import pandas as pd
import pytest

from softcrowd import read_votes
from softcrowd.cli import main

CASES = Path(__file__).parent / "cases"
ROWS = [
    row | {"path": CASES / folder / row["file"]}
    for folder in ("", "shapes", "tools")
    for row in csv.DictReader((CASES / folder / "expected.csv").read_text(encoding="utf-8").splitlines())
]
NEW = [row for row in ROWS if "today" in row]
# The rows without counts: each question's votes, items and classes.
COUNTS = {
    "nested_path_two_questions.json": {"clarity": (60, 12, 4), "warmth": (60, 12, 4)},
    "coder_dot_variable.csv": {"tone": (48, 16, 3), "topic": (48, 16, 4)},
    "question_rater_columns.csv": {"q1": (48, 16, 3), "q2": (48, 16, 3)},
    "no_annotator_three_scales.csv": dict.fromkeys("WEF", (120, 20, 5)),
    "one_class_only.csv": {"": (36, 12, 3)},
    "most_rows_no_vote.csv": {"": (60, 20, 3)},
    "annotators_and_items_swapped.csv": {"": (90, 3, 3)},
    "cp1251.csv": {"": (36, 12, 3)},
    "doccano_emoji.zip": {"": (234, 78, 3)},
    "argilla2_no_response_status.json": {"": (36, 12, 3)},
    "zooniverse_survey_and_side_question.csv": {"T0": (36, 12, 3), "T1": (36, 12, 2)},
    "labelbox_skipped_without_performance.ndjson": {"": (30, 12, 4)},
    "labelbox_nested.ndjson": {"kind": (36, 12, 2), "cause": (21, 8, 3)},
    "sagemaker_entities.json": {"": (180, 60, 3)},
}
SAID = {
    "annotators_and_items_swapped.csv": "only 3 items. If it is the other way round, pass --item user",
    "argilla2_no_response_status.json": "does not say which responses are drafts",
    "aligned_labels": "items numbered by row",
    "cp1251.csv": "comma-separated cp1251",
}
REFUSED = {
    "row_a_tick.csv": "--scheme multilabel",
    "thousands_point.csv": "line 5: the label is '1.200'",
    "thousands_point_and_comma.csv": "line 7: the label is '1.200'",
    "thousands_one_decimal_comma.csv": "line 5: the label is '1,200'",
    "steps_with_units.csv": "--classes",
    "zooniverse_reworded_task.csv": "--where workflow_version=3.4",
    "labelbox_two_projects.ndjson": "--where project=Mood",
}
pytestmark = pytest.mark.filterwarnings("always::softcrowd.SoftcrowdWarning")


@pytest.fixture
def read(tmp_path, capsys):
    """The votes that `softcrowd read` writes, the flags that it prints, and all that it says."""

    def run(path, flags="", fails=False):
        code = main(["read", str(path), *shlex.split(flags), "--out", str(tmp_path / "tidy.parquet")])
        said = "".join(capsys.readouterr())
        assert code == fails, said
        printed = said.partition("As flags: ")[2].partition("\n")[0].removeprefix("none are needed")
        return None if fails else pd.read_parquet(tmp_path / "tidy.parquet"), printed, said

    return run


def name_of(row):
    return f"{row['file']} {row['flags']}".strip()


def counted(votes):
    return len(votes), votes["item"].nunique(), votes["label"].str.split("|").explode().replace("", None).nunique()


@pytest.mark.parametrize("row", NEW, ids=name_of)
def test_expected_reading(read, row):
    if row["file"] in REFUSED:
        assert REFUSED[row["file"]] in read(row["path"], row["flags"], fails=True)[2]
        return
    votes, _, said = read(row["path"], row["flags"])
    found = (
        {name: counted(own) for name, own in votes.groupby("question")} if "question" in votes else {"": counted(votes)}
    )
    stated = {"": tuple(int(row[name]) for name in ("votes", "items", "classes"))} if row["votes"] else None
    assert found == (stated or COUNTS[row["file"]])
    assert not row["votes"] or votes["annotator"].replace("", None).nunique() == int(row["annotators"] or 0)
    assert SAID.get(row["file"], "") in said


@pytest.mark.parametrize("row", [row for row in ROWS if row["file"] not in REFUSED], ids=name_of)
def test_the_printed_flags_give_the_same_votes(read, row):
    votes, flags, _ = read(row["path"], row["flags"])
    again, same_flags, _ = read(row["path"], flags)
    pd.testing.assert_frame_equal(again, votes)
    assert sorted(shlex.split(same_flags)) == sorted(shlex.split(flags))


@pytest.mark.parametrize(
    ("file", "expected"),
    [("zooniverse_reworded_task.csv", [(24, 2), (12, 2)]), ("labelbox_two_projects.ndjson", [(24, 3), (24, 2)])],
)
def test_each_offer_gives_its_own_votes(read, file, expected):
    offers = read(CASES / "tools" / file, fails=True)[2].splitlines()[1:]
    assert [counted(read(CASES / "tools" / file, offer.rpartition(": ")[2])[0])[::2] for offer in offers] == expected


def test_what_the_counts_do_not_show():
    assert set(read_votes(CASES / "shapes/coder_dot_variable.csv", label="tone").votes["annotator"]) == set("ABC")
    assert all(
        name.isalpha() and "\u0430" <= name[0] <= "\u044f" for name in read_votes(CASES / "shapes/cp1251.csv").classes
    )
    spans = read_votes(CASES / "tools/doccano_emoji.zip")
    marked = spans.votes.merge(spans.items).query("sentence == '2' and label != 'O'")
    assert set(zip(marked["token"], marked["label"], strict=True)) == {("Bex", "B-PER"), ("Quor", "B-LOC")}
    assert "Fault > Late" in read_votes(CASES / "tools/studio_nested_choices.json").classes


@pytest.mark.parametrize(
    ("file", "rows"), [("spans_one_vote.jsonl", 1031), ("no_annotator_ticks.csv", 15), ("no_annotator_column.csv", 15)]
)
def test_votes_without_an_annotator_get_labels(file, rows, tmp_path):
    assert main(["labels", str(CASES / "shapes" / file), "--out", str(tmp_path / "labels.parquet")]) == 0
    assert len(pd.read_parquet(tmp_path / "labels.parquet")) == rows
