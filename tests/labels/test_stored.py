import numpy as np
import pytest

from softcrowd import InputError
from softcrowd.labels.stored import read_soft
from softcrowd.schemes.single import label_table
from softcrowd.tables import write_table


def test_label_files_are_read_by_name(tmp_path):
    table = label_table(["1", "2"], ["x", "y"], np.array([[0.9, 0.1], [0.3, 0.7]]))
    write_table(path := tmp_path / "labels.parquet", table.assign(more=5).iloc[:, ::-1], {})
    assert read_soft(path, ["2", "1"], ["x", "y"]).tolist() == [[0.3, 0.7], [0.9, 0.1]]
    for items, classes in ((["3"], ["x"]), (["1"], ["z"])):
        with pytest.raises(InputError, match="lacks some of the task's items or classes"):
            read_soft(path, items, classes)
