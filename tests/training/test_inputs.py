"""Tokenisers, images and checkpoints as they come from the hub."""

import fnmatch
import io
import json
import shutil

import internals
import numpy as np
import pandas as pd
import pytest
import sentencepiece
import torch
import transformers
from miniature import compute
from PIL import Image
from safetensors.torch import load_file, save_file
from support import FILLER, WORDS, toy_task

from softcrowd import InputError
from softcrowd.training.encoders import Encoder
from softcrowd.training.hub import SETTINGS_FILES, Pretrained
from softcrowd.training.inputs.base import inputs_for
from softcrowd.training.inputs.pixels import ImageFormat
from softcrowd.training.loading import load_encoder, new_classifier

SHAPE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
FOR_TEXT = "AutoModelForSequenceClassification"


def encode(kind, folder, inputs, **settings):
    return Encoder(internals.KINDS[kind], Pretrained("tiny", folder), 512).encode(
        inputs, compute(precision="float32", **settings)
    )


def test_no_word_is_dropped(models):
    words = toy_task("tokens", 40).items.assign(sentence=0)
    words.loc[[3, 4, 9], "word"] = ["\u200b", "", "purrs " * 20]
    inputs = inputs_for(internals.KINDS["tokens"], models["tokens"], 10)
    sequences = inputs.tokenise(words)
    assert sequences.lengths.max() == 10
    assert np.concatenate(sequences.rows).tolist() == list(range(40))
    firsts = np.concatenate([ids[marks == 1] for ids, marks in zip(sequences.ids, sequences.marks, strict=True)])
    expected = words["word"].replace({"\u200b": "[UNK]", "": "[UNK]", "purrs " * 20: "purr"})
    assert inputs.tokenizer.convert_ids_to_tokens(firsts.tolist()) == expected.tolist()


@pytest.mark.parametrize("kind", ["text", "pair", "tokens", "image"])
def test_features_do_not_depend_on_batching(models, kind):
    task = toy_task(kind)
    inputs = task.inputs(task.test)
    together = encode(kind, models[kind], inputs)
    assert together.shape == (24, 64 if kind == "pair" else 32)
    assert together.std(axis=0).mean() > 0.01
    assert encode(kind, models[kind], inputs, piece_size=1) == pytest.approx(together, abs=1e-4)
    assert encode(kind, models[kind], inputs[6:18]) == pytest.approx(together[6:18], abs=1e-4)


@pytest.fixture(scope="module")
def like_bertweet(tmp_path_factory):
    """A tokeniser written in Python, with bpe.codes and no stated length."""
    folder = tmp_path_factory.mktemp("bertweet")
    (folder / "vocab.txt").write_text("a 1\nb 1\nab 1\na@@ 1\nb@@ 1\n")
    (folder / "bpe.codes").write_text("a b</w> 1\n")
    config = transformers.RobertaConfig(vocab_size=12, max_position_embeddings=18, **SHAPE)
    config.tokenizer_class = "BertweetTokenizer"
    transformers.RobertaModel(config).save_pretrained(folder)
    return folder


def test_a_slow_tokeniser_reads_texts_pairs_and_words(like_bertweet):
    assert any(fnmatch.fnmatch("bpe.codes", pattern) for pattern in SETTINGS_FILES)
    pair = inputs_for(internals.KINDS["pair"], like_bertweet, 512)
    assert not pair.tokenizer.is_fast
    assert pair.tokenise(pd.DataFrame({"text": ["ab ? a"], "text_pair": ["ba"]})).marks[0].tolist() == [
        0,
        1,
        1,
        1,
        0,
        0,
        2,
        2,
        0,
    ]
    words = pd.DataFrame({"word": ["ba", "ab", "", "bab"], "sentence": 0})
    assert inputs_for(internals.KINDS["tokens"], like_bertweet, 512).tokenise(words).marks[0].tolist()[:5] == [
        0,
        1,
        0,
        1,
        1,
    ]
    assert encode("tokens", like_bertweet, pd.concat([words] * 9)).shape == (36, 16)
    assert encode("text", like_bertweet, pd.DataFrame({"text": ["a b " * 99]})).shape == (1, 16)


