import gzip
import io
import json
import re
import warnings

import internals
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softcrowd import InputError, SoftcrowdWarning, read_votes
from softcrowd.cli import main

LONG = "item,annotator,label\n007,a,café\n007,b,N/A\n7,a,N/A\n7,b,N/A\n8,a,café\n8,c,café\n"
WIDE = "id,a,b,c\n007,café,N/A,\n7,N/A,N/A,\n8,café,,café\n"
VOTES = {tuple(line.split(",")) for line in LONG.splitlines()[1:]}
pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


@pytest.fixture
def said(saved, capsys):
    """What a command says of these files on standard error."""

    def run(*contents, command="labels", fails=True):
        with warnings.catch_warnings(action="always", category=SoftcrowdWarning):
            paths = [str(saved(f"votes{number}", content)) for number, content in enumerate(contents)]
            assert main([command, *paths]) == fails
        return capsys.readouterr().err

    return run


def triples(votes):
    return set(votes.votes[["item", "annotator", "label"]].itertuples(index=False, name=None))


def xlsx(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO()) as book:
        for name, rows in sheets.items():
            pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
                book, sheet_name=name, index=False, header=False
            )
    return buffer.getvalue()


def cells(text):
    return [line.split(",") for line in text.splitlines()]


SAVED = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "empty rows": lambda text: "\n,,\n" + text.replace("\n", "\n\n,,\n"),
    "title": lambda text: "Round 1, March\nExported today\n\n" + text,
    "spaces": lambda text: text.replace(",", " ,\u00a0"),
    "quotes and spaces": lambda text: "\n".join(" , ".join(f'"{cell}"' for cell in row) for row in cells(text)),
    "case": lambda text: text.replace("café", "Café", 1),
    "decomposed accents": lambda text: text.replace("é", "e\u0301", 1),
    "joined files": lambda text: text.replace("\n8,", f"\n{text.splitlines()[0]}\n8,", 1),
    "xlsx with a title and notes": lambda text: xlsx(notes=[["Read me"]], votes=[["Round 1"], [], *cells(text)]),
}


@pytest.mark.parametrize("text", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(read, text, way):
    assert triples(read(SAVED[way](text))) == VOTES


NAMES = st.text('abcxyzé09 ,;"\t|=-', min_size=1, max_size=6).map(lambda text: f"k{' '.join(text.split())}q")


@given(
    st.lists(NAMES, min_size=3, max_size=6, unique=True),
    st.lists(NAMES, min_size=2, max_size=3, unique=True),
    st.sampled_from(["csv", "tsv", "xlsx", "parquet", "json", "jsonl", "json columns"]),
    st.sampled_from(["long", "wide", "bare"]),
    st.randoms(use_true_random=False),
)
def test_each_layout_round_trips(tmp_path_factory, items, classes, form, layout, random):
    classes = [f"c{name}" for name in classes]
    rows = [(item, who, random.choice(classes)) for item in items for who in random.sample(["r1", "r2", "r3"], 2)]
    rows += [
        (item, who, name) for name in classes for item in (f"all {name}", f"too {name}") for who in ("r1", "r2", "r3")
    ]
    table = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    header = layout != "bare" or form not in ("csv", "tsv", "xlsx")
    if layout != "long":
        table = table.pivot(index="item", columns="annotator", values="label").reset_index()
    path = tmp_path_factory.mktemp("trip") / "votes.xlsx"
    {
        "csv": lambda: table.to_csv(path, index=False, header=header),
        "tsv": lambda: table.to_csv(path, index=False, header=header, sep="\t"),
        "xlsx": lambda: table.to_excel(path, index=False, header=header),
        "parquet": lambda: table.to_parquet(path),
        "json": lambda: table.to_json(path, orient="records"),
        "json columns": lambda: table.to_json(path),
        "jsonl": lambda: table.to_json(path, orient="records", lines=True),
    }[form]()
    expected = {(item, who if header else str(int(who[1]) + 1), label) for item, who, label in rows}
    assert triples(read_votes(path)) == expected


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("mturk.csv", (180, 90, 31, 6)),
        ("toloka.tsv", (750, 130, 24, 2)),
        ("prodigy.jsonl", (1776, 593, 3, 2)),
        ("anaesthetists.csv", (225, 45, 5, 4)),
    ],
)
def test_real_exports(data, name, counts):
    votes = read_votes(data / "exports" / name)
    table = votes.votes
    assert (len(table), table["item"].nunique(), table["annotator"].nunique(), len(votes.classes)) == counts
    assert len(votes.gold) == (30 if name == "toloka.tsv" else 0)
    assert ("seconds" in table) == (name in ("mturk.csv", "toloka.tsv"))
    if name == "mturk.csv":
        assert table["label"].value_counts()[["Happiness", "Pleasant"]].tolist() == [40, 37]
    if name == "anaesthetists.csv":
        assert len(read_votes(data / "exports" / name, keep_repeats=True).votes) == 315


