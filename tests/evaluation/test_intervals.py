"""`evaluate` with intervals, slices, groups and a paired difference, on simulated predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import precision_recall_fscore_support
from statsmodels.stats.proportion import proportion_confint
from support import scheme_crowd

from softcrowd import InputError, SoftcrowdWarning, evaluate, soft_labels
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning")
CLASSES = np.array(["a", "b", "c"])


def predicted(items=400, seed=0, shared=0.0):
    """Ten items share a prompt, and with it so much of their difficulty."""
    rng = np.random.default_rng(seed)
    gold, ease = rng.integers(3, size=items), 1.5 + shared * rng.normal(size=items // 10).repeat(10)
    probs = special.softmax(ease[:, None] * np.eye(3)[gold] + rng.normal(size=(items, 3)), axis=1)
    return pd.DataFrame(probs, columns=CLASSES), pd.Series(CLASSES[gold]).rename_axis("item")


def test_the_table_has_the_plain_scores_and_each_classs():
    probs, gold = predicted()
    table, plain = evaluate(probs, gold, intervals=True).set_index("metric"), evaluate(probs, gold)
    assert table["value"][plain.index].tolist() == pytest.approx(plain.tolist())
    assert (table["low"] <= table["value"]).all() and (table["value"] <= table["high"]).all()
    precision, recall, *_ = precision_recall_fscore_support(gold, probs.idxmax(axis=1))
    assert table["value"].filter(regex="precision|recall").tolist() == pytest.approx([*precision, *recall])
    wilson = proportion_confint(plain["accuracy"] * 400, 400, method="wilson")
    assert table.loc["accuracy", ["low", "high"]].tolist() == pytest.approx(wilson)


def test_a_perfect_score_on_few_items_is_not_certain():
    probs, _ = predicted(20)
    table = evaluate(probs, probs.idxmax(axis=1).tolist(), intervals=True).set_index("metric")
    assert table.loc["accuracy", "value"] == 1
    assert table.loc[["accuracy", "f1"], "low"].max(skipna=False) < 0.85


@pytest.mark.slow
def test_intervals_hold_only_if_they_redraw_whole_prompts():
    true, held = evaluate(*predicted(100_000, 99, 2.0))[["accuracy", "nll"]], {False: [], True: []}
    for seed in range(60):
        probs, gold = predicted(300, seed, 2.0)
        for grouped in held:
            group = pd.Series(range(300)) // 10 if grouped else None
            table = evaluate(probs, gold, intervals=True, group=group).set_index("metric").loc[true.index]
            held[grouped].append(true.between(table["low"], table["high"]).mean())
    assert np.mean(held[False]) < 0.8 < 0.9 < np.mean(held[True])


def test_a_paired_difference_is_surer_than_either_score():
    probs, gold = predicted()
    worse = probs.copy()
    worse[:40] = probs[:40].to_numpy()[:, [1, 2, 0]]
    table = evaluate(probs, gold, against=worse[::-1]).query("metric == 'accuracy'")
    ours, theirs, gap = (row for _, row in table.iterrows())
    assert gap["difference"] and gap["value"] == pytest.approx(ours["value"] - theirs["value"])
    assert gap["low"] > 0 and ours["low"] < theirs["high"]
    with pytest.warns(SoftcrowdWarning) as said:
        assert set(evaluate(probs, gold, against=worse[:100])["items"]) == {100}
    assert "100 that they share" in str(said[-1].message)


def test_the_command_scores_labels_slices_and_votes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    probs, gold = predicted()
    probs.rename_axis("id").to_csv("probs.csv")
    probs.idxmax(axis=1).rename("prediction").rename_axis("id").to_csv("labels.csv")
    gold.to_frame("gold").assign(topic=["x", "y"] * 200, prompt=np.arange(400) // 10).to_csv("gold.csv")
    gold.rename("label").reset_index().assign(annotator="someone").to_csv("votes.csv", index=False)
    words = ["evaluate", "probs.csv", "labels.csv", "--gold", "gold.csv", "--votes", "votes.csv", "--by", "topic"]
    assert main([*words, "--group", "prompt", "--out", "scores.csv"]) == 0
    value = pd.read_csv("scores.csv").set_index(["file", "slice", "metric"])["value"].sort_index()
    assert value["probs.csv", "x", "accuracy"] == pytest.approx(evaluate(probs[::2], gold[::2])["accuracy"])
    assert value["probs.csv", "all", "cross_entropy"] == pytest.approx(value["probs.csv", "all", "nll"])
    assert value["probs.csv - labels.csv", "y", "f1"] == 0
    assert "nll" not in value["labels.csv", "all"]
    assert f"{value['probs.csv', 'y', 'accuracy']:.1%}" in capsys.readouterr().out
    for more, problem in ((["--group", "promt"], "Did you mean 'prompt'"), (["--out", "gold.csv"], "overwritten")):
        assert main([*words, *more]) == 1
        assert problem in capsys.readouterr().err


def test_a_slice_needs_one_value_for_every_item():
    probs, gold = predicted(40)
    with pytest.raises(InputError, match="no value for 30 of the 40 items"):
        evaluate(probs, gold, by=dict.fromkeys(range(10), "x"))


@pytest.mark.parametrize("scheme", ["ordinal", "numeric", "multilabel", "spans"])
def test_every_scheme_has_intervals(scheme):
    votes, gold, options = scheme_crowd(scheme, 60, 5, 3, 0.6)
    labels = soft_labels(votes, **options, output="table")
    table, plain = evaluate(labels, gold, intervals=True).set_index("metric"), evaluate(labels, gold)
    assert table["value"][plain.index].tolist() == pytest.approx(plain.tolist())
    assert (table["low"] < table["high"])[plain.index].all()
