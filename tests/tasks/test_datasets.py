import hashlib

import pandas as pd
import pytest
from layouts import cifar10h_files, toxicity_files

from softcrowd import InputError, SoftcrowdWarning
from softcrowd.datasets import cifar10h, toxicity
from softcrowd.datasets.registry import DATASETS, SOURCES


@pytest.mark.slow
def test_pinned_checksums_match_the_mirror(data):
    mirrored = [path for path in (data / "mirror").iterdir() if path.name in SOURCES]
    assert len(mirrored) >= 10
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() == SOURCES[path.name].sha256 for path in mirrored)


@pytest.mark.slow
def test_rte(real_task):
    task = real_task("rte")
    test = task.items[task.items["split"] == "test"]
    assert (len(task.votes), task.votes["annotator"].nunique(), len(task.items) - len(test)) == (8000, 164, 800)
    assert (len(test), (test["gold"] == "entailment").sum()) == (9842, 3329)
    assert not task.items["text"].str.contains("&apos;").any()


@pytest.mark.slow
def test_pos(real_task):
    task = real_task("pos")
    by_split = task.items.groupby("split")
    assert by_split.size().to_dict() == {"train": 13_000, "validation": 1439, "test": 100_676}
    assert by_split["sentence"].nunique().to_dict() == {"train": 910, "validation": 90, "test": 3914}
    assert (len(task.votes), task.votes["annotator"].nunique()) == (236_380, 177)
    assert set(task.items["gold"]) == set(task.classes)


@pytest.mark.slow
def test_pos_without_traces(data):
    files = {source.name: data / "mirror" / source.name for source in DATASETS["pos"].sources}
    assert (DATASETS["pos"].load(files, keep_traces=False).items["split"] == "test").sum() == 100_676 - 6592


@pytest.mark.slow
def test_hs_brexit_keeps_the_pools_apart(real_task):
    task = real_task("hs_brexit")
    assert set(task.votes["annotator"]) == {"Ann1", "Ann2", "Ann3"}
    assert set(task.test_votes["annotator"]) == {"Ann4", "Ann5", "Ann6"}
    assert (len(task.votes), len(task.test_votes)) == (3 * (784 + 168), 3 * 168)


def test_md_agreement_holds_out_a_topic_and_its_votes(real_task):
    task = real_task("md_agreement")
    assert (task.target, len(task.items), len(task.votes) + len(task.test_votes)) == ("opinions", 10_753, 53_764)
    assert 3000 < len(task.test) < 4000
    assert set(task.test_votes["item"]) == set(task.ids(task.test))
    assert set(task.votes["item"]) == set(task.ids(task.voted))


@pytest.mark.parametrize("name", ["digits_input", "digits_pool"])
def test_digits_say_that_they_are_simulated_and_have_no_votes_on_test_items(name):
    task = DATASETS[name].load({})
    assert "simulated" in task.note
    assert set(task.votes["item"]) == set(task.items["item"][task.items["split"] == "train"])


def test_toxicity_on_simulated_files(tmp_path):
    files = toxicity_files(tmp_path, 60, 10)
    with pytest.warns(SoftcrowdWarning, match="2 comments have no original ratings"):
        task, one_pool = toxicity.load(files), toxicity.load(files, pools=["LGBTQ"])
    items = task.items.set_index("item")
    assert len(items) == 60
    assert items["gold"][["0", "1", "2"]].tolist() == ["toxic", "not_toxic", "not_toxic"]
    assert set(task.votes.groupby("item").size()) == {14}
    assert set(one_pool.votes.groupby("item").size()) == {5}
    numbered = task.votes[task.votes["item"].str.isdigit()]
    assert ((numbered["label"] == "toxic") == (numbered["item"].astype(int) % 3 == 0)).all()
    assert (
        set(task.test_votes["item"])
        == set(items.index[items["split"] == "test"])
        == set(items.index) - set(task.votes["item"])
    )
    with pytest.raises(InputError, match="Did you mean 'LGBTQ'"):
        toxicity.load(files, pools=["LGBT"])


def test_cifar10h_on_simulated_files(tmp_path):
    files = cifar10h_files(tmp_path, 40, 6, 20, 7)
    task = cifar10h.load(files)
    assert len(task.votes) == 120
    assert task.items["split"].value_counts().to_dict() == {"test": 210, "train": 40}
    assert not task.items["item"].str.contains("cifar10").any()
    images = files["test-00000-of-00001.parquet"]
    pd.read_parquet(images).iloc[::-1].to_parquet(images, index=False)
    with pytest.raises(InputError, match="disagree on the class of image"):
        cifar10h.load(files)


@pytest.mark.slow
def test_the_simulated_cifar10h_header_is_the_real_one(data, tmp_path):
    simulated = pd.read_csv(cifar10h_files(tmp_path, 10, 1, 10, 0)["cifar10h-raw.zip"])
    assert list(simulated) == list(pd.read_csv(data / "layouts" / "cifar10h-raw.head2.csv"))


@pytest.mark.slow
def test_convabuse_is_tested_on_the_other_bot(real_task):
    task = real_task("convabuse")
    assert (len(task.voted), len(task.test), len(task.votes) + len(task.test_votes)) == (2670, 1515, 12_411)
    assert (task.scored.sum(), (task.gold[task.test] == 1).sum()) == (1492, 82)


@pytest.mark.slow
def test_sentiment_is_tested_on_unedited_reviews(real_task):
    task = real_task("sentiment")
    assert (len(task.voted), len(task.votes), task.votes["annotator"].nunique()) == (4999, 27_746, 203)
    assert task.items["gold"].iloc[task.test].value_counts().to_dict() == {"negative": 1451, "positive": 725}
    assert task.items["item"].is_unique
