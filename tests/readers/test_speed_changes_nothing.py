"""Each quick path beside the careful one, on seeded files whose faults show only after the first rows."""

import csv
import io
import json
import random
import warnings
from datetime import date

import internals
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from softcrowd import InputError, ids, read_votes

PLAIN = ["a", "b7", "007", "NA", "", "1.0", "é", "two words"]
QUOTED = ['"a,b;c\td"', '"a\nb"', '"a\r\n\r\nb"', '""', '"say ""x"""', '" padded"', '5" nail']


def test_cells_and_their_lines_are_those_of_the_csv_module():
    rng = random.Random(0)
    for _ in range(100):
        separator, width, end = rng.choice(",;|§"), rng.randint(2, 4), rng.choice(["\n", "\r\n", "\n\n"])
        widths = [rng.randint(1, 6) if rng.random() < 0.1 else width for _ in range(rng.randint(1, 30))]
        text = "".join(separator.join(["x", *rng.choices(PLAIN + QUOTED, k=count)]) + end for count in widths)
        reader, expected, line = csv.reader(io.StringIO(text, newline=""), delimiter=separator), {}, 1
        for row in reader:
            expected[line], line = [cell.strip() for cell in row if cell], reader.line_num + 1
        table = internals.read_delimited(text.encode(), "f", "utf-8", separator).table
        found = {line: [cell for cell in row if cell] for line, *row in table.itertuples()}
        assert found == {line: row for line, row in expected.items() if row}, text


def outcome(source):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            read = read_votes(source)
        except InputError as error:
            return str(error)
    tables = [table.to_csv() for table in (read.votes, read.items, read.gold)]
    return tables, read.classes, read.summary, [str(one.message) for one in caught]


LATE = {
    b"9,z,cat,t,extra": "line 402 has more fields",
    b'9,z,"cat,t': "line 402: a quote opens",
    b"9,z,c\xe9t,t": "line 402: not utf-8",
    b",z,cat,t": "line 402: this vote has no item",
    b"\n\n9,,cat,t": "line 404: this vote has no annotator",
    b"9,z": "1 without a label",
    b"item,annotator,label,text": "200 votes",
    b"9,z,bird,t": "3 classes",
    b"9,z,CAT,t": "differ only in case",
    b"007,z,cat,t": "51 items",
    b"NA,z,cat,t": "51 items",
    b"7.0,z,cat,t": "50 items",
    b'99,z,"cat" ,t': "2 classes",
}


@pytest.mark.parametrize("late", LATE)
def test_what_shows_only_late_is_read_or_refused_as_in_a_small_file(late, tmp_path):
    lines = [f'{n // 4},w{n % 4},{"cat" if n % 3 else "dog"},"Café {n // 4},\nand more"\n' for n in range(200)]
    path = tmp_path / "votes.csv"
    path.write_bytes(f"item,annotator,label,text\n{''.join(lines)}".encode() + late + b"\n")
    assert LATE[late] in str(outcome(path))


def test_only_columns_with_stray_spaces_are_trimmed():
    for space in internals.sheet.SPACES:
        for cell in (f"{space}a", f"a{space}"):
            assert internals.sheet.trimmed(pd.DataFrame({0: ["x", "", cell, "y"]}, dtype="str")[1:])[0].tolist() == [
                "a",
                "y",
            ]


def test_json_lines_are_read_alike_by_line_and_by_value():
    rng = random.Random(0)
    odd = ["", "{} {}", '{"a":', "[1]", "7", ' {"a": 1}', '{"a": "\\ud83d"}', '{" a": 1, "a": 2}', '{"a": {"b": true}}']
    odd += ['{"a": ' + "[" * 101 + "]" * 101 + "}", '{"c": 1.50, "a": NaN}\r', "{}", '{"a": 1}\ufeff', '{"a":\n2}']

    def read(text, rows_of=None):
        try:
            sheet = internals.records.flattened(internals.records.parse_json(text, "f", "utf-8"), rows_of)
        except InputError as error:
            return str(error)
        return sheet.table.to_csv(), sheet.padding, sheet.unit

    texts = []
    for late in odd * 3:
        lines = [json.dumps({"a": rng.choice([1, " x", None]), "b": rng.choice(PLAIN)}) for _ in range(6)]
        lines.insert(rng.randint(2, 6), late)
        texts.append("\n".join(lines) + rng.choice(["", "\n"]))
    quick = list(map(read, texts))
    assert quick == [read(text.replace("}\n", "} \n", 1), lambda record, _: [record]) for text in texts]


def test_typed_columns_are_spelt_as_their_cells_would_be(monkeypatch):
    frame = pd.DataFrame(
        {
            "whole": [2**62, -1, 0],
            "gaps": pd.array([2**62, None, 1], "Int64"),
            "float": [1.0, np.nan, -0.0],
            "short": np.float32([0.1, 2, 1e20]),
            "truth": [True, False, True],
            "coded": pd.Categorical([1.0, None, 2.5]),
            "words": np.array(["a", " b", ""], object),
            "day": [date(2024, 1, 2), None, date(2024, 1, 2)],
            "nothing": [None] * 3,
        }
    )
    stored = internals.frames.read_parquet(frame.to_parquet(), "f").table
    for name, column in zip(frame, pa.Table.from_pandas(frame).columns, strict=True):
        assert stored[name].tolist() == [internals.sheet.cell_text(value).strip() for value in column.to_pylist()]
    quick = internals.frames.read_frame(frame)
    monkeypatch.setattr(internals.frames, "_as_whole", lambda cells: None)
    assert_frame_equal(quick.table, internals.frames.read_frame(frame).table)


@pytest.mark.parametrize(
    "pieces", ["0019", ["0", "9" * 10, "1"], "019.-", "w01/:é ", ["a", "0" * 13, "7", "\0", "😀", "\uffff"]]
)
def test_many_ids_are_sorted_as_few_are(pieces, monkeypatch):
    rng = random.Random(0)
    monkeypatch.setattr(ids, "_MANY_NAMES", 1)
    monkeypatch.setattr(ids, "_NAMES_AT_ONCE", 70)
    names = list(dict.fromkeys("".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(500)))
    assert list(ids.encode(pd.Series(names, dtype="str"))[1]) == [names[n] for n in ids.natural_order(names)]


def test_an_edited_column_is_hashed_again():
    table = pd.DataFrame({"item": ["b", "a", None, "b"]})
    assert ids.factorize(table["item"])[0].tolist() == [0, 1, -1, 0]
    table.loc[0, "item"] = "a"
    assert ids.factorize(table["item"])[0].tolist() == [0, 0, -1, 1]
    remembered = len(ids._factorized)
    del table
    assert len(ids._factorized) < remembered
