"""What must hold for every method on every scheme. A new entry in either registry is checked without a change here,
once a new scheme has its answers in ``support.ANSWERS``. The crowds are simulated.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from support import frame, methods_of, needs_model, scheme_crowd, simulate

from softcrowd import InputError, soft_labels
from softcrowd.labels.registry import METHODS
from softcrowd.schemes.registry import SCHEMES

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")
PAIRS = [(scheme, method) for scheme in SCHEMES for method in methods_of(scheme)]
PAIRS += [(scheme, "agg") for scheme in SCHEMES if "mace" in methods_of(scheme)]
BY_VOTES = ["agg", *methods_of("single", with_model=False)]
every_pair = pytest.mark.parametrize(("scheme", "method"), PAIRS)


@cache
def crowd(scheme):
    return scheme_crowd(scheme, items=30, annotators=6, votes=5, skill=0.85)


def labels(scheme, method, change=lambda votes: votes, **more):
    """The table of labels for the scheme's crowd, after a ``change`` to its votes."""
    votes, truth, options = crowd(scheme)
    if method in METHODS and needs_model(method) and SCHEMES[scheme].picks_one:
        more["probs"] = 0.1 + 0.7 * pd.get_dummies(truth)
    return soft_labels(change(votes), method, output="table", **options, **more)


usual = cache(labels)


def in_reading_order(votes):
    """A file's sentences keep their order, which is part of the text. Other votes stay as they are."""
    return votes.sort_values("sentence", kind="stable") if "sentence" in votes else votes


def ids(table):
    return table["item"].astype(str) if "item" in table else table["sentence"] + ":" + table["position"].astype(str)


def by_id(table):
    return table.set_index(ids(table)).sort_index()


def answers(table):
    """The labels by item id, spelt as votes are."""
    return by_id(table)["label"].map(lambda label: "|".join(label) if isinstance(label, list) else label)


def truth_of(scheme):
    return crowd(scheme)[1].rename(str).sort_index()


def assert_valid(table, scheme):
    form, soft = SCHEMES[scheme], table.filter(regex="^p_").to_numpy(float)
    if not form.has_classes:
        assert np.isfinite(table["label"]).all()
        return
    assert soft.size and ((soft >= 0) & (soft <= 1)).all()
    assert not form.sums_to_one or soft.sum(axis=1) == pytest.approx(1)


def test_every_method_takes_some_scheme():
    assert {method for _, method in PAIRS} >= set(METHODS)


@every_pair
def test_each_item_gets_valid_probabilities(scheme, method):
    table = usual(scheme, method)
    assert sorted(ids(table)) == truth_of(scheme).index.tolist()
    assert_valid(table, scheme)


@every_pair
def test_a_good_crowd_gives_mostly_true_labels(scheme, method):
    found, truth = answers(usual(scheme, method)), truth_of(scheme)
    assert ((found == truth) if SCHEMES[scheme].has_classes else (found - truth).abs() < 5).mean() >= 0.75


@every_pair
def test_the_same_seed_gives_the_same_labels(scheme, method):
    assert_frame_equal(labels(scheme, method, seed=0), usual(scheme, method), check_exact=True)


@every_pair
def test_the_order_of_rows_and_the_spelling_of_ids_do_not_matter(scheme, method):
    def respelt(votes):
        votes = in_reading_order(votes.sample(frac=1, random_state=1)).astype({votes.columns[0]: str})
        return votes.assign(annotator="person " + votes["annotator"].astype(str))

    assert_frame_equal(by_id(labels(scheme, method, respelt)), by_id(usual(scheme, method)), check_exact=True)


@every_pair
def test_gold_is_kept_against_the_votes(scheme, method):
    truth = crowd(scheme)[1]
    step = len(truth) // 30  # the tokens of a sentence
    gold = pd.Series(truth.to_numpy()[3 * step : 9 * step], truth.index[: 6 * step])
    assert (gold != truth[gold.index]).any()
    table, gold = labels(scheme, method, gold=gold), gold.rename(str)
    assert answers(table)[gold.index].tolist() == gold.tolist()
    assert by_id(table).loc[gold.index].filter(regex="^p_").isin([0, 1]).all(axis=None)
    assert_valid(table, scheme)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_method_for_another_scheme_is_refused(scheme):
    for method in METHODS.keys() - methods_of(scheme):
        with pytest.raises(InputError, match=f"scheme '{scheme}'"):
            labels(scheme, method)


