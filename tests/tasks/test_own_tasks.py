import miniature
import numpy as np
import pandas as pd
import pytest
from miniature import described, judge_of_test, own_task
from support import frame, snakemake, stored, toy_task

import softcrowd
from softcrowd import InputError, SoftcrowdWarning
from softcrowd.reporting.verdict_text import data_words
from softcrowd.training.splits import bootstrap, study_split, validation_targets
from softcrowd.training.tally import Tally, tally

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """72 texts with votes, from six sites over 72 days."""
    monkeypatch.chdir(tmp_path)
    task = toy_task("text")
    items = task.items[:72].drop(columns="split").assign(site=[f"s{n % 6}" for n in range(72)])
    items["text"] += " " + items["item"]
    items.assign(day=pd.date_range("2024-01-01", periods=72)[::-1]).to_csv("items.csv", index=False)
    items.drop(columns="gold").to_csv("bare.csv", index=False)
    task.votes.assign(team=np.where(task.votes["annotator"] < 2, "B", "A")).to_csv("votes.csv", index=False)


def task_of(test, **entry):
    task = own_task({"votes": "votes.csv", "items": "items.csv", "test": test} | entry)
    tested = set(task.items["item"][task.items["split"] == "test"])
    assert set(task.votes["item"]) == set(task.items["item"]) - tested
    assert task.items["gold"][task.items["split"] == "test"].notna().all()
    return task, tested


def test_splits():
    assert task_of({"by": "column", "column": "site", "values": "s1"})[1] == {str(n) for n in range(1, 72, 6)}
    assert task_of({"by": "time", "column": "day", "share": 0.25})[1] == set(map(str, range(18)))
    by_group = task_of({"by": "group", "column": "site", "share": 0.33})[1]
    assert (len(by_group), len({int(item) % 6 for item in by_group})) == (24, 2)
    assert len(task_of({"by": "random"})[1]) == 14
    assert task_of({"by": "random"})[1] != task_of({"by": "random", "seed": 1})[1]


@pytest.mark.parametrize("pool", [{"annotators": [0, 1]}, {"column": "team", "values": ["B"]}])
def test_split_by_annotator_pool(pool):
    task, _ = task_of({"by": "annotators", **pool})
    assert (set(task.votes["annotator"]), set(task.test_votes["annotator"])) == ({"2", "3", "4"}, {"0", "1"})
    assert (task.shift, task.note) == ("annotators", "target: the test pool's majority")


def test_rare_classes_are_over_sampled_but_not_used_up():
    gold = np.where(np.arange(200) < 10, "rare", "usual")
    pd.DataFrame({"item": range(200), "size": np.arange(200) / 7, "gold": gold}).to_csv("items.csv", index=False)
    frame(*((item, who, gold[item]) for item in range(200) for who in "ab")).to_csv("votes.csv", index=False)
    tested = task_of({"by": "random", "share": 0.2, "oversample_rare": True})[1]
    assert (len(tested), sum(int(item) < 10 for item in tested)) == (40, 5)


def test_without_gold_the_held_out_votes_are_the_target():
    assert (
        "no gold: the target is the majority of the held-out votes"
        in task_of({"by": "random"}, items="bare.csv")[0].note
    )


def test_items_on_both_sides_are_reported():
    items = pd.read_csv("items.csv")
    items[:5].to_csv("test.csv", index=False)
    with pytest.warns(SoftcrowdWarning, match="5 items are in both"):
        assert task_of("test.csv")[1] == set("01234")
    items[5:10].assign(item=range(5)).to_csv("test.csv", index=False)
    with pytest.warns(SoftcrowdWarning, match="5 test items have the same input"):
        assert task_of("test.csv")[1] == {f"test:{n}" for n in range(5)}


@pytest.mark.parametrize("kind", ["text", "pair", "tokens", "image", "features"])
def test_every_kind_of_input(kind):
    toy = toy_task(kind)
    toy.items[:72].to_parquet("train.parquet")
    toy.items[72:].to_parquet("test.parquet")
    task, tested = task_of("test.parquet", items="train.parquet")
    assert (task.kind.name, len(tested), task.classes) == (kind, 24, ["cat", "dog"])


