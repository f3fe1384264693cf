"""Images: decoded once at their own size, and brought to the model's size a batch at a time."""

import io
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from PIL import Image, ImageOps

from softcrowd.datasets.task import Items
from softcrowd.errors import InputError

SCHEMA = pa.schema({"height": pa.int32(), "width": pa.int32(), "pixels": pa.large_binary()})
_STORED_MARGIN = 8 / 7  # 256 pixels for a 224-pixel model, which leaves random crops some detail
_IMAGES_AT_ONCE = 256
TOKENS = 197  # what an image counts as when batches are cut into pieces: a ViT's patches


@dataclass(frozen=True)
class ImageFormat:
    """What a model expects: squares of ``size`` pixels, standardised by channel."""

    size: int
    mean: Sequence[float]
    std: Sequence[float]

    @classmethod
    def of(cls, folder: Path) -> "ImageFormat":
        path = folder / "preprocessor_config.json"
        if not path.is_file():
            raise InputError(f"{path} is missing, so this is no image model. Set the task's `model` to one.")
        found = json.loads(path.read_bytes())
        size = (found.get("do_center_crop") and found.get("crop_size")) or found.get("size", 224)
        if isinstance(size, dict):
            size = size.get("height") or size["shortest_edge"]
        return cls(size, found.get("image_mean", [0.5] * 3), found.get("image_std", [0.5] * 3))

    def pixels(
        self,
        images: Sequence[np.ndarray],
        device: torch.device,
        crops: Sequence[tuple[slice, ...]] | None = None,
    ) -> torch.Tensor:
        """A batch of shape (images, 3, size, size), from the given ``crops`` or the central squares."""
        boxes = crops or [_central_square(image) for image in images]
        cut = [image[box] for image, box in zip(images, boxes, strict=True)]
        groups = [np.stack(cut)] if len({part.shape for part in cut}) == 1 else [p[None].copy() for p in cut]
        resized = [
            torch.nn.functional.interpolate(
                torch.from_numpy(np.ascontiguousarray(group)).to(device).permute(0, 3, 1, 2).float(),
                (self.size, self.size),
                mode="bilinear",
                antialias=max(group.shape[1:3]) > self.size,
            )
            for group in groups
        ]
        mean, std = (255 * torch.tensor(values, device=device).view(-1, 1, 1) for values in (self.mean, self.std))
        return torch.cat(resized).sub_(mean).div_(std)


def _central_square(image: np.ndarray) -> tuple[slice, ...]:
    side = min(image.shape[:2])
    return tuple(slice((length - side) // 2, (length + side) // 2) for length in image.shape[:2])


def random_crop(image: np.ndarray, rng: np.random.Generator) -> tuple[slice, ...]:
    """The usual random resized crop (8% to 100% of the area, aspect 3/4 to 4/3), flipped half the time."""
    height, width = image.shape[:2]
    rows, columns = _central_square(image)
    for _ in range(10):
        area, aspect = height * width * rng.uniform(0.08, 1), (4 / 3) ** rng.uniform(-1, 1)
        h, w = round(math.sqrt(area / aspect)), round(math.sqrt(area * aspect))
        if 0 < h <= height and 0 < w <= width:
            top, left = rng.integers(height - h + 1), rng.integers(width - w + 1)
            rows, columns = slice(top, top + h), slice(left, left + w)
            break
    if rng.random() < 0.5:
        columns = slice(columns.stop - 1, columns.start - 1 if columns.start else None, -1)
    return rows, columns


def decode(items: Items, rows: np.ndarray, size: int) -> Iterator[list[np.ndarray]]:
    """The images ``rows`` (ascending) as RGB arrays, a few hundred at a time. Large ones are shrunk."""
    wanted, start = np.isin(np.arange(len(items.table)), rows), 0
    with pq.ParquetFile(items.path) as file:
        for batch in file.iter_batches(_IMAGES_AT_ONCE, columns=["image"]):
            files = batch["image"].filter(wanted[start : start + len(batch)]).to_pylist()
            start += len(batch)
            if files:
                yield [_decode(data, round(size * _STORED_MARGIN)) for data in files]


def _decode(data: bytes, shortest: int) -> np.ndarray:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    if min(image.size) > shortest:
        image = ImageOps.cover(image, (shortest, shortest))
    return np.asarray(image)


def to_arrow(images: Sequence[np.ndarray]) -> pa.Table:
    columns = [[i.shape[0] for i in images], [i.shape[1] for i in images], [i.tobytes() for i in images]]
    return pa.table(columns, schema=SCHEMA)


def stream(path: str) -> Iterator[list[np.ndarray]]:
    """Decoded images back from their file, a row group at a time."""
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            columns = file.read_row_group(group).to_pydict().values()
            yield [np.frombuffer(data, np.uint8).reshape(h, w, 3) for h, w, data in zip(*columns, strict=True)]
