import threading

import numpy as np
import pytest
import torch
import transformers
from support import stored, toy_task

from softcrowd import InputError, soft_labels
from softcrowd.training import devices, images
from softcrowd.training.feeds import read_feed, stream_feeds, write_inputs
from softcrowd.training.finetune import Schedule, finetune, keep_model, score_test
from softcrowd.training.learner import Learner, load_classifier
from softcrowd.training.pieces import training_pieces
from softcrowd.training.splits import split_voted

KINDS = ["text", "pair", "tokens", "image"]
CPU = devices.Hardware(torch.device("cpu"))
QUICK = Schedule(epochs=6, learning_rate=3e-3, warmup_steps=3)


class Setup:
    def __init__(self, kind, models, folder):
        task = toy_task(kind)
        self.kind, self.source, self.folder, self.items = kind, models[kind], folder, stored(task, folder)
        for part in ("voted", "test"):
            write_inputs(folder / f"{part}.parquet", self.items, getattr(self.items, part), self.source, 64, {})
        self.feed = read_feed(folder / "voted.parquet", kind, self.source)
        self.targets = soft_labels(task.votes).to_numpy()

    def learner(self, hardware=CPU, **options):
        return Learner(load_classifier(self.source, self.kind, self.items.classes, 0), hardware, **options)

    def train(self, learner, schedule=QUICK, name="a.pt", progress=lambda _: None):
        split = split_voted(self.items, self.items.gold[self.items.voted], 0)
        options = {"method": "agg", "seed": 0, "checkpoint": self.folder / name, "progress": progress}
        return finetune(learner, self.feed, self.targets, split, schedule, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_a_tiny_model_learns_and_can_be_kept(kind, models, tmp_path):
    setup = Setup(kind, models, tmp_path)
    run = setup.train(learner := setup.learner())
    assert run.losses[-1] < 0.7 * run.losses[0]
    score_test(learner, run, stream_feeds(tmp_path / "test.parquet", kind, setup.source), (24, 2))
    assert (run.test_logits.argmax(axis=1) == setup.items.gold[setup.items.test]).mean() > 0.85

    keep_model(learner.model, setup.source, kind, tmp_path / "kept")
    kept = type(learner.model).from_pretrained(tmp_path / "kept")
    assert kept.config.id2label == {0: "cat", 1: "dog"}
    logits = np.empty(setup.targets.shape, np.float32)
    Learner(kept, CPU).score(
        read_feed(tmp_path / "voted.parquet", kind, tmp_path / "kept"), np.arange(len(setup.feed.rows)), logits
    )
    assert logits[run.validation_rows] == pytest.approx(run.validation_logits, abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_gradients_in_pieces_equal_those_of_transformers_trainer(kind, models, tmp_path):
    setup = Setup(kind, models, tmp_path)
    ours, theirs, batch = setup.learner(piece_size=3), setup.learner().model, np.arange(8)
    for module in (*ours.model.modules(), *theirs.modules()):
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
        elif isinstance(module, torch.nn.Embedding) and module in set(theirs.modules()):
            module.sparse = False
    soft = torch.tensor(setup.targets[np.concatenate([setup.feed.rows[i] for i in batch])], dtype=torch.float32)

    class WholeBatch(transformers.Trainer):
        def compute_loss(self, model, inputs, **_):
            return torch.nn.functional.kl_div(
                setup.feed.logits(model, batch).log_softmax(1), soft, reduction="batchmean"
            )

    loss = WholeBatch(theirs, transformers.TrainingArguments(tmp_path, use_cpu=True))
    loss.current_gradient_accumulation_steps = 1
    expected = loss.training_step(theirs, {"batch": torch.tensor(batch)})
    ours.backward(setup.feed, batch[::-1] + 8, setup.targets)  # must leave nothing behind
    assert ours.backward(setup.feed, batch, setup.targets).item() == pytest.approx(expected.item(), rel=1e-5)
    for (name, mine), other in zip(ours.model.named_parameters(), theirs.parameters(), strict=True):
        assert torch.allclose(mine.grad, other.grad, atol=1e-6), name


@pytest.mark.parametrize(("kind", "dtype"), [("text", torch.bfloat16), ("image", torch.float32)])
def test_an_interrupted_run_resumes_to_the_same_weights(kind, dtype, models, tmp_path):
    setup, hardware = Setup(kind, models, tmp_path), devices.Hardware(CPU.device, dtype)
    whole = setup.train(unbroken := setup.learner(hardware), name="whole.pt")

    def interrupt(message):
        if message.startswith("epoch 3 of 6, step 4"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        setup.train(setup.learner(hardware), progress=interrupt)
    said = []
    run = setup.train(resumed := setup.learner(hardware), progress=said.append)
    assert said[0].startswith("epoch 3 of 6, step 1")
    assert (run.losses == whole.losses).all()
    assert all(map(torch.equal, resumed.model.parameters(), unbroken.model.parameters()))


def test_divergence_is_reported(models, tmp_path):
    setup = Setup("text", models, tmp_path)
    assert setup.train(setup.learner(), Schedule(learning_rate=1e30, warmup_steps=0)).status == "diverged"


def test_the_schedule_is_the_usual_linear_one():
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=2e-5)
    (theirs,) = transformers.get_linear_schedule_with_warmup(optimiser, 200, 570).lr_lambdas
    assert [Schedule().rate(s, 570) for s in range(570)] == pytest.approx([2e-5 * theirs(s) for s in range(570)])


def test_pieces():
    lengths = np.array([10, 200, 12, 11, 190])
    assert [sorted(piece) for piece in training_pieces(lengths, "cpu")] == [[1, 4], [0, 2, 3]]
    assert len(training_pieces(lengths, "cuda")) == 1
    assert max(map(len, training_pieces(lengths, "cuda", 2))) == 2


def test_random_crops_vary_and_flip():
    image, rng = np.tile(np.arange(32)[None, :, None], (32, 1, 3)), np.random.default_rng(0)
    crops = [image[images.random_crop(image, rng)] for _ in range(200)]
    assert 70 < sum(crop[0, 0, 0] > crop[0, -1, 0] for crop in crops) < 130
    assert 0.07 < min(crop.size / image.size for crop in crops) < 0.15


def test_jobs_take_distinct_gpus_and_wait_for_a_free_one(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    gpus, got = ["cuda:0", "cuda:1"], []

    def third():
        with devices.first_free(gpus) as device:
            got.append(device)

    with devices.first_free(gpus) as first:
        with devices.first_free(gpus) as second:
            (waiting := threading.Thread(target=third)).start()
            waiting.join(0.5)
            assert (first, second, got) == ("cuda:0", "cuda:1", [])
        waiting.join()
    assert got == ["cuda:1"]


def test_device_errors_name_the_setting():
    with pytest.raises(InputError, match=r"hardware\.piece_size"), devices.claim("cpu"):
        raise torch.OutOfMemoryError("CUDA out of memory")
    with pytest.raises(InputError, match=r"hardware\.device"), devices.claim("cuda:99"):
        pass
