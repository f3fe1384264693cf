"""A model as an ONNX graph, with what a program needs to feed it. Torch is imported only for the export itself."""

import copy
import json
import logging
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.notes import Note
from softcrowd.training.model import Model

GRAPH, ABOUT, TOKENISER = "model.onnx", "model.json", "tokenizer.json"
_OURS = {GRAPH, f"{GRAPH}.data", ABOUT, TOKENISER, "tokenizer_config.json"}


def export_model(model: Model, folder: Path) -> None:
    """It replaces an earlier export, and nothing else."""
    if not (find_spec("onnx") and find_spec("onnxscript")):
        raise InputError("Exporting needs onnx and onnxscript. Install them with: pip install 'softcrowd[export]'")
    if model.kind.unit:
        raise InputError("A model that tags words cannot be exported. Texts, pairs, images and numeric features can.")
    is_taken = folder.is_file() or (folder.is_dir() and any(path.name[0] != "." for path in folder.iterdir()))
    if is_taken and not ((folder / GRAPH).is_file() and (folder / ABOUT).is_file()):
        raise InputError(f"{folder} is there already, and is no exported model. Choose a new or empty folder.")
    from softcrowd.training.graphs import Graph

    graph = Graph(model).eval()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
        staged, about = Path(name), model.description
        facts: dict[str, Any] = {"scheme": about.scheme, "classes": about.classes or ["label", "sd"]}
        facts |= {"inputs": list(graph.examples), "columns": about.columns.names}
        if model.kind.modality == "image":
            facts |= _image_facts(graph.side)
        elif graph.side:
            _save_tokeniser(graph.side, staged)
        _traced(graph).save(staged / GRAPH)
        (staged / ABOUT).write_text(json.dumps(facts, indent=2) + "\n")
        for old in _OURS:
            (folder / old).unlink(missing_ok=True)
        for path in staged.iterdir():
            path.replace(folder / path.name)


def _image_facts(side: Any) -> dict[str, int]:
    if side.images.central_square:
        warn(Note("export_sees_centre"))
    return {"size": side.form.size, "resample": int(side.form.resample)}


def _save_tokeniser(side: Any, folder: Path) -> None:
    """It pads and truncates by itself, as the model's own did."""
    if not side.tokenizer.is_fast:
        raise InputError(f"This model's tokeniser exists only in Python. Fit it with another {option('model')}.")
    tokenizer = copy.deepcopy(side.tokenizer)
    tokenizer.model_max_length, tokenizer.padding_side = side.limit, "right"
    tokenizer.save_pretrained(folder)
    backend = tokenizer.backend_tokenizer
    backend.enable_padding(pad_id=tokenizer.pad_token_id, pad_token=tokenizer.pad_token)
    backend.enable_truncation(side.limit, direction=tokenizer.truncation_side)
    backend.save(str(folder / TOKENISER))


def _traced(graph: Any) -> Any:
    import torch

    # Any number of items. Only a text's length is free besides.
    free = [[0] if name in ("pixels", "features") else [0, 1] for name in graph.examples]
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free)
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)  # the exporter's remarks are on its own workings
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            return torch.onnx.export(
                graph,
                tuple(graph.examples.values()),
                input_names=list(graph.examples),
                output_names=["probabilities"],
                dynamic_shapes=(shapes,),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"Torch cannot export this network: {reason}\nFit it with another {option('model')}."
        ) from None
    finally:
        logging.disable(before)
