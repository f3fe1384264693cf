"""One feature vector an item, from a frozen pretrained model."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from softcrowd.datasets.task import Items
from softcrowd.errors import InputError
from softcrowd.training import images
from softcrowd.training.devices import Hardware
from softcrowd.training.loading import load, load_tokenizer
from softcrowd.training.pieces import scoring_pieces
from softcrowd.training.texts import tokenise


@torch.inference_mode()
def encode(
    items: Items,
    rows: np.ndarray,
    folder: Path,
    hardware: Hardware,
    *,
    max_length: int = 512,
    piece_size: int | None = None,
    progress: Callable[[str], None] = print,
) -> np.ndarray:
    """Features of shape (rows, width)."""
    model = load("AutoModel", folder, items.kind, dtype=torch.float32).to(hardware.device).eval()
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    if items.kind == "image":
        parts = _images(model, items, rows, folder, hardware, piece_size)
    else:
        parts = _texts(model, items, rows, folder, hardware, piece_size, max_length)
    features, done = None, 0
    with hardware.autocast():
        for places, vectors in parts:
            if features is None:
                features = np.empty((len(rows), vectors.shape[1]), np.float32)
            features[places] = vectors.float().cpu().numpy()
            done += len(places)
            progress(f"{done:,} of {len(rows):,} items encoded")
    if features is None or not np.isfinite(features).all():
        raise InputError(f"The model in {folder} gave no finite features. Set `hardware.precision` to float32.")
    return features


def _texts(
    model: Any,
    items: Items,
    rows: np.ndarray,
    folder: Path,
    hardware: Hardware,
    limit: int | None,
    length: int,
) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
    """A word is its first sub-token, a text the mean of its tokens, and a pair |u - v| beside u * v."""
    sequences = tokenise(items, rows, load_tokenizer(folder, items.kind), length)
    for piece in scoring_pieces(sequences.lengths, hardware.device.type, limit):
        arguments, marked = sequences.padded(piece)
        tensors = {name: torch.from_numpy(value).to(hardware.device) for name, value in arguments.items()}
        states, marks = (
            model(**tensors).last_hidden_state.float(),
            torch.from_numpy(marked).to(hardware.device),
        )
        if items.kind == "tokens":
            vectors = states[marks == 1]
        else:
            vectors = _mean(states, marks == 1)
            if items.kind == "pair":
                second = _mean(states, marks == 2)
                vectors = torch.cat([(vectors - second).abs(), vectors * second], dim=1)
        yield np.concatenate([sequences.rows[index] for index in piece]), vectors


def _mean(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)


def _images(
    model: Any, items: Items, rows: np.ndarray, folder: Path, hardware: Hardware, limit: int | None
) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
    """A transformer's class token, or the mean of a convolutional model's feature map."""
    form, start = images.ImageFormat.of(folder), 0
    for block in images.decode(items, rows, form.size):
        for piece in scoring_pieces(np.full(len(block), images.TOKENS), hardware.device.type, limit):
            pixels = form.pixels([block[index] for index in piece], hardware.device)
            states = model(pixel_values=pixels).last_hidden_state
            yield start + piece, states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))
        start += len(block)
