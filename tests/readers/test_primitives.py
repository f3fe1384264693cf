"""Records, patterns, renamed classes, and the tables that are no wide ones though they look so."""

import internals
import pandas as pd
import pydantic
import pytest

from softcrowd import InputError, SoftcrowdWarning, read_votes, soft_labels

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
LONG = "item,annotator,label\n1,a,x\n1,b,y\n2,a,y\n2,b,y\n"
VOTES = ["1 a x", "1 b y", "2 a y", "2 b y"]


def triples(found):
    return sorted(map(" ".join, found.votes[["item", "annotator", "label"]].to_numpy()))


@pytest.mark.parametrize(
    ("document", "options"),
    [
        (
            {"a": {"1": "x", "2": "y"}, "b": {"1": "y", "2": "y"}},
            {"records": "*.*", "annotator": "key 1", "item": "key 2"},
        ),
        (
            {
                "v": 2,
                "set": {"all": [{"id": n, "by": {"a": {"said": a}, "b": {"said": "y"}}} for n, a in ("1x", "2y")]},
            },
            {"records": "set.all.*.by.*", "annotator": "key 1"},
        ),
        (
            [{"id": 1, "chose": {"x": ["a"], "y": ["b"]}}, {"id": 2, "chose": {"x": [], "y": ["a", "b"]}}],
            {"records": "*.chose.*.*", "annotator": "chose", "label": "key 1"},
        ),
    ],
    ids=["keyed", "deep", "by class"],
)
def test_a_record_inherits_its_parents_fields_and_keys(read, document, options):
    assert triples(read(document, **options)) == VOTES


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("id,source_text,by_a,by_b\n1,one,x,y\n2,two,y,y\n", "by_{annotator}"),
        ("who,1/tone,2/tone\na,x,y\nb,y,y\n", "{item}/tone"),
        ("id,a.x,a.y,b.x,b.y\n1,1,0,0,1\n2,0,1,0,1\n", "{annotator}.{class}"),
        ("a:1,a:2,b:1,b:2\nx,y,y,y\n", "{annotator}:{item}"),
    ],
)
def test_a_pattern_splits_names_into_roles(read, text, pattern):
    assert triples(read(text, pattern=pattern)) == VOTES


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"records": "*.nothing.*"}, "no records at .*Its first has 'item'"),
        ({"records": "."}, "no records at"),
        ({"pattern": "{anotator}"}, "Did you mean 'annotator'"),
        ({"pattern": "plain"}, "names each role once"),
        ({"pattern": "z_{annotator}"}, "no column of votes fits"),
        ({"map": {"w": "x"}}, "Unknown class 'w'"),
        ({"map": "x"}, "OLD=NEW"),
    ],
)
def test_a_wrong_option_is_named(read, options, message):
    with pytest.raises(InputError, match=message):
        read(LONG, **options)


def test_classes_are_merged_in_votes_ticks_and_gold(read):
    found = read(LONG + "3,a,Z\n", map={"z": "x", "y": "why"})
    assert (found.classes, triples(found)[-2:]) == (["why", "x"], ["2 b why", "3 a x"])
    assert "--map z=x,y=why" in found.flags
    assert soft_labels(found, "standard", gold={"2": "z"}).loc["2", "x"] == 1
    assert triples(read(LONG + "3,a,x|z\n", map=["z=x"], scheme="multilabel"))[-1] == "3 a x"
    assert pydantic.TypeAdapter(internals.ReadOptions).validate_python({"map": {1: 0}}).new_names == {"1": "0"}


