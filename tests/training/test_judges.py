import internals
import numpy as np
import pandas as pd
import pytest
from miniature import judge_of_test

from softcrowd.schemes.spans import SPANS

TAGS = ["O", "B-cat", "I-cat"]


@pytest.mark.parametrize(("guess", "f1"), [([1, 0, 1, 0], 1), ([1, 0, 0, 0], 2 / 3)])
def test_no_span_crosses_a_word_without_gold(guess, f1):
    items = pd.DataFrame({"item": list("abcd"), "split": "test", "gold": ["B-cat", None, "I-cat", "O"]})
    task = internals.Task(internals.KINDS["tokens"], TAGS, items.assign(word="purr", sentence=0), scheme=SPANS)
    assert judge_of_test(task)(np.eye(3)[guess]).f1() == pytest.approx(f1)
