"""Images, networks and machines of other kinds than the usual, and fine-tuned models outside softcrowd."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from PIL import Image
from support import toy_task

import softcrowd
from softcrowd import InputError, SoftcrowdWarning
from softcrowd.items import IMAGE
from softcrowd.pictures import visible
from softcrowd.training.compute import Compute
from softcrowd.training.description import read_description
from softcrowd.training.devices import claim
from softcrowd.training.encoders import Encoder, encoder_of
from softcrowd.training.hub import Pretrained
from softcrowd.training.trainers.finetune import FinetunedModel

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
SHAPE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
QUICK = {"epochs": 3, "learning_rate": 0.003}
GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)


def encoded(array, form="png"):
    Image.fromarray(array).save(buffer := io.BytesIO(), form)
    return buffer.getvalue()


def fitted(kind, **options):
    task = toy_task(kind)
    return softcrowd.fit(task.votes, task.items.drop(columns="gold"), **options), task.items[72:]


@pytest.mark.parametrize(
    ("deep", "form"),
    [(GREY * np.uint16(257), "png"), (GREY * np.uint16(16), "tiff"), (GREY / np.float32(255), "tiff"), (GREY, "png")],
)
def test_deep_images_look_like_those_of_8_bits(deep, form):
    assert np.asarray(visible(Image.open(io.BytesIO(encoded(deep, form)))))[..., 0] == pytest.approx(GREY, abs=1)


@pytest.mark.parametrize(("ink", "expected"), [(0, 255 - GREY), (255, GREY)])
def test_a_drawing_on_a_transparent_ground_shows(ink, expected):
    drawing = Image.fromarray(np.dstack([np.full((16, 16, 3), ink, np.uint8), GREY]))
    assert np.asarray(visible(drawing))[..., 0] == pytest.approx(expected, abs=1)


def test_a_wide_image_keeps_its_sides(models):
    images, sides = np.full((40, 16, 64, 3), 128, np.uint8), np.arange(40) % 2
    images[:, :, :12] = (200 * sides + np.arange(40))[:, None, None, None]
    images = [encoded(image) for image in images]
    model = softcrowd.fit(items=images, labels=pd.Series(sides), model=models["image"])
    assert model.scores.loc[("labels", "model"), "accuracy"] == 1


def test_swin_is_pooled_by_its_mean_unless_an_older_model_was_not(models, tmp_path):
    config = transformers.SwinConfig(image_size=16, patch_size=4, embed_dim=8, depths=[1], num_heads=[2], window_size=2)
    network = transformers.SwinModel(config).eval()
    network.save_pretrained(tmp_path / "swin")
    shutil.copy(models["image"] / "preprocessor_config.json", tmp_path / "swin")
    fitted("image", model=tmp_path / "swin")[0].save(tmp_path / "model")
    path, pixels = tmp_path / "model/softcrowd.json", np.dstack([GREY, GREY.T, GREY[::-1]])
    states = network(torch.tensor(pixels).permute(2, 0, 1)[None] / 127.5 - 1).last_hidden_state.detach().numpy()
    older = {key: value for key, value in json.loads(path.read_text()).items() if key != "images"}
    for content, expected in (
        (path.read_text(), states.mean(axis=1)),
        (json.dumps(older | {"format_version": 1}), states[:, 0]),
    ):
        path.write_text(content)
        softcrowd.load(tmp_path / "model").save(tmp_path / "again")
        encoder = encoder_of(read_description(tmp_path / "again"), Pretrained("swin", tmp_path / "swin"))
        features = encoder.encode(pd.DataFrame({"image": [encoded(pixels)]}), Compute(precision="float32"))
        assert features == pytest.approx(expected, abs=1e-4)


@pytest.fixture(scope="module")
def clip(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    text, vision = (
        {"vocab_size": 20, "max_position_embeddings": 16, **SHAPE},
        {"image_size": 16, "patch_size": 8, **SHAPE},
    )
    torch.manual_seed(0)
    transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=vision)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(models["text"]).save_pretrained(folder)
    (folder / "processor_config.json").write_text('{"image_processor": {"size": {"shortest_edge": 16}}}')
    return folder


@pytest.mark.parametrize(("kind", "trainer"), [("image", "frozen"), ("text", "frozen"), ("image", "finetune")])
def test_a_clip_checkpoint_lends_one_tower(kind, trainer, clip, tmp_path):
    model, test = fitted(kind, model=clip, trainer=trainer, settings=QUICK if trainer == "finetune" else {})
    model.save(tmp_path)
    assert (softcrowd.load(tmp_path).predict(test).to_numpy() == test["gold"]).mean() > 0.8


def test_a_network_for_another_input_is_refused(models):
    with pytest.raises(InputError, match="does not encode images"):
        Encoder(IMAGE, Pretrained("tiny", models["text"]), 8).encode(pd.DataFrame({"image": []}), Compute())


def test_a_checkpoints_own_code_is_never_run_or_asked_about(models, tmp_path, monkeypatch):
    shutil.copytree(models["text"], tmp_path / "own")
    (tmp_path / "own/config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}})
    )
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("It asked."))
    with pytest.raises(InputError, match="needs code of its own"):
        fitted("text", model=tmp_path / "own")


def test_a_gpu_whose_driver_is_too_old(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(SoftcrowdWarning, match="driver is too old"), claim(Compute()) as hardware:
        assert hardware.device.type != "cuda"
    with pytest.raises(InputError, match="Update the driver"), claim(Compute(device="cuda")):
        pass


def plain_logits(folder, texts):
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(list(texts), padding=True, return_tensors="pt")
    return transformers.AutoModelForSequenceClassification.from_pretrained(folder)(**tokens).logits.detach()


def test_from_pretrained_gives_calibrated_logits(models, tmp_path):
    model, test = fitted("text", model=models["text"], trainer="finetune", settings=QUICK)
    model.save(tmp_path)
    about = read_description(tmp_path)
    assert about.temperature == model.temperature == 1 != pytest.approx(about.folded_temperature, rel=0.05)
    logits = plain_logits(tmp_path, test["text"])
    assert logits.softmax(dim=1).numpy() == pytest.approx(model.predict_proba(test).to_numpy(), abs=1e-5)

    # A study folds it in once the run is scored, and again whenever that step is redone.
    for _ in range(2):
        FinetunedModel.completed(tmp_path, about.model_copy(update={"temperature": 2.0, "folded_temperature": 1.0}))
        again = plain_logits(tmp_path, test["text"])
        assert again.numpy() == pytest.approx(logits.numpy() * about.folded_temperature / 2, abs=1e-5)


@pytest.mark.slow
def test_numbers_are_fine_tuned_in_their_own_units(models, tmp_path):
    items = toy_task("text", 200).items
    prices = pd.Series(np.where(items["gold"] == "cat", 900.5, 1100.5))
    options = {"model": models["text"], "trainer": "finetune", "settings": QUICK | {"epochs": 6}}
    softcrowd.fit(items=items["text"], labels=prices, **options).save(tmp_path)
    predicted = softcrowd.load(tmp_path).predict(["purr meow", "bark woof"]).to_numpy()
    assert predicted == pytest.approx([900, 1100], abs=30)
    assert plain_logits(tmp_path, ["purr meow", "bark woof"])[:, 0].numpy() == pytest.approx(predicted, abs=0.01)
