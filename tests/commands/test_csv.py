"""What the CSV files that the commands write must hold."""

import csv
import json

import pandas as pd
import pytest

from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


@pytest.fixture
def written(tmp_path):
    """The labels of items that have these inputs, and two votes for x and one for y each."""

    def write(name, column, inputs):
        votes = [
            {"item": f"i{number}", "annotator": who, "label": label, column: one}
            for number, one in enumerate(inputs)
            for who, label in zip("abc", "xxy", strict=True)
        ]
        (tmp_path / "votes.json").write_text(json.dumps(votes))
        assert main(["labels", str(tmp_path / "votes.json"), "--method=standard", "--out", str(tmp_path / name)]) == 0
        return tmp_path / name

    return write


def rows_of(path, separator=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=separator, strict=True))


def test_text_that_a_spreadsheet_would_run_gets_a_quote(written):
    rows = rows_of(written("out.csv", "=a", ["=1", "+x", "-1", "-1.5e3", "@a", "-2+3", "a=b", "-"]))
    assert [row["'=a"] for row in rows] == ["'=1", "'+x", "-1", "-1.5e3", "'@a", "'-2+3", "a=b", "-"]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_awkward_text_reads_back_as_it_was(written, name, separator):
    texts = ["a", "", None, 'say "x"', "a,b", "a\tb", "a\rb", "a\nb", "é 東京"]
    assert [row["text"] for row in rows_of(written(name, "text", texts), separator)] == [one or "" for one in texts]


def test_numbers_have_ten_digits_and_lines_end_as_spreadsheets_expect(written):
    path = written("out.csv", "text", ["one"])
    (row,) = rows_of(path)
    assert [row[name] for name in ("p_x", "p_y", "votes", "tie")] == ["0.6666666667", "0.3333333333", "3", "False"]
    assert path.read_bytes().count(b"\r\n") == path.read_bytes().count(b"\n") == 2


def test_tiny_huge_and_missing_numbers_read_back(tmp_path):
    values = [0, -0.25, 1e-12, 1.23456789012e-5, 8.99999999999, 123456789012345.0]
    pd.DataFrame({"item": list("uvwxyz"), "annotator": "a", "label": values}).to_csv(tmp_path / "v.csv", index=False)
    for name in ("out.csv", "out.parquet"):
        words = ["labels", str(tmp_path / "v.csv"), "--scheme=numeric", "--method=mean", "--out", str(tmp_path / name)]
        assert main(words) == 0
    exact, rows = pd.read_parquet(tmp_path / "out.parquet"), rows_of(tmp_path / "out.csv")
    assert [float(row["label"]) for row in rows] == pytest.approx(exact["label"].tolist(), rel=1e-9, abs=0)
    assert exact["sd"].isna().all() and {row["sd"] for row in rows} == {""}