def test_sentences_as_lists():
    pd.DataFrame({"id": range(12), "tokens": [["a", "b c"]] * 12, "tags": [["X", "y"]] * 12}).to_json(
        "s.jsonl", orient="records", lines=True
    )
    frame(*((f"{n}:{at}", "a", "xy"[at]) for n in range(12) for at in (0, 1))).to_csv("v.csv", index=False)
    task, tested = task_of({"by": "random"}, items="s.jsonl", votes="v.csv")
    assert task.items[["word", "gold"]][:2].to_numpy().tolist() == [["a", "x"], ["b c", "y"]]
    assert (len(tested), len({item[:-2] for item in tested})) == (4, 2)


def plan(**config):
    return miniature.plan(config)


def test_image_files_are_checked_and_their_contents_count(tmp_path):
    toy = toy_task("image").items[:72]
    for item, content in zip(toy["item"], toy["image"], strict=True):
        (tmp_path / f"{item}.png").write_bytes(content)
    toy.assign(image=toy["item"] + ".png").to_csv("pictures.csv", index=False)
    config = {"own_tasks": {"t": {"votes": "votes.csv", "items": "pictures.csv", "test": {"by": "random"}}}}
    before = plan(**config).prepare_task("t").key
    (tmp_path / "3.png").write_bytes(toy["image"][4])
    assert plan(**config).prepare_task("t").key != before
    (tmp_path / "3.png").unlink()
    with pytest.raises(InputError, match=r"pictures\.csv, line 5: cannot open '3\.png'"):
        plan(**config)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"votes": "vote.csv"}, r"own_tasks\.t: There is no file 'vote\.csv'"),
        ({"test": {"by": "column", "column": "sight"}}, "Did you mean 'site'"),
        ({"test": {"by": "column", "column": "site", "values": ["s9"]}}, "Unknown value 's9'"),
        ({"test": {"by": "time", "column": "site"}}, r"items\.csv, line 2: 's0' is no time"),
        ({"test": {"by": "random", "share": 0.99}}, "leaves 1 training examples"),
        ({"columns": {"item": "text"}}, "votes on 72 items that items.csv lacks"),
        ({"columns": {"gold": "site"}}, "Spell them alike"),
        ({"columns": {"features": ["site"]}}, "line 2: 'site' is 's0', not a number"),
        ({"classes": ["cat"]}, "'dog' is not among the classes"),
    ],
)
def test_all_is_checked_before_any_job(entry, message):
    with pytest.raises(InputError, match=message):
        plan(own_tasks={"t": {"votes": "votes.csv", "items": "items.csv", "test": {"by": "random"}} | entry})


@pytest.fixture
def own_methods(tmp_path):
    (tmp_path / "m.py").write_text(
        "import pandas as pd\n"
        "def good(votes): return pd.crosstab(votes['item'], votes['label'], normalize='index').iloc[::-1, ::-1]\n"
        "def doubled(votes, classes): return 2 * good(votes)\n"
        "def short(votes): return good(votes)[:1]\n"
        "def broken(votes): return 1 / 0\n"
    )
    (tmp_path / "soft.csv").write_text(
        "item,label,p_y,p_x\n" + "".join(f"{n},y,1,0\n{n - 1},x,0,1\n" for n in range(1, 20, 2))
    )


@pytest.mark.slow
def test_what_own_methods_return_is_aligned_and_checked(own_methods, tmp_path):
    items = pd.DataFrame({"item": range(30), "size": np.arange(30) / 7, "gold": ["x", "y"] * 15})
    items[:20].to_csv("items.csv", index=False)
    items[20:].to_csv("test.csv", index=False)
    frame(*((item, who, "xy"[item % 2]) for item in range(20) for who in "ab")).to_csv("votes.csv", index=False)
    faults = {"doubled": "not probabilities", "short": "no row for", "broken": "failed in line 5"}
    methods = {name: f"m.py:{name}" for name in ("good", *faults)} | {"file": "soft.csv"}
    config = {
        "own_tasks": {"t": {"votes": "votes.csv", "items": "items.csv", "test": "test.csv"}},
        "own_methods": methods,
    }
    targets = " ".join(f"results/labels/t/{name}.parquet" for name in methods)
    printed = snakemake(tmp_path, config, "--keep-going", target=targets, fails=True)
    assert "Traceback" not in printed
    for name in ("good", "file"):
        labels = pd.read_parquet(f"results/labels/t/{name}.parquet")
        assert labels["item"].tolist() == list(map(str, range(20)))
        assert labels[["p_x", "p_y"]].to_numpy().tolist() == [[1, 0], [0, 1]] * 10
    for name, message in faults.items():
        assert message in (tmp_path / f"results/logs/estimate_labels/t/{name}.log").read_text()


