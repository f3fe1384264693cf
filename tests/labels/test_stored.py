import internals
import pandas as pd
import pytest

from softcrowd import InputError
from softcrowd.tables import write_table


def test_label_files_are_read_by_name(tmp_path):
    table = pd.DataFrame({"item": ["1", "2"], "label": ["x", "y"], "p_x": [0.9, 0.3], "p_y": [0.1, 0.7]})
    write_table(path := tmp_path / "labels.parquet", table.assign(more=5).iloc[:, ::-1], {})
    assert internals.read_soft(path, ["2", "1"], ["x", "y"]).tolist() == [[0.3, 0.7], [0.9, 0.1]]
    for items, classes in ((["3"], ["x"]), (["1"], ["z"])):
        with pytest.raises(InputError, match="lacks some of the task's items or classes"):
            internals.read_soft(path, items, classes)
