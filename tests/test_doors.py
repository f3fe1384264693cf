"""The shell, Python and a study give the same answers for the same votes, which are simulated and need cleaning."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import scheme_crowd, simulate, snakemake

import softcrowd
from softcrowd.cli import main
from softcrowd.schemes.registry import SCHEMES

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
ITEMS, GUESSER = 120, "ann"
PEOPLE = np.array([GUESSER, "bob", "cy", "dee", "eve"])
DOORS = {
    "a path": lambda votes, path: path,
    "a bare frame": lambda votes, path: votes,
    "a frame with a spare column": lambda votes, path: votes.assign(batch="first"),
}
STUDIED = {"single": "calibrated", "ordinal": "graded", "multilabel": "ticks", "spans": "segments"}


def untidy_crowd(scheme):
    """Most write "Yes", but bob writes "yes " and cy "YES". Their numbers come with spaces and a sign."""
    votes, _, options = scheme_crowd(scheme, ITEMS, 5, 4, [1 / 3, 0.92, 0.92, 0.92, 0.92])
    column, who = "tag" if scheme == "spans" else "label", PEOPLE[votes["annotator"]]
    text = votes[column].astype(str)
    lower = text.str.replace(r"[A-Z](?=[a-z])", lambda letter: letter[0].lower(), regex=True)
    upper = "+" + text if scheme == "numeric" else text.str.upper()
    text = text.mask(who == "bob", lower + " ").mask(who == "cy", upper)
    return votes.assign(annotator=who, **{column: text}), options


def as_flags(options):
    return [f"--{name}={value if isinstance(value, str) else ','.join(value)}" for name, value in options.items()]


def labels_in(table):
    """What a table of labels says of each item, whatever the types of its ids and lists."""
    keys = ["sentence", "position"] if "position" in table else ["item"]
    table = table.astype(dict.fromkeys(keys, str)).set_index(keys).sort_index()
    label = table["label"].map(lambda one: "|".join(one) if pd.api.types.is_list_like(one) else one)
    return table.filter(regex="^p_|^sd$|^confidence$").assign(label=label)


def flags_in(annotators):
    return annotators.set_index("annotator")["flag"].to_dict()


@pytest.fixture(scope="module", params=SCHEMES)
def shell(request, tmp_path_factory):
    """The votes and their options, and a folder with votes.csv and what the commands made of it."""
    folder, (votes, options) = tmp_path_factory.mktemp(request.param), untidy_crowd(request.param)
    votes.to_csv(folder / "votes.csv", index=False)
    for command, out in (("labels", "labels.parquet"), ("audit", "audit")):
        assert main([command, str(folder / "votes.csv"), *as_flags(options), "--out", str(folder / out)]) == 0
    return votes, options, folder


@pytest.mark.parametrize("door", DOORS)
def test_python_gives_the_labels_of_the_shell(shell, door):
    votes, options, folder = shell
    found = softcrowd.soft_labels(DOORS[door](votes, folder / "votes.csv"), output="table", **options)
    assert_frame_equal(labels_in(found), labels_in(pd.read_parquet(folder / "labels.parquet")), check_exact=True)


@pytest.mark.parametrize("door", DOORS)
def test_python_flags_whom_the_shell_flags(shell, door):
    votes, options, folder = shell
    expected = flags_in(pd.read_csv(folder / "audit/annotators.csv", keep_default_na=False))
    assert [name for name, flag in expected.items() if flag] == [GUESSER]
    assert flags_in(softcrowd.audit(DOORS[door](votes, folder / "votes.csv"), **options).annotators) == expected


@pytest.mark.parametrize("classes", [[3, 10], [False, True], [0.5, 1.5]], ids=str)
def test_a_bare_frame_keeps_the_types_of_its_ids_and_classes(classes):
    def assert_same(found, given):
        assert {(type(one), one) for one in found.tolist()} <= {(type(one), one) for one in given.tolist()}
        assert len(found)

    votes, _ = simulate(40, 6, 3, 2)
    votes["label"] = np.array(classes)[votes["label"]]
    soft, audit, wanted = softcrowd.soft_labels(votes), softcrowd.audit(votes), softcrowd.next_votes(votes, 3)
    assert (soft.index.tolist(), soft.columns.tolist()) == (list(range(40)), classes)
    for found in (soft.index, audit.items["item"], wanted["item"]):
        assert_same(found, votes["item"])
    for found in (audit.annotators["annotator"], wanted["annotator"]):
        assert_same(found, votes["annotator"])
    for found in (soft.columns, audit.items["label"]):
        assert_same(found, votes["label"])


@pytest.fixture(scope="module")
def study(tmp_path_factory, models):
    """A study with a task for each scheme, run as far as its labels."""
    folder, tasks = tmp_path_factory.mktemp("study"), {}
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(ITEMS, 2)), columns=["x", "y"])
    features.to_csv(folder / "items.csv", index_label="item")
    for scheme in STUDIED:
        votes, options = untidy_crowd(scheme)
        votes.to_csv(folder / f"{scheme}.csv", index=False)
        tasks[scheme] = {"votes": f"{scheme}.csv", "read": options, "test": {"by": "random"}, "note": "simulated"}
        tasks[scheme] |= {} if scheme == "spans" else {"items": "items.csv"}
    config = {"own_tasks": tasks, "models": {"text": str(models["text"])}, "extra_methods": ["calibrated"]}
    files = [f"results/labels/{scheme}/{method}.parquet" for scheme, own in STUDIED.items() for method in ("ds", own)]
    snakemake(folder, config, target=" ".join(files))
    return folder


@pytest.mark.slow
@pytest.mark.xdist_group("doors")
@pytest.mark.parametrize("scheme", [name for name, scheme in SCHEMES.items() if scheme.has_classes])
def test_a_study_gives_the_labels_of_the_shell_for_its_training_items(study, scheme, tmp_path):
    votes, options = untidy_crowd(scheme)
    for method in ("ds", STUDIED[scheme]):
        found = labels_in(pd.read_parquet(study / f"results/labels/{scheme}/{method}.parquet"))
        trained = votes[votes.iloc[:, 0].astype(str).isin(found.index.get_level_values(0))]
        assert len(trained) > 0.7 * len(votes)
        trained.to_csv(tmp_path / "votes.csv", index=False)
        flags = [*as_flags(options), "--method", method, "--out", str(tmp_path / "labels.parquet")]
        assert main(["labels", str(tmp_path / "votes.csv"), *flags]) == 0
        assert_frame_equal(found, labels_in(pd.read_parquet(tmp_path / "labels.parquet")))
