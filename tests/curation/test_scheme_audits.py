"""The audit of ratings, numbers, ticks and spans, and of several questions. The crowds are simulated."""

import json
import re

import krippendorff
import numpy as np
import pandas as pd
import pytest

import softcrowd
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
ITEMS = 120


def table(labels):
    """From a row an item and a column an annotator. None is no vote."""
    wide = pd.DataFrame(labels).rename_axis(index="item", columns="annotator").rename(columns=lambda n: f"a{n}")
    return wide.stack().dropna().rename("label").reset_index()


def flags(audit):
    people = audit.annotators
    return people[people["flag"] != ""].set_index("annotator")["flag"].to_dict()


def measured(people, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 1, ITEMS)
    return truth, truth[:, None] + rng.normal(0, 0.4, (ITEMS, people))


def ticked(people, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random((ITEMS, 1, 4)) < 0.3
    return truth[:, 0], truth ^ (rng.random((ITEMS, people, 4)) < 0.05)


def joined(ticks):
    return [["|".join(np.array(list("wxyz"))[row]) for row in item] for item in ticks]


def tagged(*annotators):
    """Each annotator is a list of sentences, and each sentence a string with a letter a token: O, or B and I."""
    rows = [
        (sentence, position, "w", f"a{who}", {"O": "O", "B": "B-X", "I": "I-X", "Y": "B-Y"}[tag])
        for who, sentences in enumerate(annotators)
        for sentence, tags in enumerate(sentences)
        for position, tag in enumerate(tags)
    ]
    return pd.DataFrame(rows, columns=["sentence", "position", "token", "annotator", "tag"])


def audit_spans(votes, **options):
    return softcrowd.audit(votes, scheme="spans", **options)


def test_alphas_equal_the_krippendorff_package():
    values = measured(4)[1]
    values[np.random.default_rng(1).random(values.shape) < 0.4] = np.nan
    steps = np.array([1, 2, 3, 5, 9, np.nan])[np.where(np.isnan(values), 5, np.digitize(values, [-1, 0, 0.5, 1]))]
    found = softcrowd.audit(table(steps), scheme="ordinal").agreement["value"]
    for name, level in (
        ("ordinal_alpha", "ordinal"),
        ("interval_alpha", "interval"),
        ("krippendorff_alpha", "nominal"),
    ):
        assert found[name] == pytest.approx(krippendorff.alpha(steps.T, level_of_measurement=level))
    values = values.round(1)
    alpha = softcrowd.audit(table(values), scheme="numeric").agreement.loc["interval_alpha"]
    assert alpha["low"] < alpha["value"] == pytest.approx(krippendorff.alpha(values.T)) != alpha["high"]

    ticks = ticked(3)[1]
    audit = softcrowd.audit(table(joined(ticks)), scheme="multilabel")
    by_class = [krippendorff.alpha(ticks[..., c].T.astype(int), level_of_measurement="nominal") for c in range(4)]
    assert audit.class_agreement["alpha"].tolist() == pytest.approx(by_class)
    sets = ticks @ 2 ** np.arange(4)

    def differing(one, other, **_):
        return np.bitwise_count(one.astype(int) ^ other.astype(int)).astype(float)

    expected = krippendorff.alpha(sets.T, level_of_measurement=differing)
    assert audit.agreement.loc["krippendorff_alpha", "value"] == pytest.approx(expected)


@pytest.mark.parametrize("scheme", ["ordinal", "numeric"])
def test_flags_on_a_scale(scheme):
    values = measured(9)[1]
    values[:, :5] = np.c_[values[:, 0] - 1, values[:, 1] + 1, values[::-1, 2], -values[:, 3], np.zeros(ITEMS)]
    audit = softcrowd.audit(table((values + 4).round(0 if scheme == "ordinal" else 2).clip(1, 7)), scheme=scheme)
    names = ["strict", "lenient", "near chance", "reverses the scale", "always one answer"]
    assert flags(audit) == {f"a{n}": name for n, name in enumerate(names)}
    people = audit.annotators
    assert people["offset"][[0, 1, 5]].tolist() == pytest.approx([-1, 1, 0], abs=0.2)
    assert set(people["advice"][5:]) == {"keep"}


def test_one_of_three_is_flagged_but_not_one_of_two():
    truth, values = measured(3)
    values[:, 0] += 1.5
    assert flags(softcrowd.audit(table(values), scheme="numeric")) == {"a0": "lenient"}
    pair = softcrowd.audit(table(values[:, :2]), scheme="numeric")
    assert (flags(pair), set(pair.annotators["advice"])) == ({}, {"unclear"})
    assert any("cannot show who is off" in note for note in pair.notes)
    assert flags(softcrowd.audit(table(values[:, :2]), scheme="numeric", gold=dict(enumerate(truth[:30])))) == {
        "a0": "lenient"
    }


def test_two_camps_are_not_flagged_and_gold_clears_the_one_who_is_right():
    truth, values = measured(4)
    values[:, 2:] += 1.5
    assert flags(softcrowd.audit(table(values), scheme="numeric")) == {}
    votes = table(values[:, 1:])
    assert flags(softcrowd.audit(votes, scheme="numeric")) == {"a0": "strict"}
    assert "a0" not in flags(softcrowd.audit(votes, scheme="numeric", gold=dict(enumerate(truth[:30]))))


def test_a_slip_of_the_finger_flags_nobody():
    values = 50 + 10 * measured(3)[1]
    values[7, 1] = 5500
    audit = softcrowd.audit(table(values), scheme="numeric")
    assert flags(audit) == {}
    assert re.search(r"5500 by 'a1' on '7'.* alpha is 0\.8", " ".join(audit.notes))


def test_flags_and_classes_of_ticks():
    truth, ticks = ticked(6)
    rng = np.random.default_rng(1)
    ticks[:, 0] |= rng.random(truth.shape) < 0.4
    ticks[:, 1] &= rng.random(truth.shape) < 0.4
    ticks[:, 2], ticks[:, 3, 0] = ticks[::-1, 2], False
    audit = softcrowd.audit(table(joined(ticks)), scheme="multilabel")
    assert flags(audit) == {"a0": "ticks too much", "a1": "ticks too little", "a2": "near chance"}
    assert audit.annotators["reason"][0].startswith(f"gives {ticks[:, 0].sum()} ticks")
    recall = audit.annotator_classes.set_index(["annotator", "class"])["recall"]
    assert (recall["a3", "w"], recall["a3", "x"] > 0.8) == (0, True)
    assert (audit.items["label"] == [row[0] for row in joined(truth[:, None])]).mean() > 0.85


def test_span_f1_by_hand():
    # Of a0's three spans a1 has one exactly, one with another edge, and one not at all. It also has one of its own.
    audit = audit_spans(tagged(["BIOB", "OOBO", "OOOO"], ["BIOO", "OOBI", "YOOO"]))
    assert audit.agreement["value"].to_dict() == pytest.approx({"span_f1": 2 / 6, "overlap_f1": 4 / 6})
    assert audit.class_agreement["span_f1"].tolist() == pytest.approx([2 / 5, 0])
    assert audit.pair_agreement.iloc[0].tolist() == pytest.approx(["a0", "a1", 3, 6, 2 / 6, 4 / 6])
    assert audit.annotators["extra_tokens"].tolist() == [-0.5, 0.5]


@pytest.mark.slow
def test_flags_of_spans():
    def marks(usual, odd="", share=0.0, seed=0):
        return [odd if chance < share else usual for chance in np.random.default_rng(seed).random(60)]

    good = [marks("BIOOBOOO", "BIOOOOOO", 0.1, seed) for seed in range(3)]
    faulty = [
        marks("BIOOBOOO", "OOOOOOOO", 0.6),
        marks("BIIOBIOO"),
        marks("BIOBBOBB"),
        marks("BIOOBOOO", "YOOOYOOO", 0.9),
    ]
    for bad, flag in zip(faulty, ("misses spans", "moves edges", "marks too much", "mistakes types"), strict=True):
        found = flags(audit_spans(tagged(bad, *good[:2])))
        assert list(found) == ["a0"]
        assert flag in found["a0"]
    assert flags(audit_spans(tagged(*good))) == flags(audit_spans(tagged(faulty[0], good[0]))) == {}
    gold = tagged(marks("BIOOBOOO")).drop(columns="annotator")
    assert flags(audit_spans(tagged(faulty[0], good[0]), gold=gold)) == {"a0": "misses spans"}


THIN = {
    "one vote each": "1,a,{0}\n2,b,{1}\n3,a,{1}\n",
    "one answer": "1,a,{0}\n1,b,{0}\n2,a,{0}\n2,b,{0}\n",
    "one annotator": "1,a,{0}\n2,a,{1}\n",
}
ANSWERS = {"ordinal": ("1", "2"), "numeric": ("1", "2.5"), "multilabel": ("x|y", ""), "spans": ("B-X", "O")}


@pytest.mark.parametrize(("scheme", "case"), [(scheme, case) for scheme in ANSWERS for case in THIN])
def test_thin_crowds_accuse_nobody(scheme, case, tmp_path, capsys):
    head = "sentence,annotator,tag,token\n" if scheme == "spans" else "item,annotator,label,text\n"
    (tmp_path / "votes.csv").write_text(head + THIN[case].format(*ANSWERS[scheme]).replace("\n", ",w\n"))
    assert main(["audit", str(tmp_path / "votes.csv"), "--scheme", scheme, "--out", str(tmp_path / "out")]) == 0
    said = capsys.readouterr().out
    assert "No annotator is flagged" in said
    assert re.search("undefined|rough", said)
    assert not re.search(r"\bnan\b", said)


def test_ratings_without_annotators_get_their_agreement():
    votes = pd.DataFrame({"id": [1, 2, 3], "ratings": [[1, 1, 2], [4, 5, 5], [3, 3, 3]]})
    expected = krippendorff.alpha(np.array(votes["ratings"].tolist()).T)
    for scheme in ("ordinal", "numeric"):
        audit = softcrowd.audit(votes, scheme=scheme, layout="lists")
        assert audit.annotators.empty
        assert audit.agreement.loc["interval_alpha", "value"] == pytest.approx(expected)


def test_one_page_shows_each_annotator_across_the_questions(tmp_path, capsys):
    values, ticks = measured(3)[1], ticked(3)[1]
    values[:, 2] += 1.5
    question = "<b>size"
    votes = table(values).rename(columns={"label": question})
    votes["topics"] = [json.dumps(label.split("|") if label else []) for label in table(joined(ticks))["label"]]
    votes["tone"] = np.where(values[:, :1].repeat(3) > 0, "glad", "sad")
    votes.to_csv(tmp_path / "votes.csv", index=False)
    picked = ["--questions", f"tone,{question},topics", "--scheme", f"{question}=numeric"]
    assert main(["audit", str(tmp_path / "votes.csv"), *picked, "--out", str(tmp_path)]) == 0
    assert f"Keep 1 of 3 annotators whose flag is only a leaning: 'a2' on '{question}'." in capsys.readouterr().out
    across = pd.read_csv(tmp_path / "annotator_questions.csv")
    assert across[f"verdict_{question}"].tolist() == ["keep", "keep", "lenient"]
    assert pd.read_csv(tmp_path / "items.csv")["question"].value_counts().tolist() == [ITEMS] * 3
    page = (tmp_path / "report.html").read_text()
    assert question not in page
    assert page.count("<img") == 3

    audits = softcrowd.audit(votes, questions=[question, "topics"], scheme={question: "numeric"})
    assert audits.across["flagged"].tolist() == [0, 0, 1]
    assert audits.questions["measure"].tolist() == ["interval_alpha", "krippendorff_alpha"]


def test_convabuse_from_its_raw_file(data):
    read = softcrowd.read_votes(data / "mirror/ConvAbuseEMNLPfull.csv", label="is_abuse", scheme="ordinal")
    alphas = softcrowd.audit(read).agreement["value"].round(2)
    assert alphas[["krippendorff_alpha", "ordinal_alpha", "interval_alpha"]].tolist() == [0.44, 0.66, 0.73]