@pytest.mark.parametrize("method", BY_VOTES)
def test_the_types_of_a_frames_columns_do_not_matter(method):
    votes, _ = simulate(60, 12, 4, skill=0.6)
    expected = soft_labels(votes, method)
    shuffled = votes.sample(frac=1, random_state=1)
    assert_frame_equal(soft_labels(shuffled, method), expected, check_exact=True)
    mixed = shuffled.astype(object).assign(annotator=[str(a) if i % 2 else a for i, a in shuffled["annotator"].items()])
    renamed = shuffled.rename(columns={"item": "task", "annotator": "worker"})
    for other in (*map(shuffled.astype, (str, float, "category", "int64[pyarrow]")), mixed, renamed):
        assert (soft_labels(other, method).to_numpy() == expected.to_numpy()).all()


EDGES = {
    "one vote an item": (simulate(30, 5, 1)[0], None),
    "one annotator": (simulate(30, 1, 1)[0], None),
    "one vote": (frame((1, 1, "x")), ["x", "y"]),
    "one class": (simulate(9)[0].assign(label="x"), None),
    "a class never voted": (simulate(30)[0], [7, 0, 1, 2]),
    "no shared item": (frame((1, "a", 0), (2, "a", 1), (3, "b", 0), (4, "b", 1)), None),
    "5,000 votes on an item": (simulate(2, 5000, 5000)[0], None),
    "1,000 classes": (simulate(300, classes=1000)[0], range(1000)),
    "booleans": (simulate(30, classes=2)[0].astype({"label": bool}), None),
}


@pytest.mark.parametrize("case", EDGES)
def test_edge_cases_give_distributions(case):
    votes, classes = EDGES[case]
    for method in BY_VOTES:
        soft = soft_labels(votes, method, classes=classes)
        assert list(soft.columns) == list(classes or sorted(set(votes["label"])))
        assert (soft.to_numpy() >= 0).all(), method
        assert soft.sum(axis=1).to_numpy() == pytest.approx(1), method


@given(st.dictionaries(st.tuples(st.integers(0, 6), st.integers(0, 4)), st.integers(0, 3), min_size=1))
def test_any_small_crowd_gives_distributions(cast):
    soft = soft_labels(frame(*((*pair, label) for pair, label in cast.items())))
    assert soft.sum(axis=1).to_numpy() == pytest.approx(1)
    assert list(soft.index) == sorted({item for item, _ in cast})


TAGS = ["O", "B-x", "I-x", "B-y", "I-y"]
# The classes and the possible answers.
SMALL = {
    "single": (["a", "b", "c"], ["a", "b", "c"]),
    "ordinal": (["1", "2", "3"], ["1", "2", "3"]),
    "numeric": (None, ["0", "1", "-2.5", "1e9"]),
    "multilabel": (["a", "b"], ["", "a", "b", "a|b"]),
    "spans": (TAGS, TAGS),
}


def as_tokens(votes):
    """The items 0 to 5 as three sentences of two tokens. A token that someone left out has no tag."""
    everyone = pd.MultiIndex.from_product([range(6), votes["annotator"].unique()], names=["item", "annotator"])
    votes = votes.set_index(["item", "annotator"]).reindex(everyone).reset_index().rename(columns={"label": "tag"})
    return votes.assign(sentence=votes["item"] // 2, position=votes["item"] % 2, token="w").drop(columns="item")


@pytest.mark.slow
@pytest.mark.parametrize("scheme", SCHEMES)
@given(data=st.data())
def test_any_small_crowd_gives_finite_labels_in_any_order(scheme, data):
    classes, possible = SMALL[scheme]
    pairs = st.tuples(st.integers(0, 5), st.sampled_from("abc"))
    cast = data.draw(st.dictionaries(pairs, st.sampled_from(possible), min_size=1))
    votes = frame(*((*pair, label) for pair, label in cast.items()))
    votes = as_tokens(votes) if scheme == "spans" else votes
    orders = map(in_reading_order, (votes, votes[::-1]))
    table, again = (soft_labels(one, scheme=scheme, classes=classes, output="table") for one in orders)
    assert_frame_equal(by_id(table), by_id(again), check_exact=True)
    voted = table.dropna(subset="confidence") if scheme == "spans" else table
    assert len(voted) == len({item for item, _ in cast})
    assert_valid(voted, scheme)
    if scheme == "numeric":
        assert table["label"].between(*votes["label"].astype(float).agg(["min", "max"])).all()