def test_real_benchmark_sets(data):
    for path in data.glob("crowd/*/label.csv"):
        expected = pd.read_csv(path, dtype=str).drop_duplicates(["item", "worker"], keep="last")
        assert triples(read_votes(path)) == set(expected.itertuples(index=False, name=None))


def test_label_studio_single_choice(read, said):
    def annotation(who, tone, **more):
        picks = {"tone": tone, "topic": "news"}
        result = [{"from_name": name, "type": "choices", "value": {"choices": [pick]}} for name, pick in picks.items()]
        return {"id": 1, "completed_by": who, "result": result, "lead_time": 2.5, **more}

    first = [annotation(1, "glad"), annotation({"id": 2}, "sad"), annotation(3, "sad", was_cancelled=True)]
    tasks = [{"id": 1, "data": {"text": "one"}, "annotations": first}]
    tasks += [{"id": 2, "data": {"text": "two"}, "annotations": [annotation(1, "sad", ground_truth=True)]}]
    assert re.search("several questions.*--label", said(json.dumps(tasks), command="compare"))
    votes = read(json.dumps(tasks), label="tone")
    flat = "annotation_id,annotator,id,lead_time,text,tone\n1,1,1,2.5,one,glad\n2,2,1,2,one,sad\n3,1,2,2,two,sad\n"
    assert triples(votes) == triples(read(flat)) == {("1", "1", "glad"), ("1", "2", "sad"), ("2", "1", "sad")}
    assert votes.gold.set_index("item")["gold"].to_dict() == {"2": "sad"}
    assert votes.items.set_index("item").to_dict() == {"text": {"1": "one", "2": "two"}}


def test_mturk_buttons_and_rejections(read):
    text = (
        "HITId,WorkerId,AssignmentStatus,Input.text,Answer.tone.glad,Answer.tone.sad,Answer.comment\n"
        "h1,a,Approved,one,true,false,fun\nh1,b,Submitted,one,false,true,\nh1,c,Rejected,one,false,true,\n"
    )
    votes = read(text)
    assert triples(votes) == {("h1", "a", "glad"), ("h1", "b", "sad")}
    assert "rows left out: 1 rejected" in votes.summary


def test_numbers_and_ids(read):
    votes = read("item,annotator,label\n1.0,a,1\n1,b,1.0\n01,a,-1\n01,b,\u22121\n2,a,10\n")
    assert votes.classes == ["-1", "1", "10"]
    assert set(votes.votes["item"]) == {"1", "01", "2"}
    assert set(read("item,annotator,label\n1.0,a,x\n1.1,a,x\n1,a,x\n").votes["item"]) == {"1.0", "1.1", "1"}


def test_case_is_merged_aloud_unless_kept(read, said):
    text = "item,annotator,label\n1,a,Cat\n1,b,cat\n1,c,cat\n"
    assert re.search("Cat = cat.*--keep-case", said(text, fails=False))
    with pytest.warns(SoftcrowdWarning, match="Cat = cat"):
        assert read(text).classes == ["cat"]
    assert read(text, keep_case=True).classes == ["Cat", "cat"]
    assert read(text, classes=("dog", "CAT")).classes == ["dog", "CAT"]


def test_missing_markers(read):
    with pytest.warns(SoftcrowdWarning, match="'N/A' is read as a class"):
        assert "N/A" in read(LONG).classes
    assert read(LONG, missing=("N/A",)).classes == ["café"]
    for word in ("NA", "NaN", "null", "-99"):
        with pytest.warns(SoftcrowdWarning, match=f"'{word}' is read as no vote"):
            assert read(LONG.replace("N/A", word)).classes == ["café"]
        assert len(read(LONG.replace("N/A", word), classes=["café", word]).votes) == 6
    from_r = "id,a,b,c\n1,1,NA,1\n2,2,2,NA\n3,NA,1,2\n"
    assert read(from_r).classes == ["1", "2"]
    assert len(read(from_r, classes=("1", "2", "NA")).votes) == 9


def test_wide_tables_carry_what_is_no_vote(read):
    votes = read(
        "id,text,batch,ann,bob,gold,majority\n1,one,1,1,2,2,1\n2,two,2,2,2,,2\n3,three,1,1,,,1\nTotal,,,4,4,,\n"
    )
    assert set(votes.votes["annotator"]) == {"ann", "bob"}
    assert (len(votes.votes), list(votes.items)[1:], votes.gold.set_index("item")["gold"].to_dict()) == (
        5,
        ["text", "batch", "majority"],
        {"1": "2"},
    )


def test_misleading_names_in_wide_tables(read, said):
    assert set(read("item,expert,student\n1,x,x\n2,y,x\n3,y,y\n").votes["annotator"]) == {"expert", "student"}
    assert list(read("item,label,a1,a2\n1,x,x,y\n2,y,y,x\n").items) == ["item", "label"]
    slots = read("item,rater1,label1,rater2,label2\n1,a,x,b,y\n2,b,y,a,x\n")
    assert triples(slots) == {("1", "a", "x"), ("1", "b", "y"), ("2", "b", "y"), ("2", "a", "x")}
    two_kinds = "item,kiwi,plum,fig,yam\n" + "".join(f"{n},c{n % 2},c{n % 2},{n % 3},{n % 3}\n" for n in range(12))
    assert re.search("(?s)--annotators kiwi,plum.*--annotators fig,yam", said(two_kinds))


