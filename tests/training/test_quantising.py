"""Encoding in 8-bit integers, on a small model with random weights and a few huge channels, as real ones have."""

import internals
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from miniature import compute

from softcrowd.training import devices, quantising
from softcrowd.training.encoders import Encoder
from softcrowd.training.hub import fetch_model

pytestmark = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="int8 is only for x86 CPUs."
)
LETTERS = "abcdefghijklmnopqrstuvwxyz"
TEXTS = pd.DataFrame({"text": [" ".join(LETTERS[n : n + 3 + n % 5] for n in range(m, m + 4)) for m in range(16)]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    torch.manual_seed(0)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    shape = {"hidden_size": 256, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 256}
    network = transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), initializer_range=0.05, **shape))
    network.embeddings.LayerNorm.bias.data[:2] = 20
    network.save_pretrained(folder)
    return folder


@pytest.fixture
def encoder(folder, monkeypatch):
    monkeypatch.setattr(devices, "_best_dtype", lambda _: torch.float32)
    return Encoder(internals.KINDS["text"], fetch_model(str(folder)), 128)


def error(features, exact):
    return np.sqrt(np.square((features - exact) / exact.std(axis=0)).mean())


def test_auto_is_near_float32_and_leaves_it_exact(encoder):
    exact = encoder.encode(TEXTS, compute(precision="float32"))
    assert 1e-4 < error(encoder.encode(TEXTS, compute()), exact) < 0.1
    assert np.array_equal(encoder.encode(TEXTS, compute(precision="float32")), exact)


def test_an_item_is_rounded_alike_whatever_its_neighbours(encoder):
    together, exact = encoder.encode(TEXTS, compute()), encoder.encode(TEXTS, compute(precision="float32"))
    alone = encoder.encode(TEXTS, compute(piece_size=1))
    assert error(alone, together) < error(together, exact) / 2


def test_a_model_that_rounds_badly_stays_in_float32(encoder, monkeypatch):
    monkeypatch.setattr(quantising, "_TOP_WEIGHT", 1)
    assert np.array_equal(encoder.encode(TEXTS, compute()), encoder.encode(TEXTS, compute(precision="float32")))


def test_a_build_of_torch_without_the_operations_stays_in_float32(encoder, monkeypatch):
    def missing(*_):
        raise RuntimeError("not built with oneDNN")

    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", missing)
    assert np.array_equal(encoder.encode(TEXTS, compute()), encoder.encode(TEXTS, compute(precision="float32")))


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_pieces_side_by_side_give_the_same_features(encoder, precision):
    texts, before = pd.concat([TEXTS] * 8), torch.get_num_threads()
    try:
        one, three = (encoder.encode(texts, compute(precision=precision, threads=count)) for count in (1, 3))
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
    assert np.array_equal(one, three)
