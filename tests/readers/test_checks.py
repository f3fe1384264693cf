"""Tables that are easy to misread. All are invented."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import internals
import numpy as np
import openpyxl
import pandas as pd
import pydantic
import pytest

from softcrowd import InputError, SoftcrowdWarning, read_votes

pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning")
LONG = "item,annotator,label\n1,a,x\n1,b,y\n2,a,y\n2,b,y\n"
VOTES = ["1 a x", "1 b y", "2 a y", "2 b y"]


def triples(found):
    return [" ".join(vote) for vote in found.votes[["item", "annotator", "label"]].to_numpy()]


def table(header, row, size=30):
    return header + "\n" + "".join(f"{row(n)}\n" for n in range(size))


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def records(row, size=12):
    return "".join(json.dumps({"id": n, **row(n)}) + "\n" for n in range(size))


REFUSED = {
    "times": (table("item,user,done", lambda n: f"{n // 2},{n % 2},2024-01-{n % 9 + 1:02} 10:00"), "dates or times"),
    "probabilities": (
        table("id,m1,m2", lambda n: f"{n},0.{n + 11}7,0.{n * 13 % 30 + 11}7"),
        "probabilities.*scheme='numeric'",
    ),
    "shares": (table("id,cat,dog", lambda n: f"{n},0.{n % 9 + 1},0.{9 - n % 9}"), "shares of classes.*whole counts"),
    "counts by name": ("id,yes,no\n1,3,0\n2,1,5\n3,9,1\n", "count the votes for classes: `layout='counts'`"),
    "packed": (table("item,user,said", lambda n: f"{n // 2},{n % 2},{n % 3}|{n % 2}|1"), "look like lists"),
    "flag for gold": (table("item,user,label,gold", lambda n: f"{n // 2},{n % 2},c{n % 3},false"), "shares no class"),
    "half a key": (table("doc,part,user,label", lambda n: f"{n // 10},{n // 2 % 5},{n % 2},{n % 3}"), "'doc', 'part'"),
    "a row a question": (
        table("item,aspect,user,label", lambda n: f"{n // 4},q{n // 2 % 2},{n % 2},{n % 3}"),
        "several questions, 'q0', 'q1'",
    ),
    "all lost": (table("item,user,label", lambda n: f"1,{n % 2},{n % 3}"), "most are lost"),
    "agreed label": (
        table("item,user,label,said", lambda n: f"{n // 2},{n % 2},c{n // 2 % 2},c{n % 3}"),
        "'label' is the same for all votes.*label='said'",
    ),
    "wide with a user": (
        table("id,user,label,a1,a2", lambda n: f"{n},u{n % 4},c{n % 2},c{n % 2},c{n % 3}"),
        r"annotators=\['a1', 'a2'\]",
    ),
    "one person's labels": (
        records(lambda n: {"labels": ["x", "y"][: n % 2 + 1]}),
        "each item's votes.*one annotator's ticks",
    ),
    "tags": (records(lambda n: {"tokens": ["a", "b"], "labels": ["O", "O"]}), "a tag for each"),
    "listed counts": (
        records(lambda n: {"votes": [n % 4, 3 - n % 4, 0]}),
        "counts each class's votes.*lists each item's",
    ),
    "uneven lists": (
        records(lambda n: {"annotators": ["a", "b"], "labels": ["x", "y"][: 1 if n == 7 else 2]}),
        "line 8: 'annotators' lists 2 annotators, but 'labels' lists 1",
    ),
    "two lists": (
        records(lambda n: {name: [{"user": "a", "label": "x"}] for name in ("tone", "topic")}),
        "several questions, 'tone', 'topic'",
    ),
    "two maps": (
        records(lambda n: {f"{name}_votes": {"a": name[: n % 2 + 3], "b": name[:3]} for name in ("tone", "topic")}),
        "several questions, 'tone_votes', 'topic_votes'",
    ),
    "two questions": (
        table("id,kiwi_rude,kiwi_true,plum_rude,plum_true", lambda n: f"{n},{n % 2},{n % 2},{n % 2},{n % 2}"),
        "'kiwi', 'plum' are annotators: `pattern='{annotator}_{question}'",
    ),
    "by chance": (
        table("id,kiwi,plum,fig,shelf", lambda n: f"{n},{n % 3},{n % 3},{n % 3},{n // 10}"),
        r"annotators=\['kiwi', 'plum', 'fig'\].*'shelf'",
    ),
    "items as columns": (table("id,Q1,Q2", lambda n: f"{n},c{n % 3},c{n % 3}"), "annotator-rows"),
    "damaged xz": (lzma.compress(LONG.encode())[:-20], "damaged or unfinished compressed"),
    "damaged bz2": (bz2.compress(LONG.encode())[:-20], "damaged or unfinished compressed"),
    "damaged zip": (zipped(a=LONG).replace(b"1,a,x", b"1,a,y"), "damaged zip"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(read, name):
    content, message = REFUSED[name]
    if message.startswith("several questions, "):  # those are all read
        assert ", ".join(map(repr, read(content))) in message
        return
    with pytest.raises(InputError, match=f"(?s)votes.*{message}"):
        read(content)


WARNED = {
    "another spelling": (
        table("id,kiwi,plum,fig", lambda n: f"{n},{['yes,yes,Y', 'no,no,N', 'no,yes,N'][n % 2 if n else 2]}"),
        "'fig' is left out",
    ),
    "another code": (
        table("id,kiwi,plum,fig", lambda n: f"{n},{['cat,cat,7', 'dog,dog,8', 'dog,cat,8'][n % 2 if n else 2]}"),
        "'fig' is left out",
    ),
    "row number": (table("id,book,page,user,label", lambda n: f"{n},b{n // 3},{n // 3},{n % 3},x"), "row number"),
    "a code for no vote": (table("id,a1,a2", lambda n: f"{n},{n % 3},{-99 if n == 4 else n % 3}"), "'-99'.*no vote"),
    "a score beside": (table("item,user,score,tone", lambda n: f"{n // 2},{n % 2},{n % 3},t{n % 4}"), "label='tone'"),
}


@pytest.mark.parametrize("name", WARNED)
def test_warned(read, name):
    content, message = WARNED[name]
    with pytest.warns(SoftcrowdWarning, match=f"(?s)votes.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "annotators"),
    [
        (
            table("id,Ann Gold,Bo Page,Cy Li", lambda n: f"{n},c{n % 3},c{n % 3},c{n % 3}"),
            ["Ann Gold", "Bo Page", "Cy Li"],
        ),
        (table("id,a1,a2,total", lambda n: f"{n},{n % 3},{n % 3},{n % 3 * 2}"), ["a1", "a2"]),
        (table("id,a1,a2,expert", lambda n: f"{n},{n % 3 - 1},{n % 3 - 1},{n % 2}"), ["a1", "a2", "expert"]),
        (table("id,r1_final,r2_final", lambda n: f"{n},{n % 3},{n % 3}"), ["r1_final", "r2_final"]),
        (table("participant,rater1,rater2", lambda n: f"p{n},{n % 3},{n % 3}"), ["rater1", "rater2"]),
        (table("id,text,label,a1,a2,Comments", lambda n: f"{n},t{n},c{n % 2},c{n % 2},c{n % 2},"), ["a1", "a2"]),
        (table("id,expert,crowd", lambda n: f'{n},"Yes, {n % 2}","Yes, {n % 2}"'), ["expert", "crowd"]),
        (table("id,bot1,bot2,bot3", lambda n: f"{n},c{n % 3},c{n % 3},c{n // 10}"), ["bot1", "bot2", "bot3"]),
        ("1,2,2\n2,1,1\n3,3,1\n4,1,1\n", ["2", "3"]),
        (",s1,s2,s3\nCoder A,1,2,2\nCoder B,1,2,1\n", ["Coder A", "Coder B"]),
    ],
    ids=range(10),
)
def test_sound_tables_are_read_without_a_word(read, content, annotators):
    assert list(read(content).votes["annotator"].unique()) == annotators


def test_naming_the_layout_turns_a_refusal_into_a_warning(read):
    with pytest.warns(SoftcrowdWarning) as said:
        assert len(read(REFUSED["all lost"][0], layout="long").votes) == 2
    assert "line 2: item '1', annotator '0', label '0'" in str(said[0].message)
    assert len(read(REFUSED["one person's labels"][0], layout="lists").votes) == 18
    assert len(read(REFUSED["listed counts"][0], layout="counts", label="votes", classes=list("xyz")).votes) == 36
    assert triples(read(REFUSED["two lists"][0], label="topic"))[0] == "0 a x"
    assert len(read(REFUSED["two maps"][0], label="tone_votes").votes) == 24


@pytest.mark.parametrize("item", [["doc", "part"], "doc,part", "1,2"])
def test_an_item_of_several_columns(read, item):
    found = read("doc,part,user,label\nd | 1,2,a,x\nd,1 | 2,a,y\nd,1 | 2,b,y\n", item=item)
    assert found.items.to_numpy().tolist() == [["d || 1 | 2", "d | 1", "2"], ["d | 1 || 2", "d", "1 | 2"]]
    wide = read("doc,part,a,b\n1,1,1,2\n1,2,2,2\n2,1,1,1\n", item=item)
    assert (triples(wide)[:2], list(wide.items)) == (["1 | 1 a 1", "1 | 1 b 2"], ["item", "doc", "part"])


def test_options_keep_their_form_in_a_config():
    adapter = pydantic.TypeAdapter(internals.ReadOptions)
    for given, stored in (("x", "x"), (2, "2"), (["a", 2], ["a", "2"])):
        options = adapter.validate_python({"item": given})
        assert adapter.dump_python(options, mode="json", exclude_defaults=True) == {"item": stored}
    with pytest.raises(InputError, match="`label=` takes one value"):
        read_votes(pd.DataFrame(), label=["tone", "topic"])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(a=data)])
def test_compressed(read, pack):
    assert triples(read(pack(LONG.encode()))) == VOTES


def test_archives_and_folders(read, tmp_path):
    head = "item,annotator,label\n"
    rounds = {"round10.csv": head + "1,a,x\n", "round2.csv": LONG.replace("1,a,x", "1,a,y"), "__MACOSX/._a": "\0"}
    with pytest.warns(SoftcrowdWarning) as said:
        assert sorted(triples(read(zipped(**rounds, README="Hello")))) == VOTES
    assert "left out: 'README'" in str(said[0].message)
    assert triples(read(zipped(**rounds), sheet="round10")) == ["1 a x"]
    for who, labels in (("a", "xy"), ("b", "yy")):
        (tmp_path / "people" / who).mkdir(parents=True)
        (tmp_path / "people" / who / "labels.csv").write_text("id,text,tone\n1,one,{}\n2,two,{}\n".format(*labels))
    assert sorted(triples(read_votes(tmp_path / "people", annotator_from_file=True))) == VOTES
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="empty holds no file of votes"):
        read_votes(tmp_path / "empty")


def test_a_file_an_annotator_with_a_misleading_name(read):
    files = {f"{who}.csv": f"id,category,tone\n1,news,{tone}\n2,blog,y\n" for who, tone in ("ax", "by")}
    with pytest.raises(InputError, match=r"taken from 'category'.*label='tone'"):
        read(zipped(**files), annotator_from_file=True)
    assert sorted(triples(read(zipped(**files), annotator_from_file=True, label="tone"))) == VOTES


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LONG + "Total,,4\n", {}),
        (LONG + "Total:,2,4\nMean,,1.5\n", {}),
        ("id,a,b\n1,x,y\n2,y,y\nGrand total,2,2\n", {}),
        ("rater,1,2\na,x,y\nb,y,y\nTotal,2,2\n", {}),
        ("HITId,WorkerId,AssignmentStatus,Answer.t\n1,a,A,x\n1,b,A,y\n2,a,A,y\n2,b,A,y\nTotal,,,4\n", {}),
        ("id,x,y,All\n1,1,1,2\n2,0,2,2\nAll,1,3,4\n", {"layout": "counts"}),
    ],
    ids=range(6),
)
def test_totals_are_no_votes(read, content, options):
    found = read(content, **options)
    assert sorted(found.votes["item"] + found.votes["label"]) == ["1x", "1y", "2y", "2y"]
    assert "of totals" in found.summary


def test_an_item_may_be_called_total(read):
    assert triples(read("word,annotator,label\ncat,1,1\ncat,2,2\ntotal,1,2\n"))[-1] == "total 1 2"


def test_counts(read):
    found = read("n_cat,n_dog,n_owl\n2,1,0\n,3,0\n", layout="counts")
    assert (found.anonymous, found.classes, len(found.votes)) == (True, ["cat", "dog", "owl"], 6)
    frame = pd.DataFrame({"item": ["a"], "x": [2], "y": [1]})
    assert len(read_votes([frame, frame], layout="counts").votes) == 6
    with pytest.raises(InputError, match=r"line 3: 'x' is '0\.5', not a count"):
        read("id,x,y\n1,1,2\n2,0.5,1\n", layout="counts")
    with pytest.raises(InputError, match="limit is 50,000,000"):
        read("id,x,y\n1,999999999,2\n", layout="counts")
    with pytest.warns(SoftcrowdWarning, match="add up evenly without 'shelf'"):
        assert read(table("id,x,y,shelf", lambda n: f"{n},{n % 4},{3 - n % 4},{n % 7}"), layout="counts").classes == [
            "x",
            "y",
        ]


def test_lists_as_libraries_save_them(read):
    frame = pd.DataFrame({"id": [1, 2], "annotators": [np.array(["a", "b"])] * 2})
    frame["labels"] = [np.array(["x", "y"]), np.array(["y", "y"])]
    assert triples(read_votes(frame)) == triples(read(frame.to_csv(index=False))) == VOTES
    nested = pd.DataFrame({"post_id": [1, 2], "image": [{"bytes": b"\x89", "path": "p.png"}] * 2})
    nested["annotators"] = [{"annotator_id": ["a", "b"], "label": list(labels)} for labels in ("xy", "yy")]
    assert triples(read(nested.to_parquet())) == VOTES
    agreed = records(lambda n: {"label": "y", "votes": [{"user": "a", "label": "x"}, {"user": "b", "label": "y"}]}, 2)
    assert triples(read(agreed))[:2] == ["0 a x", "0 b y"]


def test_merged_cells(read):
    book = openpyxl.Workbook()
    for row in (["Round one"], ["id", "a", "b"], [1, "x", "y"], [2, "y"]):
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("B4:C4")
    book.save(buffer := io.BytesIO())
    assert triples(read(buffer.getvalue())) == VOTES


def test_where(read):
    text = "item,task,annotator,label\n1,p,a,x\n1,q,a,y\n2,r,a,y\n"
    assert triples(read(text, where=["task=p", "task=r"])) == ["1 a x", "2 a y"]
    with pytest.raises(InputError, match="Unknown value of task 's'"):
        read(text, where="task=s")
    with pytest.raises(InputError, match="takes a column and a value"):
        read(text, where="task")


def test_columns_that_share_values_by_chance_hide_no_votes(read):
    flags = records(lambda n: {"is_reply": n % 2, "has_link": n % 3 // 2, "labels": ["x", "x", "y"]})
    assert read(flags).classes == ["x", "y"]
    wide = table("id,shelf,difficulty,a1,a2", lambda n: f"{n},{n % 5},{n % 4},c{n % 3},c{n % 3}")
    assert set(read(wide).votes["annotator"]) == {"a1", "a2"}
    with pytest.raises(InputError, match=r"cannot tell where the votes are.*`item=`"):
        read("annotator,trial,label\na,0,x\na,1,y\n")
