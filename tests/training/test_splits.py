import numpy as np
from support import stored, toy_task

from softcrowd.training.splits import bootstrap, split_voted, validation_targets


def test_validation_is_stratified_and_out_of_the_bootstrap(tmp_path):
    task = toy_task("features", 400)
    items = stored(task, tmp_path)
    targets = (np.arange(300) < 60).astype(int)
    split = split_voted(items, targets, 0)
    assert np.bincount(split.gold).tolist() == [24, 6]
    drawn = bootstrap(split, items.units[items.voted], 0)
    assert len(drawn.train) == 270 > len(set(drawn.train))
    assert not set(drawn.train) & set(split.validation)
    assert set(split_voted(items, targets, 1).validation) != set(split.validation)


def test_under_a_pool_shift_validation_ignores_gold(tmp_path):
    task = toy_task("features")
    task.votes["label"] = "dog"
    assert set(validation_targets(stored(task, tmp_path))) == {0, 1}
    task.shift = "annotators"
    assert set(validation_targets(stored(task, tmp_path))) == {1}
