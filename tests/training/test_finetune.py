import threading
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
import transformers
from miniature import compute
from support import toy_task

from softcrowd import InputError, fit, soft_labels
from softcrowd.callers import called_from
from softcrowd.study.caller import STUDY
from softcrowd.training import devices
from softcrowd.training.inputs import pixels
from softcrowd.training.inputs.base import inputs_for
from softcrowd.training.learner import Learner, score_all
from softcrowd.training.loading import new_classifier
from softcrowd.training.pieces import training_pieces
from softcrowd.training.protocol import finetune
from softcrowd.training.schedule import Schedule
from softcrowd.training.splits import study_split

KINDS = ["text", "pair", "tokens", "image"]
CPU = devices.Hardware(torch.device("cpu"))
QUICK = Schedule(epochs=6, learning_rate=3e-3, warmup_steps=3)


class Setup:
    def __init__(self, kind, models, folder):
        self.task, self.folder = toy_task(kind), folder
        self.inputs = inputs_for(self.task.kind, models[kind], 64)
        self.feed = self.inputs.feed(self.inputs.prepare(self.task.inputs(self.task.voted)))
        self.targets = soft_labels(self.task.votes).to_numpy()

    def learner(self, **hardware):
        network = new_classifier(self.inputs.classifier, self.inputs.folder, self.task.classes, 0)
        return Learner(network, replace(CPU, **hardware))

    def train(self, learner, schedule=QUICK, name="a.pt", **options):
        options |= {"method": "agg", "seed": 0, "checkpoint": self.folder / name}
        return finetune(learner, self.feed, self.task, self.targets, study_split(self.task, 0), schedule, **options)


def interrupt_in_the_third_epoch(what, step, steps):
    if step == 2 * steps // QUICK.epochs + 4:
        raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_tiny_model_learns_and_keeps_its_best_epoch(kind, models, tmp_path):
    setup = Setup(kind, models, tmp_path)
    run, task = setup.train(learner := setup.learner()), setup.task
    assert run.losses[-1] < 0.7 * run.losses[0]
    test = score_all(learner.model, CPU, setup.inputs.feeds(setup.inputs.prepare(task.inputs(task.test))), 24)
    assert (test.argmax(axis=1) == task.gold[task.test]).mean() > 0.85
    voted = score_all(learner.model, CPU, [setup.feed], 72)
    assert voted[run.validation_rows] == pytest.approx(run.validation_logits, abs=1e-5)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "dtype"), [("text", torch.bfloat16), ("image", torch.float32)])
def test_an_interrupted_run_resumes_to_the_same_weights(kind, dtype, models, tmp_path):
    setup = Setup(kind, models, tmp_path)
    whole = setup.train(unbroken := setup.learner(dtype=dtype), name="whole.pt")
    with pytest.raises(KeyboardInterrupt):
        setup.train(setup.learner(dtype=dtype), progress=interrupt_in_the_third_epoch)
    said = []
    run = setup.train(resumed := setup.learner(dtype=dtype), log=said.append)
    assert said[0] == "Resuming after epoch 2."
    assert (run.losses == whole.losses).all()
    assert all(map(torch.equal, resumed.model.parameters(), unbroken.model.parameters()))


@pytest.mark.slow
@pytest.mark.parametrize("dtypes", [(torch.bfloat16, torch.float16), (torch.float16, torch.float32)])
def test_a_run_resumes_in_another_precision(dtypes, models, tmp_path):
    setup = Setup("text", models, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        setup.train(setup.learner(dtype=dtypes[0]), progress=interrupt_in_the_third_epoch)
    run = setup.train(setup.learner(dtype=dtypes[1]))
    assert (run.status, len(run.losses)) == ("ok", 6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "overflows", "status"),
    [(torch.float16, {3}, "ok"), (torch.float16, range(3, 999), "diverged"), (torch.float32, {3}, "diverged")],
)
def test_only_an_overflow_that_the_scaler_skips_is_forgiven(dtype, overflows, status, models, tmp_path):
    setup, passes = Setup("text", models, tmp_path), count()
    learner = setup.learner(dtype=dtype)
    learner.model.classifier.register_forward_hook(
        lambda module, _, logits: logits * torch.inf if module.training and next(passes) in overflows else logits
    )
    run = setup.train(learner)
    assert run.status == status
    assert np.isfinite(run.losses).all() == (status == "ok")


@pytest.mark.slow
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
    crops = [image[pixels.random_crop(image, rng)] for _ in range(200)]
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


def test_device_errors_name_the_setting(models):
    with (
        called_from(STUDY),
        pytest.raises(InputError, match=r"hardware\.piece_size"),
        devices.claim(compute()),
    ):
        raise torch.OutOfMemoryError("CUDA out of memory")
    task = toy_task("text")
    with pytest.raises(InputError, match="`device=` is 'cuda:99'"):
        fit(task.votes, task.items, model=models["text"], trainer="finetune", device="cuda:99")