def test_nested_json(read):
    nested = [{"id": 1, "text": "one", "votes": [{"worker": "a", "label": "x"}, {"worker": "b", "label": "y"}]}]
    by_item = {"1": {"a": "x", "b": "y"}, "2": {"a": "y", "b": "x"}}
    assert triples(read(json.dumps({"data": nested}))) == {("1", "a", "x"), ("1", "b", "y")}
    assert len(read(json.dumps(by_item)).votes) == 4


def test_a_row_id_is_not_taken_for_the_item(read):
    assert read("id,text,annotator,label\n1,one,a,x\n2,one,b,y\n").votes["item"].tolist() == ["one", "one"]


def test_rounds_merge(read, said):
    first = "item,text,annotator,label\n1,one,a,x\n2,two,a,x\n"
    assert triples(read(first, "item,annotator,label\n1,a,y\n")) == {("1", "a", "y"), ("2", "a", "x")}
    renumbered = "item,text,annotator,label\n1,two,b,y\n2,three,b,y\n"
    assert "--join-on text" in said(first, renumbered)
    joined = read(first, renumbered, join_on="text")
    assert triples(joined) == {("1", "a", "x"), ("2", "a", "x"), ("2", "b", "y"), ("2 (file 2)", "b", "y")}
    assert joined.items["text"].tolist() == ["one", "two", "three"]


HEAD = "item,annotator,label\n"
NUMBERED = "".join(f"{n // 3},{n % 5},{n % 2}\n" for n in range(90))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEAD, "a header and no votes"),
        (HEAD + "1,a,x\n,b,x\n", "line 3: this vote has no item"),
        (HEAD + "1,a,x\n2,a,x,y\n", "line 3 has more fields"),
        (HEAD + '1,a,"x\n2,a,y\n', "line 2: a quote opens"),
        (HEAD + "1,a,x\n2,a,y\n3,a,x|y\n", "line 4.*multi-label"),
        ('{"item": 1}\n{"item": ', "line 2, column 10: not valid JSON"),
        ("[" * 100_000, "nested deeper"),
        ("[" * 101 + "]" * 101, "nested deeper"),
        ("," * 60_000 + "x", "limits are 50,000 columns"),
        (NUMBERED, "cannot tell where the votes are.*--item"),
        ("doc,who,said\n1,a,x\n1,b,y\n2,a,x\n2,b,x\n", "cannot tell where the votes are"),
        (
            "item,cat,dog\n" + "".join(f"{n},{n % 4},{3 - n % 4}\n" for n in range(6)),
            "count the votes for classes: --layout counts",
        ),
        ("1,2,3\n3,1,2\n2,2,1\n1,3,3\n", "--header or --no-header"),
        (HEAD + "".join(f"{n},a,this is note number {n}\n" for n in range(30)), "free text"),
        (gzip.compress(LONG.encode())[:-9], "damaged or unfinished compressed"),
        (b"PAR1 nonsense", "damaged or unfinished Parquet"),
        (b"PK\x03\x04 nonsense", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0", r"old \.xls"),
        (LONG.encode() + b"9,a,caf\xe9\n", "line 8: not utf-8"),
        (xlsx(one=cells(LONG), two=cells(LONG)), "--sheet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "file",
)
def test_refusals_name_the_file_and_the_cause(said, content, message):
    assert re.search(f"(?s)Error: .*votes0.*{message}", said(content))


def test_a_command_that_takes_one_question_asks_which(said):
    content = "item,annotator,tone,topic\n1,a,x,p\n1,b,y,q\n"
    assert re.search("votes0.*several questions.*--label", said(content, command="compare"))


def test_flags_settle_what_is_ambiguous(read):
    assert (
        len(read(NUMBERED, layout="long").votes) == len(read(NUMBERED, item="1", annotator="2", label="3").votes) == 90
    )
    assert [len(read("1,2,3\n3,1,2\n2,2,1\n1,3,3\n", header=header).votes) for header in (True, False)] == [9, 12]
    assert read((HEAD + "1,a,да\n").encode("cp1251"), encoding="cp1251").classes == ["да"]
    with pytest.raises(InputError, match="Did you mean 'label'"):
        read(LONG, label="lable")


def test_size_is_measured_after_decompression(read, monkeypatch):
    monkeypatch.setattr(internals.limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        read(gzip.compress(b"0" * 20_000))


@given(st.text(',;\t"\n{}[]:ab1. ', max_size=40), st.sampled_from(["", HEAD, "id,a,b\n", '{"item": ', "[{"]))
def test_nothing_crashes(tmp_path_factory, tail, head):
    path = tmp_path_factory.mktemp("noise") / "votes"
    path.write_text(head + tail)
    try:
        with warnings.catch_warnings(action="ignore"):
            assert len(read_votes(path).votes)
    except InputError as error:
        assert str(path) in str(error)
