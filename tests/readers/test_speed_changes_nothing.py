"""Each quick path beside the careful one, on seeded files whose faults show only after the first rows."""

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
QUOTED = ['"a,b;c\td"', '"a\nb"', '"a\r\n\r\nb\r"', '"\n"', '""', '"say ""x"""', '" padded"']
ODD = [" a", "a ", '5" nail', ' "a,b"', '"a" ', '"a"b', '"open', "\ufeffa", "\u00a0a", "a\x0bb\u2028", "\\", "  "]


def small_blocks(monkeypatch, size):
    monkeypatch.setattr(internals.rows, "_FIRST_BYTES", size)
    monkeypatch.setattr(internals.rows, "_BLOCK_BYTES", size)
    monkeypatch.setattr(internals.rows, "_BYTES_A_COLUMN", 0)


def messy_text(rng, separator):
    width, usual = rng.randint(1, 4), PLAIN + QUOTED * rng.randint(0, 1)
    ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\r\r\n"], ["\n", "\r\n", "\r", "\n\n"]])
    lines = []
    for _ in range(rng.randint(1, 30)):
        count = rng.randint(0, 6) if rng.random() < 0.03 else width
        cells = [rng.choice(ODD if rng.random() < 0.02 else usual) for _ in range(count)]
        lines.append(separator.join(cells) + rng.choice(ends))
    return "".join(lines).removesuffix(rng.choice(["", "\n"]))


def by_the_module(text, separator, quotes):
    try:
        found = dict(internals.rows.numbered_rows(io.StringIO(text, newline=""), separator, "f", quotes=quotes))
    except InputError as error:
        return str(error)
    widths = set(map(len, found.values()))
    return {line: row + [""] * (max(widths) - len(row)) for line, row in found.items()}, widths


def in_blocks(text, separator, quotes):
    try:
        found = internals.rows.parse(memoryview(text.encode()), separator, "f", quotes=quotes)
    except InputError as error:
        return str(error)
    table = found.as_table()
    return dict(zip(table.index, table.to_numpy().tolist(), strict=True)), found.widths


def test_blocks_give_the_cells_lines_and_errors_of_the_csv_module(monkeypatch):
    rng, by_arrow, taken = random.Random(0), internals.rows._add_by_arrow, []
    monkeypatch.setattr(internals.rows, "_add_by_arrow", lambda *given: taken.append(by_arrow(*given)) or taken[-1])
    for _ in range(FILES := 400):
        separator, quotes = rng.choice(",,\t;| §"), rng.random() < 0.9
        text = messy_text(rng, separator)
        small_blocks(monkeypatch, rng.choice([1, 10, 40, 150]))
        assert in_blocks(text, separator, quotes) == by_the_module(text, separator, quotes), text
    assert np.count_nonzero(taken) > 2 * FILES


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
def test_what_shows_only_late_is_read_or_refused_as_in_a_small_file(late, tmp_path, monkeypatch):
    lines = [f'{n // 4},w{n % 4},{"cat" if n % 3 else "dog"},"Café {n // 4},\nand more"\n' for n in range(200)]
    path = tmp_path / "votes.csv"
    path.write_bytes(f"item,annotator,label,text\n{''.join(lines)}".encode() + late + b"\n")
    careful = outcome(path)
    small_blocks(monkeypatch, 300)
    assert outcome(path) == careful
    assert LATE[late] in str(careful)


@pytest.mark.parametrize(
    "data", [b"a", b"\xef\xbb\xbf\xef\xbb\xbf\xc3\xa9", b"\xe9", b"a\x1a", b"\xed\xa0\x80", "é,b".encode("utf-16"), b""]
)
def test_sound_utf8_is_told_from_the_rest_as_by_decoding(data):
    text, encoding = internals.decoding.as_utf8(data, "f", None)
    assert (str(text, "utf-8"), encoding) == internals.decoding.decode(data, "f", None)


def test_only_columns_with_stray_spaces_are_trimmed():
    for space in internals.sheet.SPACES:
        for cell in (f"{space}a", f"a{space}"):
            assert internals.sheet.trimmed(pd.DataFrame({0: ["x", "", cell, "y"]}, dtype="str")[1:])[0].tolist() == [
                "a",
                "y",
            ]


def test_json_lines_are_read_alike_by_line_and_by_value(monkeypatch):
    rng = random.Random(0)
    odd = ["", "{} {}", '{"a":', "[1]", "7", ' {"a": 1}', '{"a": "\\ud83d"}', '{" a": 1, "a": 2}', '{"a": {"b": true}}']
    odd += ['{"a": ' + "[" * 101 + "]" * 101 + "}", '{"c": 1.50, "a": NaN}\r', "{}", '{"a": 1}\ufeff', '{"a":\n2}']

    def read(text):
        try:
            sheet = internals.records.flattened(internals.records.parse_json(text, "f", "utf-8"))
        except InputError as error:
            return str(error)
        return sheet.table.to_csv(), sheet.padding, sheet.unit

    texts = []
    for late in odd * 3:
        lines = [json.dumps({"a": rng.choice([1, " x", None]), "b": rng.choice(PLAIN)}) for _ in range(6)]
        lines.insert(rng.randint(2, 6), late)
        texts.append("\n".join(lines) + rng.choice(["", "\n"]))
    quick = list(map(read, texts))
    monkeypatch.setattr(internals.records, "_a_value_a_line", lambda text: None)
    monkeypatch.setattr(internals.records, "_already_flat", lambda found: None)
    assert quick == list(map(read, texts))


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
    for column in pa.Table.from_pandas(frame).columns:
        assert internals.sources._spelt(column).tolist() == list(map(internals.sheet.cell_text, column.to_pylist()))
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