def test_a_model_with_only_a_sentencepiece_file(tmp_path):
    lines = [" ".join([*FILLER, *words]) for words in WORDS.values()]
    special = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1, "control_symbols": ["[CLS]", "[SEP]", "[MASK]"]}
    with (tmp_path / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            vocab_size=40,
            hard_vocab_limit=False,
            minloglevel=2,
            **special,
        )
    transformers.AlbertModel(transformers.AlbertConfig(vocab_size=64, embedding_size=8, **SHAPE)).save_pretrained(
        tmp_path
    )
    features = encode("text", tmp_path, pd.DataFrame({"text": ["purr", "bark"]}))
    assert np.abs(features[0] - features[1]).max() > 0.01


def test_a_model_without_its_vocabulary_is_refused(models, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(models["text"] / name, tmp_path)
    with pytest.raises(InputError, match="no vocabulary"):
        encode("text", tmp_path, pd.DataFrame({"text": ["purr"]}))


@pytest.mark.parametrize("damage", ["renamed", "one lost", "reshaped", "cut short"])
def test_weights_that_fail_to_load_are_never_random(models, tmp_path, damage):
    shutil.copytree(models["text"], tmp_path, dirs_exist_ok=True)
    path, one = tmp_path / "model.safetensors", "encoder.layer.0.output.dense.weight"
    weights = load_file(models["text"] / path.name)
    changed = {
        "renamed": {f"other.{name}": value for name, value in weights.items()},
        "one lost": {name: value for name, value in weights.items() if name != one},
        "reshaped": weights | {one: torch.zeros(3, 3)},
    }
    if damage in changed:
        save_file(changed[damage], path, {"format": "pt"})
    else:
        path.write_bytes(path.read_bytes()[:2000])
    for loader in (load_encoder, lambda folder: new_classifier(FOR_TEXT, folder, ["a", "b"], 0)):
        with pytest.raises(InputError, match=r"would be random|cannot be loaded"):
            loader(tmp_path)


def test_a_checkpoints_own_head_is_replaced_for_each_seed(models, tmp_path):
    old = new_classifier(FOR_TEXT, models["text"], ["x", "y"], 7)
    torch.nn.init.constant_(old.classifier.weight, 5)
    old.save_pretrained(tmp_path)
    first, again, second = (new_classifier(FOR_TEXT, tmp_path, ["a", "b"], seed) for seed in (0, 0, 1))
    assert first.classifier.weight.abs().max() < 1
    assert torch.equal(first.classifier.weight, again.classifier.weight)
    assert not torch.equal(first.classifier.weight, second.classifier.weight)
    assert all(map(torch.equal, first.bert.parameters(), old.bert.parameters()))


@pytest.mark.parametrize(
    "settings",
    [
        {"resample": 2},
        {"resample": 3},
        {"resample": 0},
        {"resample": 1},
        {"do_normalize": False},
        {"do_rescale": False},
    ],
)
def test_images_are_prepared_as_the_models_own_processor_does(settings, tmp_path):
    settings = {"size": {"height": 40, "width": 40}, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.3] * 3, **settings}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    image = Image.fromarray(np.random.default_rng(0).integers(60, 200, (12, 12, 3), np.uint8))
    image.save(buffer := io.BytesIO(), "png")
    form = ImageFormat.of(tmp_path)
    ours = form.pixels([form.decode(buffer.getvalue())], torch.device("cpu")).numpy()
    theirs = transformers.ViTImageProcessorPil(**settings)(image, return_tensors="np")["pixel_values"]
    assert ours == pytest.approx(theirs, abs=1.5 / float(form.std.min()))  # theirs is rounded to whole levels, twice
