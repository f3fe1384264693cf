"""`softcrowd labels` for each scheme, and for several questions. The votes are invented."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import frame

from softcrowd import InputError, compare, read_votes, soft_labels
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
ALL = "where,topics,stars"
TEXTS = {"1": "To  New York, then Rome.", "2": "Nothing here."}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labels(source, *flags, out="out.csv"):
    if isinstance(source, pd.DataFrame):
        source.to_csv("votes.csv", index=False)
        source = "votes.csv"
    assert main(["labels", source, "--out", out, *flags]) == 0
    return pd.read_csv(out, keep_default_na=False) if out.endswith(".csv") else None


def studio_export():
    """Three annotators mark places, tick topics and rate. The third misses Rome."""

    def answers(task, who):
        places = [(4, 12), (19, 23)][: 1 if who == 3 else 2] if task == "1" else []
        values = [("where", "labels", {"start": start, "end": end, "labels": ["place"]}) for start, end in places]
        values += [("topics", "choices", {"choices": ["travel", "city"] if task == "1" else ["other"]})]
        values += [("stars", "rating", {"rating": int(task) + (who == 3)})]
        return [{"from_name": name, "to_name": "text", "type": kind, "value": value} for name, kind, value in values]

    tasks = [
        {
            "id": int(task),
            "data": {"text": text},
            "annotations": [{"completed_by": who, "result": answers(task, who)} for who in (1, 2, 3)],
        }
        for task, text in TEXTS.items()
    ]
    Path("studio.json").write_text(json.dumps(tasks))
    return "studio.json"


def test_a_scale_has_a_mean_and_a_median():
    votes = frame(("i", "a", "bad"), ("i", "b", "good"), ("i", "c", "fair"), ("j", "a", "bad"), ("j", "b", "good"))
    table = labels(votes, "--scheme", "ordinal", "--classes", "bad,fair,good", "--method", "median")
    assert list(table)[:9] == ["item", "label", "confidence", "tie", "p_bad", "p_fair", "p_good", "mean", "votes"]
    assert table[["label", "tie", "mean"]].to_numpy().tolist() == [["fair", False, 2], ["bad", True, 2]]


def test_numbers_have_an_estimate_and_its_sd(capsys):
    votes = frame(("i", "a", 1), ("i", "b", 3), ("j", "a", -4), ("j", "b", -2))
    table = labels(votes, "--scheme", "numeric", "--method", "mean")
    assert table.to_dict("list") == {"item": ["i", "j"], "label": [2, -3], "sd": [1, 1], "votes": [2, 2]}
    assert main(["labels", "votes.csv", "--scheme", "numeric", "--min-confidence", "0.9"]) == 1
    assert "the column sd" in capsys.readouterr().err


def test_an_empty_answer_is_a_vote_for_no_tick():
    votes = frame(
        ("i", "a", "=u|v"), ("i", "b", "=u|v"), ("i", "c", "v"), ("j", "a", ""), ("j", "b", ""), ("j", "c", "v")
    )
    flags = ["--scheme", "multilabel", "--method", "standard"]
    table = labels(votes, *flags)
    assert list(table) == ["item", "label", "p_=u", "p_v", "votes"]
    assert table["label"].tolist() == ["'=u|v", ""] and table["p_v"].tolist() == pytest.approx([1, 1 / 3])
    labels(votes, *flags, out="out.parquet")
    assert pd.read_parquet("out.parquet")["label"].map(list).tolist() == [["=u", "v"], []]
    assert labels(votes, *flags, "--min-confidence", "0.7").empty


@pytest.mark.parametrize("method", ["segments", "majority", "ds+segments"])
def test_spans_come_with_offsets_and_as_conll(method):
    flags = ["--label", "where", "--method", method]
    table = labels(studio_export(), *flags, "--spans", "spans.csv")
    assert list(table) == ["sentence", "position", "token", "label", "confidence", "p_O", "p_B-place", "p_I-place"]
    spans = pd.read_csv("spans.csv")
    assert spans.iloc[:, :5].to_numpy().tolist() == [[1, 4, 12, "New York", "place"], [1, 19, 23, "Rome", "place"]]
    assert spans["confidence"][0] >= spans["confidence"][1] > 0.5
    assert soft_labels("studio.json", method, label="where", output="spans")["text"].tolist() == ["New York", "Rome"]
    labels("studio.json", *flags, out="out.conll")
    assert Path("out.conll").read_text() == (
        "To\tO\nNew\tB-place\nYork\tI-place\n,\tO\nthen\tO\nRome\tB-place\n.\tO\n\nNothing\tO\nhere\tO\n.\tO\n\n"
    )


def test_unsure_sentences_are_held_back_whole():
    table = labels(studio_export(), "--label", "where", "--method", "standard", "--min-confidence", "0.9")
    assert table["token"].tolist() == ["Nothing", "here", "."] and len(pd.read_csv("out.held-back.csv")) == 7


def test_a_token_without_votes_stays_in_its_sentence():
    words = pd.DataFrame({"sentence": "s", "position": range(3), "token": list("uvw"), "tag": ["B-x", None, "O"]})
    table = soft_labels(words.merge(pd.DataFrame({"annotator": ["a", "b"]}), how="cross"), scheme="spans")
    assert table["label"].tolist() == ["B-x", "O", "O"] and table["confidence"].isna().tolist() == [False, True, False]


def test_several_questions_share_one_table():
    table = labels(studio_export(), "--questions", ALL, "--spans", "spans.csv")
    assert table.columns[0] == "question" and set(pd.read_csv("spans.csv")["question"]) == {"where"}
    by_question = table.groupby("question")["label"].agg(list).to_dict()
    assert by_question["topics"] == ["city|travel", "other"] and by_question["stars"] == ["1", "2"]
    assert by_question["where"] == labels("studio.json", "--label", "where", out="one.csv")["label"].tolist()
    labels("studio.json", "--questions", ALL, "--exclude", "3", "--method", "median", out="out.parquet")
    assert pd.read_parquet("out.parquet")["votes"].dropna().tolist() == [2] * 4
    assert (
        soft_labels(read_votes("studio.json", questions=ALL.split(",")))["question"].tolist()
        == table["question"].tolist()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"labels --questions {ALL} --out out.conll", "--label where"),
        ("labels --label topics --spans spans.csv", "no spans to write"),
        ("labels --label topics --method median", "cannot take votes of the scheme 'multilabel'"),
        ("labels --out one.csv --spans one.csv", "a file of its own"),
        ("fit --label topics --method joint --out model", "cannot take votes of the scheme 'multilabel'"),
    ],
)
def test_what_does_not_suit_the_scheme_is_refused(words, message, capsys):
    command, *flags = words.split()
    assert main([command, studio_export(), *flags]) == 1
    assert message in capsys.readouterr().err and list(Path().iterdir()) == [Path("studio.json")]


def test_compare_refuses_ticks():
    with pytest.raises(InputError, match="multilabel"):
        compare(frame(("i", "a", ["u", "v"]), ("i", "b", ["u"])), {"i": "u"})
