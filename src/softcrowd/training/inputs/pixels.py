"""Images: decoded once at their own size, and brought to the model's size a batch at a time."""

import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.pictures import visible
from softcrowd.training.image_reading import WHOLE, ImageReading

_STORED_MARGIN = 8 / 7  # 256 pixels for a 224-pixel model, which leaves random crops some detail
SETTINGS_FILE = "preprocessor_config.json"
_BILINEAR, _BICUBIC = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC
# The families whose image processors are bicubic when their file names no filter.
_BICUBIC_FAMILIES = ("Bit", "CLIP", "ConvNext", "DeiT", "Beit", "Siglip")


def settings_of(folder: Path) -> dict[str, Any]:
    """A model of both images and texts may keep them among those of its whole processor."""
    path, whole = folder / SETTINGS_FILE, folder / "processor_config.json"
    if path.is_file():
        return json.loads(path.read_bytes())
    if whole.is_file() and (found := json.loads(whole.read_bytes()).get("image_processor")):
        return found
    raise InputError(f"{path} is missing, so this is no image model. Set {option('model')} to one.")


@dataclass(frozen=True)
class ImageFormat:
    """What a model expects: squares of ``size`` pixels by the filter ``resample``, then (value - mean) / std."""

    size: int
    resample: Image.Resampling
    mean: np.ndarray
    std: np.ndarray
    reading: ImageReading

    @classmethod
    def of(cls, folder: Path, reading: ImageReading = WHOLE) -> "ImageFormat":
        found = {key: value for key, value in settings_of(folder).items() if value is not None}
        size = (found.get("do_center_crop") and found.get("crop_size")) or found.get("size", 224)
        if isinstance(size, dict):
            size = size.get("height") or size["shortest_edge"]
        family = found.get("image_processor_type") or found.get("feature_extractor_type", "")
        resample = found.get("resample", _BICUBIC if family.startswith(_BICUBIC_FAMILIES) else _BILINEAR)
        mean, std = 0.0, 1.0
        if found.get("do_normalize", True):
            mean, std = found.get("image_mean", 0.5), found.get("image_std", 0.5)
        top = 1 / found.get("rescale_factor", 1 / 255) if found.get("do_rescale", True) else 1
        centre, spread = (np.float32(top) * np.array(values, np.float32) for values in (mean, std))
        return cls(size, Image.Resampling(resample), centre, spread, reading)

    def decode(self, data: bytes) -> np.ndarray:
        """An RGB array. To be seen whole, an image is squeezed into a square. A small square is enlarged only later."""
        image, shortest = visible(Image.open(io.BytesIO(data))), round(self.size * _STORED_MARGIN)
        if not self.reading.central_square:
            if not image.width == image.height <= self.size:
                image = image.resize((self.size, self.size), self.resample)
        elif min(image.size) > shortest:  # not by the bilinear filter, which would blur it twice
            image = ImageOps.cover(
                image, (shortest, shortest), _BICUBIC if self.resample == _BILINEAR else self.resample
            )
        return np.asarray(image)

    def pixels(
        self, images: Sequence[np.ndarray], device: torch.device, crops: Sequence[tuple[slice, ...]] | None = None
    ) -> torch.Tensor:
        """A batch of shape (images, 3, size, size), from the given ``crops`` or the central squares."""
        boxes = crops or [_central_square(image) for image in images]
        cut = [image[box] for image, box in zip(images, boxes, strict=True)]
        # Pillow is what a program that serves the model has. Torch is quicker on a GPU, but has only two filters.
        if not self.reading.central_square or self.resample not in (_BILINEAR, _BICUBIC):
            cut = [np.asarray(Image.fromarray(part).resize((self.size, self.size), self.resample)) for part in cut]
        groups = [np.stack(cut)] if len({part.shape for part in cut}) == 1 else [part[None].copy() for part in cut]
        return self.normalised(torch.cat([self._resized(group, device) for group in groups]))

    def normalised(self, batch: torch.Tensor) -> torch.Tensor:
        mean, std = (
            torch.tensor(values.tolist(), device=batch.device).view(-1, 1, 1) for values in (self.mean, self.std)
        )
        return (batch - mean) / std

    def _resized(self, group: np.ndarray, device: torch.device) -> torch.Tensor:
        batch = torch.from_numpy(np.ascontiguousarray(group)).to(device).permute(0, 3, 1, 2).float()
        square = (self.size, self.size)
        if batch.shape[2:] == square:
            return batch
        if self.resample == _BICUBIC:  # only with antialias is torch's kernel the same as Pillow's
            return torch.nn.functional.interpolate(batch, square, mode="bicubic", antialias=True).clamp_(0, 255)
        return torch.nn.functional.interpolate(
            batch, square, mode="bilinear", antialias=max(group.shape[1:3]) > self.size
        )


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
