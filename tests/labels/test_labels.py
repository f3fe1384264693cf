import internals
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import special
from support import frame, simulate

from softcrowd import InputError, SoftcrowdWarning, read_votes, soft_labels
from softcrowd.evaluation.metrics import smoothed_nll
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import crowd_of
from softcrowd.labels.methods import ds

PAPER_METHODS = ["standard", "softmax", "wawa", "zbs", "ds", "glad", "mace"]
# The paper's Tables 1 and 2, in the order of PAPER_METHODS, then agg.
ACCURACY = {
    "rte": [91.88, 91.88, 92.12, 92.12, 92.75, 92.62, 92.50, 92.88],
    "pos": [79.85, 79.85, 79.91, 79.96, 78.72, 80.07, 80.02, 80.05],
}
NLL = {
    "rte": [0.355, 0.273, 0.305, 0.304, 0.323, 0.235, 0.291, 0.226],
    "pos": [1.004, 0.834, 1.002, 1.002, 1.325, 1.174, 1.261, 0.871],
}


@pytest.mark.parametrize(("name", "engine"), [("rte", "native"), ("pos", "native"), ("rte", "crowdkit")])
def test_tables_1_and_2_match_the_paper(real_task, name, engine):
    task = real_task(name)
    soft = [soft_labels(task.votes, method, classes=task.classes, engine=engine) for method in PAPER_METHODS]
    soft.append(sum(soft) / 7)
    gold = soft[0].columns.get_indexer(task.items.set_index("item")["gold"][soft[0].index])
    assert [100 * (top_class(q.to_numpy()) == gold).mean() for q in soft] == pytest.approx(ACCURACY[name], abs=0.4)
    assert [smoothed_nll(q.to_numpy(), gold) for q in soft] == pytest.approx(NLL[name], abs=0.01)


def test_counting_methods_by_hand():
    votes = frame((1, "a", "x"), (1, "b", "x"), (1, "c", "y"), (2, "a", "y"), (2, "c", "x"))
    assert soft_labels(votes, "standard").to_numpy() == pytest.approx(np.array([[2 / 3, 1 / 3], [0.5, 0.5]]))
    assert soft_labels(votes, "softmax").loc[1, "x"] == pytest.approx(np.e / (np.e + 1))
    assert soft_labels(votes, "majority").to_numpy().tolist() == [[1, 0], [1, 0]]
    assert soft_labels(votes, "majority", classes=["y", "x"]).loc[2, "y"] == 1
    # The majority is x twice, so the skills are 1/2, 1 and 1/2.
    assert soft_labels(votes, "wawa")["x"].tolist() == pytest.approx([0.75, 0.5])


def test_averages():
    votes, _ = simulate()
    parts = {method: soft_labels(votes, method) for method in PAPER_METHODS}
    assert_frame_equal(soft_labels(votes, "agg"), sum(parts.values()) / 7)
    assert_frame_equal(soft_labels(votes, "glad+ds"), (parts["ds"] + parts["glad"]) / 2)
    assert len(set(internals.subsets(PAPER_METHODS))) == 120


@pytest.mark.slow
@pytest.mark.parametrize("method", ["standard", "wawa", "zbs", "ds", "glad", "mace"])
def test_the_engines_agree_on_input_that_breaks_crowdkit(method):
    votes, _ = simulate(40, 6, 4, skill=0.75, seed=3)
    votes = votes.assign(label=np.array(["task", "b", "a"])[votes["label"]]).sample(frac=1, random_state=0)
    native, theirs = (
        soft_labels(votes.astype("string[pyarrow]"), method, engine=e).to_numpy() for e in ("native", "crowdkit")
    )
    assert theirs == pytest.approx(native, abs=0.02 if method in ("glad", "mace") else 1e-6)


@pytest.mark.slow
def test_crowdkit_underflow_is_a_clear_error():
    votes, _ = simulate(2, 4000, 4000, skill=0.5)
    with pytest.raises(InputError, match="Use `engine='native'`"):
        soft_labels(votes, "mace", engine="crowdkit")


def test_cells_match_dense_arithmetic():
    crowd = crowd_of(read_votes(simulate(50, classes=4, skill=0.4)[0]))
    scores = np.random.default_rng(0).normal(0, 5, len(crowd.cells.item))
    expected = special.softmax(crowd.cells.dense(scores), axis=1)[crowd.cells.item, crowd.cells.label]
    assert crowd.cells.posterior(scores[:, None])[:, 0] == pytest.approx(expected)


def test_the_last_repeat_counts_and_missing_labels_are_no_votes():
    votes = frame((1, "a", "x"), (1, "a", "y"), (1, "a", None), (1, "b", "y"), (2, "a", "x"), (3, "a", None))
    with pytest.warns(SoftcrowdWarning, match="The last counts"):
        assert soft_labels(votes, "standard").to_dict("index") == {1: {"x": 0, "y": 1}, 2: {"x": 1, "y": 0}}


@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
def test_majority_table_shows_ties():
    table = soft_labels(frame(("i", "a", "x"), ("i", "b", "y"), ("j", "a", "y")), "majority", output="table")
    shown = table[["item", "label", "confidence", "tie", "p_x", "p_y"]]
    assert shown.to_numpy().tolist() == [["i", "x", 0.5, True, 1, 0], ["j", "y", 1, False, 0, 1]]


@pytest.mark.parametrize(
    ("votes", "options", "message"),
    [
        (frame((1, 1, 1)), {"method": "mase"}, "Did you mean 'mace'"),
        (frame((1, 1, 1)), {"engine": "crowd-kit"}, "Did you mean 'crowdkit'"),
        (frame((1, 1, "x")), {"classes": ["y"]}, "'x' is not among the classes 'y'"),
        (frame((1, 1, 1)), {"seed": -1}, "seed must be"),
        (frame((1, 1, 1), (None, 1, 1)), {}, "row 2: this vote has no item"),
        (frame(), {}, "no votes"),
        (pd.DataFrame({"id": [1]}), {}, "cannot tell where the votes are"),
        ([1, 2], {}, "must be a pandas DataFrame"),
    ],
)
def test_bad_input(votes, options, message):
    with pytest.raises(InputError, match=message):
        soft_labels(votes, **options)


def test_dawid_skene_is_the_same_on_its_path_for_many_classes(monkeypatch):
    votes, truth = simulate(400, 12, 4, 40, 0.7)
    gold = pd.Series(truth[::9], range(0, 400, 9))
    monkeypatch.setattr(ds, "_CELLS_AT_ONCE", 4000)
    quick = soft_labels(votes, "ds", gold=gold)
    monkeypatch.setattr(ds, "_MANY_CLASSES", 40)
    assert_frame_equal(quick, soft_labels(votes, "ds", gold=gold), atol=1e-6)


def test_a_class_that_is_listed_twice_counts_once():
    assert list(soft_labels(frame((1, 1, "x")), classes=["x", "y", "x"])) == ["x", "y"]
