"""Encoding on a plain CPU: torch in float32 beside ONNX Runtime, OpenVINO and 8-bit integers (int8).

    pip install onnx onnxruntime; pip install --no-deps openvino    (without its telemetry package)
    python benchmarks/encoding.py

Each runtime encodes the same test sentences of pos on one thread, in turns, so that a busy machine slows all alike.
`error` is how far its standardised features lie from torch's, and `by neighbours` how far they move when each sentence
is encoded alone. With --scores NAME, that runtime encodes all of pos, and the study's heads are trained and scored.
"""

import argparse
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import torch
from common import load_task

from softcrowd import soft_labels
from softcrowd.task import Task
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.encoders import Encoder
from softcrowd.training.hub import DEFAULT_MODELS, fetch_model
from softcrowd.training.quantising import in_int8
from softcrowd.training.scaling import fit_scaling, scaled
from softcrowd.training.scoring import score_runs
from softcrowd.training.seeds import train_seed

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report to its makers

ONE_THREAD = Compute(device="cpu", precision="float32", threads=1)
TURNS, SENTENCES_A_TURN, SEEDS = 3, 60, 10
METHODS = ("majority", "softmax", "agg")


class Graph:
    """Stands in for a network. ``run`` takes its arguments as arrays, and gives its last states."""

    device = torch.device("cpu")

    def __init__(self, run: Callable[[dict[str, np.ndarray]], np.ndarray]) -> None:
        self._run = run

    def to(self, _: torch.device) -> None:
        pass

    def __call__(self, **arguments: torch.Tensor) -> SimpleNamespace:
        states = self._run({name: value.numpy() for name, value in arguments.items()})
        return SimpleNamespace(last_hidden_state=torch.from_numpy(states))


class LastStates(torch.nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def exported(network: Any, folder: Path, *, int8: bool = False) -> Path:
    names, path = ["input_ids", "attention_mask"], folder / "model.onnx"
    example = torch.full((2, 8), 5), torch.tensor([[1] * 8, [1] * 6 + [0] * 2])
    sizes = {name: {0: "sentences", 1: "tokens"} for name in names}
    torch.onnx.export(LastStates(network).eval(), example, path, input_names=names, dynamic_axes=sizes, dynamo=False)
    if not int8:
        return path
    from onnxruntime.quantization import quantize_dynamic

    # Without VNNI instructions, products of full 8-bit weights overflow, so the weights get 7 bits.
    quantize_dynamic(path, folder / "int8.onnx", ["MatMul"], per_channel=True, reduce_range=True)
    return folder / "int8.onnx"


def onnx_runtime(path: Path) -> Graph:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return Graph(lambda arguments: session.run(None, arguments)[0])


def open_vino(path: Path) -> Graph:
    import openvino

    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    model = openvino.Core().compile_model(path, "CPU", settings)
    return Graph(lambda arguments: model(arguments)[0])


def torch_int8(network: Any) -> Any:
    by_channel = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    return torch.ao.quantization.quantize_dynamic(network, by_channel)


# From the network, its tokenizer and a scratch folder, to its stand-in.
RUNTIMES: dict[str, Callable[[Any, Any, Path], Any]] = {
    "torch": lambda network, *_: network,
    "onnxruntime": lambda network, _, folder: onnx_runtime(exported(network, folder)),
    "openvino": lambda network, _, folder: open_vino(exported(network, folder)),
    "torch-int8": lambda network, *_: torch_int8(network),
    "onnxruntime-int8": lambda network, _, folder: onnx_runtime(exported(network, folder, int8=True)),
    "openvino-int8": lambda network, _, folder: open_vino(exported(network, folder, int8=True)),
    "ours-int8": lambda network, tokenizer, _: in_int8(network, tokenizer),
}


def encoder_on(runtime: str, task: Task, model: str) -> tuple[Encoder, float]:
    """The encoder, and the CPU seconds that converting its network took."""
    encoder = Encoder(task.kind, fetch_model(model), MAX_LENGTH)
    network, side = encoder.loaded
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        encoder.loaded = RUNTIMES[runtime](network, side.tokenizer, Path(folder)), side
    return encoder, time.process_time() - started


def speeds(task: Task, model: str) -> pd.DataFrame:
    inputs = task.inputs(task.test)
    inputs = inputs[task.kind.units(inputs) < SENTENCES_A_TURN]
    made = {name: encoder_on(name, task, model) for name in RUNTIMES}
    seconds, features = {name: [] for name in made}, {}
    for _ in range(TURNS):
        for name, (encoder, _) in made.items():
            started = time.process_time()
            features[name] = encoder.encode(inputs, ONE_THREAD)
            seconds[name].append(time.process_time() - started)

    def distance(one: np.ndarray, other: np.ndarray) -> float:
        return float(np.sqrt(np.square((one - other) / features["torch"].std(axis=0)).mean()))

    alone = ONE_THREAD.model_copy(update={"piece_size": 1})
    rows = {
        name: {
            "words a second": round(len(inputs) / min(seconds[name])),
            "ratio": min(seconds["torch"]) / min(seconds[name]),
            "seconds to convert": conversion,
            "error": distance(features[name], features["torch"]),
            "by neighbours": distance(features[name], encoder.encode(inputs, alone)),
        }
        for name, (encoder, conversion) in made.items()
    }
    return pd.DataFrame(rows).T


def scores(task: Task, model: str, runtime: str) -> pd.DataFrame:
    encoder, _ = encoder_on(runtime, task, model)
    voted, test = (encoder.encode(task.inputs(rows), ONE_THREAD) for rows in (task.voted, task.test))
    scaling = fit_scaling(voted)
    voted, test = scaled(voted, **scaling), scaled(test, **scaling)
    votes, ids = task.votes[["item", "annotator", "label"]], task.ids(task.voted)
    soft = {name: soft_labels(votes, name, classes=task.classes).loc[ids].to_numpy() for name in METHODS}
    runs = [run for seed in range(SEEDS) for run in train_seed(task, voted, soft, METHODS, ["agg"], seed)]
    table = score_runs(task, runs, test, halvings=5)
    return table.assign(f1=100 * table["f1"]).groupby("method")[["f1", "cll"]].agg(["mean", "std"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=DEFAULT_MODELS["text"])
    parser.add_argument("--scores", choices=RUNTIMES, metavar="NAME")
    options = parser.parse_args()
    task = load_task("pos")
    table = scores(task, options.model, options.scores) if options.scores else speeds(task, options.model)
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
