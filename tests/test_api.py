"""`read_votes` and `evaluate`, what every function takes, and how messages name options."""

import internals
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import ROOT, simulate

import softcrowd
from softcrowd import InputError, SoftcrowdWarning
from softcrowd.cli import main

REVIEWS = ROOT / "examples" / "reviews" / "votes.csv"


def test_every_function_takes_a_path_a_reading_or_a_frame(tmp_path):
    read = softcrowd.read_votes(REVIEWS)
    assert (list(read.votes), list(read.items), list(read.gold)) == (
        ["item", "annotator", "label"],
        ["item", "date", "text"],
        ["item", "gold"],
    )
    assert "495 votes, 165 items" in read.summary
    pd.testing.assert_frame_equal(softcrowd.read_votes(pd.read_csv(REVIEWS)).votes, read.votes)
    main(["labels", str(REVIEWS), "--out", str(tmp_path / "labels.parquet")])
    from_shell = pd.read_parquet(tmp_path / "labels.parquet").filter(like="p_").to_numpy()
    for source in (REVIEWS, str(REVIEWS), read, read.votes):
        assert softcrowd.soft_labels(source, gold=read.gold).to_numpy() == pytest.approx(from_shell)
        assert len(softcrowd.audit(source).annotators) == 5


def test_an_exports_gold_counts_as_it_does_in_the_shell(tmp_path):
    (path := tmp_path / "v.csv").write_text("item,annotator,label,gold\n1,a,x,y\n1,b,x,y\n2,a,y,\n2,b,y,\n3,a,x,\n")
    assert softcrowd.read_votes(path).gold.to_numpy().tolist() == [["1", "y"]]
    assert softcrowd.soft_labels(path, "standard").loc["1", "y"] == 1
    assert softcrowd.soft_labels(path, "standard", no_gold=True).loc["1", "y"] == 0


def test_the_audit_of_a_file_sees_its_repeated_votes(tmp_path):
    votes = simulate(60, 3, 3)[0]
    pd.concat([votes, votes[votes["annotator"] == 0]]).to_csv(tmp_path / "v.csv", index=False)
    with pytest.warns(SoftcrowdWarning, match="repeats"):
        people = softcrowd.audit(tmp_path / "v.csv").annotators
    assert people[["votes", "repeated_items", "self_consistency"]].iloc[0].tolist() == [60, 60, 1]


def test_a_message_names_an_option_in_its_callers_terms(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a --b.csv").write_text("item,annotator,label,gold\n1,a,x,x\n1,b,y,y\n")
    assert main(["labels", "a --b.csv"]) == 1
    assert capsys.readouterr().err.endswith("or pass --no-gold.\n")
    with pytest.raises(InputError, match=r"or pass `no_gold=True`\.$"):
        softcrowd.read_votes("a --b.csv")
    with pytest.raises(InputError, match=r"or pass `read: \{no_gold: true\}`\.$"):
        internals.Plan(internals.load_study({"own_tasks": {"t": {"votes": "a --b.csv", "test": {"by": "random"}}}}))
    with pytest.raises(InputError, match=r"Unknown option 'lable'. Did you mean 'label'"):
        softcrowd.read_votes("a --b.csv", lable="x")


def test_evaluate_agrees_with_scikit_learn_in_every_form(tmp_path):
    rng = np.random.default_rng(0)
    probs = rng.dirichlet([1, 1, 1], 300)
    gold = (probs.cumsum(axis=1) < rng.random((300, 1))).sum(axis=1)
    scores = softcrowd.evaluate(probs, gold)
    assert list(scores.index) == ["accuracy", "f1", "nll", "cll", "ece"]
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(gold, probs.argmax(axis=1)))
    assert scores["f1"] == pytest.approx(metrics.f1_score(gold, probs.argmax(axis=1), average="macro"))
    assert scores["nll"] == pytest.approx(metrics.log_loss(gold, probs))
    assert scores["cll"] == pytest.approx(scores["nll"], abs=0.05)

    names, ids = np.array(["z", "a", "m"]), [f"i{n}" for n in range(300)]
    frame, known = pd.DataFrame(probs, ids, names), pd.Series(names[gold], ids)
    table = frame.add_prefix("p_").assign(label="z", confidence=1).reset_index(names="item")
    table.to_csv(tmp_path / "p.csv", index=False)
    known.rename("gold").rename_axis("item").to_csv(tmp_path / "g.csv")
    forms = [
        (frame, known[::-1]),
        (frame, list(known)),
        (table, known.to_dict()),
        (tmp_path / "p.csv", tmp_path / "g.csv"),
    ]
    for form in forms:
        pd.testing.assert_series_equal(softcrowd.evaluate(*form), scores)


def test_a_column_of_the_test_frame_is_not_matched_by_its_row_numbers():
    test = pd.DataFrame({"item": [1, 2, 3], "gold": ["x", "y", "x"]})
    probs = pd.DataFrame({"x": [0.9, 0.1, 0.9], "y": [0.1, 0.9, 0.1]}, test["item"])
    for gold in (test["gold"], test[["gold"]], test, test.set_index("item")["gold"][::-1]):
        assert softcrowd.evaluate(probs, gold)["accuracy"] == 1


def test_ece_and_tvd_by_hand():
    probs = pd.DataFrame({"x": [0.9, 0.9, 0.3, 0.3], "y": [0.1, 0.1, 0.7, 0.7]})
    votes = pd.DataFrame({"item": [0, 0, 2], "annotator": ["a", "b", "a"], "label": ["x", "y", "y"]})
    scores = softcrowd.evaluate(probs, list("xyyy"), votes=votes)
    assert scores[["ece", "tvd"]].tolist() == pytest.approx([(0.4 + 0.3) / 2, (0.4 + 0.3) / 2])


def test_an_impossible_gold_class_is_pointed_out():
    votes, truth = simulate()
    soft = softcrowd.soft_labels(votes, "majority")
    with pytest.warns(SoftcrowdWarning, match=r"smoothing=0.01"):
        assert softcrowd.evaluate(soft, truth)["nll"] > 1
    assert softcrowd.evaluate(soft, truth, smoothing=0.01)["nll"] < 0.5


@pytest.mark.parametrize(
    ("probs", "gold", "message"),
    [
        ([[2.0, -1.0]], [0], "are not probabilities"),
        ([[0.5, 0.5]], [0, 1], "one class for each of the 1 items"),
        ([[0.5, 0.5]], ["cat"], "Name the columns for the classes"),
        (pd.DataFrame([[0.5, 0.5]], ["a"]), {"b": 0}, "No item of gold has probabilities"),
        ([0.5, 0.5], [0, 1], "a column a class"),
    ],
)
def test_what_cannot_be_evaluated(probs, gold, message):
    with pytest.raises(InputError, match=message):
        softcrowd.evaluate(probs, gold)