def test_own_methods_are_found_before_any_job(own_methods):
    with pytest.raises(InputError, match="Did you mean 'good'"):
        plan(own_methods={"mine": "m.py:goood"})
    with pytest.raises(InputError, match="no file for the task 'digits_pool'"):
        plan(own_methods={"mine": {"digits_input": "soft.csv"}})


def test_a_folder_with_a_file_an_annotator(tmp_path):
    (tmp_path / "people").mkdir()
    for who, own in pd.read_csv("votes.csv").groupby("annotator"):
        own[["item", "label"]].to_csv(f"people/a{who}.csv", index=False)
    entry = {"votes": "people", "items": "items.csv", "test": {"by": "random"}, "read": {"annotator_from_file": True}}
    before = plan(own_tasks={"t": entry}).prepare_task("t").key
    (tmp_path / "people/a0.csv").unlink()
    assert plan(own_tasks={"t": entry}).prepare_task("t").key != before


def test_counts_take_only_methods_that_need_no_annotators(models):
    votes = pd.read_csv("votes.csv")
    pd.crosstab(votes["item"], votes["label"]).to_csv("counts.csv")
    entry = {"votes": "counts.csv", "items": "items.csv", "test": {"by": "random"}, "read": {"layout": "counts"}}
    with pytest.raises(InputError, match=r"Set `methods: \[standard, softmax\]`"):
        plan(own_tasks={"t": entry})
    assert list(plan(own_tasks={"t": entry}, methods=["standard", "softmax"]).tasks) == ["t"]
    model = softcrowd.fit("counts.csv", "bare.csv", layout="counts", model=models["text"])
    assert described(model)["method"] == "standard"
    assert len(softcrowd.soft_labels("counts.csv", layout="counts")) == 72


def test_groups_stay_whole_in_validation_and_the_bootstrap(tmp_path):
    pd.read_csv("items.csv").assign(site=np.arange(72) // 3).to_csv("items.csv", index=False)
    task = stored(task_of({"by": "group", "column": "site"})[0], tmp_path)
    site = task.items["item"].astype(int).to_numpy() // 3
    assert len(set(zip(site, task.units, strict=True))) == len(set(task.units)) == 24
    split, site = bootstrap(study_split(task, 0), task.units[task.voted], 0), site[task.voted]
    assert not set(site[split.train]) & set(site[split.validation])
    assert not (np.bincount(site[split.train]) % 3).any()


def test_one_test_group_is_sampled_by_item():
    task = task_of({"by": "group", "column": "site", "values": "s1"})[0]
    assert (len(set(task.units[task.test])), len(set(task.units[task.voted]))) == (12, 5)
    assert "one group" in data_words(tally(task))[-1]


def test_tied_items_are_counted_and_not_scored(tmp_path):
    votes = [(item, who, "dog" if item % 3 or who else "cat") for item in range(72) for who in (0, 1)]
    frame(*votes, (1, 2, "cat")).to_csv("votes.csv", index=False)
    task = stored(task_of({"by": "time", "column": "item", "share": 0.25}, items="bare.csv")[0], tmp_path)
    is_tied = task.items["item"].astype(int).to_numpy() % 3 == 0
    assert judge_of_test(task).gold.tolist() == [1] * 12
    assert ((validation_targets(task) < 0) == is_tied[task.voted]).all()
    assert tally(task) == Tally(voted=54, voted_ties=18, unjudged=18, test=18, test_ties=6, test_groups=0)