@pytest.mark.parametrize("names", [["item", "annotator", "label"], ["task", "worker", "label"]])
def test_a_tidy_frame_is_read_whatever_else_it_has(names):
    rows = [(n // 3, f"w{n % 3}", "xy"[n // 3 % 2], "xy"[n % 2], f"text of row {n}", n % 5, n) for n in range(60)]
    frame = pd.DataFrame(rows, columns=[*names, "guess", "text", "user", "id"])
    assert read_votes(frame).votes.to_numpy().tolist() == frame[names].astype(str).to_numpy().tolist()


def test_a_pattern_of_votes_counts_as_often_as_its_frequency_says(read):
    found = read("first,second,Freq\nx,x,5\nx,y,1\ny,x,0\ny,y,3\n")
    assert found.votes.groupby("item")["label"].sum().value_counts().to_dict() == {"xx": 5, "yy": 3, "xy": 1}
    crossed = read(",x,y\nx,5,1\ny,0,3\n")
    assert crossed.votes.groupby("item")["label"].sum().value_counts().to_dict() == {"xx": 5, "yy": 3, "xy": 1}


def test_columns_that_merely_share_small_numbers_are_no_annotators(read):
    text = "id,day,shelf,floor\n" + "".join(f"{n},{n % 2},{n // 2 % 3},{n // 6 % 4}\n" for n in range(96))
    with pytest.raises(InputError, match="cannot tell where the votes are"):
        read(text)
    assert len(read(text, layout="wide").votes) == 288


def test_ids_that_we_wrote_with_a_quote_mark_match_their_items(tmp_path):
    (tmp_path / "first.csv").write_text("item,text,annotator,label\n-a,=one,@ann,+\n=b,two,@ann,+y\n")
    (tmp_path / "next.csv").write_text("item,text,annotator,label\n'-a,'=one,'@bo,+\n'=b,two,'@ann,'+y\n")
    assert triples(read_votes([tmp_path / "first.csv", tmp_path / "next.csv"])) == [
        "-a @ann +",
        "-a @bo +",
        "=b @ann +y",
    ]


def test_one_column_of_texts_keeps_its_commas(tmp_path):
    (tmp_path / "new.csv").write_text('text\nLate, again\nFine, I guess\n"Good, really"\n')
    texts = internals.whole_sheet(tmp_path / "new.csv", {}).table["text"].tolist()
    assert texts == ["Late, again", "Fine, I guess", "Good, really"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251", "gbk", "utf-16"])
def test_an_encoding_is_found_and_named(tmp_path, encoding):
    one, other = {"cp1251": ("да", "нет"), "gbk": ("正面", "负面")}.get(encoding, ("naïve", "mäßig"))
    sentence = {"cp1251": "Это хороший день", "gbk": "今天的天气很好"}.get(encoding, "Déjà vu")
    text = "id,text,a,b\n" + "".join(f"{n},{sentence},{one},{other if n % 2 else one}\n" for n in range(10))
    (tmp_path / "votes").write_bytes(text.encode(encoding))
    found = read_votes(tmp_path / "votes")
    assert (set(found.classes), "utf-8" in found.summary) == ({one, other}, False)


def test_one_odd_cell_changes_no_other(tmp_path):
    (tmp_path / "votes").write_bytes("item,annotator,label\n\uff11,a,é\0\n1,b,y\n2.0E+00,a,y\n2,b,y\n".encode())
    assert triples(read_votes(tmp_path / "votes")) == ["1 a é", *VOTES[1:]]


def crowd(header, row):
    """Three of twelve raters agree on each of 60 things, numbered by ``n``."""
    rows = (row(n, f"w{(5 * n + k) % 12}", "xyz"[n * n // 7 % 3]) for n in range(60) for k in range(3))
    return "\n".join([header, *rows])


def test_a_condition_joins_the_item_though_nobody_sees_a_segment_twice(read):
    text = crowd("system,segment,rater,label", lambda n, who, label: f"s{n % 2},{n // 2},{who},{label}")
    assert read(text).reading["item"] == ("system", "segment")


def test_a_text_for_each_vote_is_a_note_only_if_the_votes_agree(read):
    text = crowd("id,rater,text,label", lambda n, who, label: f"{n},{who},what {who} thought of {n},{label}")
    assert read(text).votes["item"].nunique() == 60
    mixed = crowd("id,rater,text,label", lambda n, who, _: f"{n},{who},what {who} saw as {n},c{len(who) * n % 5}{who}")
    with pytest.raises(InputError, match="different texts in 'text'"):
        read(mixed)


def test_a_list_of_votes_to_buy_has_no_votes_yet(read):
    with pytest.raises(InputError, match="no column of answers"):
        read("item,annotator,reason\n1,a,split 1 for x to 1 for y\n2,a,split 1 for x to 1 for y\n")


def test_potato_as_its_manual_shows_it(read):
    state = {"user_id": "a", "instance_id_to_label_to_value": {"1": {"tone": {"labels": {"x": True}}}}}
    assert triples(read(state)) == ["1 a x"]


@pytest.mark.parametrize(
    "content",
    [
        "id,label1,label2,worker1_id,worker2_id\n1,x,y,a,b\n2,y,y,b,a\n",
        {"version": 1, "data": {"1": {"a": "x", "b": "y"}, "2": {"a": "y", "b": "y"}}},
    ],
    ids=["numbered slots", "keyed, under a key"],
)
def test_shapes_that_need_no_flag(read, content):
    assert triples(read(content)) == VOTES


def test_votes_as_pairs_and_with_spaces_between(read):
    labels = {n: ["xyz"[n % 3], "xyz"[n % 3], "xyz"[n % 2]] for n in range(20)}
    expected = sorted(f"{n} {who} {label}" for n, own in labels.items() for who, label in zip("abc", own, strict=True))
    assert (
        triples(read([{"id": n, "said": list(zip("abc", own, strict=True))} for n, own in labels.items()])) == expected
    )
    text = "id,votes\n" + "".join(f"{n},{' '.join(own)}\n" for n, own in labels.items())
    assert sorted(read(text).votes["label"]) == sorted(vote[-1] for vote in expected)


@pytest.mark.parametrize("gap", [".", "*", "na"])
def test_a_gap_among_numbers_is_no_vote(read, gap):
    assert read(f"id,r1,r2\n1,1,{gap}\n2,2,2\n3,1,1\n").classes == ["1", "2"]


def test_a_wide_table_is_read_though_one_annotator_opposes_the_others(read):
    text = "id,kiwi,plum,fig\n" + "".join(f"{n},{n % 2},{n % 2},{1 - n % 2}\n" for n in range(100))
    assert len(read(text).votes) == 300


def test_an_empty_text_is_let_through_to_be_predicted_on(saved):
    path = saved("new.csv", "id,text\n1,one\n2,\n3,\n")
    with pytest.warns(SoftcrowdWarning, match="2 items with an empty text"):
        ((items, _),) = internals.new_items(path, internals.InputColumns("text", ("text",)), None, {})
    assert items["text"].tolist() == ["one", "", ""]
