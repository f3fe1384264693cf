"""`compare`, on simulated crowds."""

import internals
import numpy as np
import pandas as pd
import pytest
from support import simulate

import softcrowd
from softcrowd.cli import main
from softcrowd.evaluation.paired import paired_scores, sign_test


def labels(right, items=200):
    """Soft labels for items of class 0, which are right on the items ``right``."""
    return np.where(np.isin(np.arange(items), right)[:, None], [0.8, 0.2], [0.3, 0.7])


def test_the_scores_are_those_of_labels_made_without_the_gold():
    votes, truth = simulate(150, votes=3, skill=0.7)
    gold = pd.Series(truth[:80])
    table = softcrowd.compare(votes, gold)
    assert {"majority", "agg", "ds", "calibrated"} <= set(table.index)
    assert not {"joint", "crowdlab", "graded"} & set(table.index)
    assert table.index[table["recommended"]].tolist() == [table.attrs["recommended"]]
    for method in ("majority", "ds", "calibrated"):
        soft = softcrowd.soft_labels(votes, method)
        expected = softcrowd.evaluate(soft, gold, smoothing=1e-12)
        expected["nll"] = softcrowd.evaluate(soft, gold, smoothing=0.01)["nll"]
        for score in ("accuracy", "f1", "nll", "ece"):
            if score != "ece" or method == "calibrated":  # a confidence of exactly 1 or 2/3 lies on a bin's edge
                assert table.loc[method, score] == pytest.approx(expected[score])
            difference = table.loc[method, score] - table.loc["calibrated", score]
            assert table.loc[method, f"{score}_difference"] == pytest.approx(difference)
            assert table.loc[method, f"{score}_low"] - 1e-9 <= difference <= table.loc[method, f"{score}_high"] + 1e-9


def test_the_gold_reaches_neither_joint_nor_its_head():
    votes, truth = simulate(90, votes=2, skill=0.7)
    features = np.random.default_rng(1).normal(size=(90, 3)) + 3 * np.eye(3)[truth]
    table = softcrowd.compare(votes, pd.Series(truth), items=features)
    blind = softcrowd.evaluate(softcrowd.soft_labels(votes, "joint", items=features), pd.Series(truth), smoothing=0.01)
    assert table.loc["joint", "nll"] == pytest.approx(blind["nll"])
    assert table.attrs["recommended"] == "joint"


def test_only_a_clear_lead_moves_the_recommendation():
    gold, usual, recommend = np.zeros(200, int), labels(range(150)), internals.recommend
    assert sign_test(5, 0) == pytest.approx(1 / 32)
    assert recommend({"calibrated": usual, "ds": labels(range(155))}, gold, "calibrated") == "calibrated"
    assert recommend({"calibrated": usual, "ds": labels(range(20, 180))}, gold, "calibrated") == "calibrated"
    both = {"calibrated": usual, "ds": labels(range(158)), "mace": labels(range(165))}
    assert recommend(both, gold, "calibrated") == "mace"
    assert recommend({"calibrated": usual, "joint": labels(range(151))}, gold, "calibrated") == "joint"
    assert recommend({"calibrated": usual, "joint": labels(range(149))}, gold, "calibrated") == "calibrated"


def test_equal_labels_on_a_little_gold_are_not_called_surely_equal():
    row = paired_scores({"a": labels(range(15), 20), "b": labels(range(15), 20)}, np.zeros(20, int), "a", 0).loc["b"]
    assert row["accuracy_low"] < -0.1 < 0.1 < row["accuracy_high"]
    assert row["f1_low"] < -0.1


def test_a_crowd_that_swaps_the_classes_is_sent_to_calibrated_with_the_gold():
    votes, truth = simulate(200, 3, 3, 2, [0.9, 0.15, 0.15])
    table = softcrowd.compare(votes, pd.Series(truth[:100]))
    assert table["accuracy"].max() < 0.5
    assert table.attrs["recommended"] == "calibrated"
    assert "with `gold=`" in table.attrs["notes"][0]


def test_an_ordinal_scale_is_compared_with_its_own_default():
    votes, truth = simulate(60, votes=3, classes=4)
    assert softcrowd.compare(votes, pd.Series(truth), scheme="ordinal").attrs["baseline"] == "graded"


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    votes, truth = simulate(60, votes=3)
    votes.to_csv("votes.csv", index=False)
    votes.drop_duplicates("item").to_csv("lone.csv", index=False)
    votes.assign(gold=truth[votes["item"]]).to_csv("known.csv", index=False)
    assert main(["compare", "known.csv", "--out", "table.csv"]) == 0
    printed, table = capsys.readouterr(), pd.read_csv("table.csv")
    assert "Warning" not in printed.err
    assert "* calibrated" in printed.out
    assert "Use --method calibrated." in printed.out
    assert table["method"][table["recommended"]].tolist() == ["calibrated"]
    assert table["accuracy"].max() < 1
    for words, problem in (
        (["lone.csv"], "--gold"),
        (["known.csv", "--scheme", "numeric"], "one class a vote"),
        (["known.csv", "--out", "known.csv"], "overwritten"),
    ):
        assert main(["compare", *words]) == 1
        assert problem in capsys.readouterr().err
