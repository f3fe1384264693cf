"""Images: decoded once at their own size, and brought to the model's size a batch at a time."""

import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from softcrowd.callers import option
from softcrowd.errors import InputError

_STORED_MARGIN = 8 / 7  # 256 pixels for a 224-pixel model, which leaves random crops some detail
SETTINGS_FILE = "preprocessor_config.json"
_BILINEAR, _BICUBIC = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC
# The families whose image processors are bicubic when their file names no filter.
_BICUBIC_FAMILIES = ("Bit", "CLIP", "ConvNext", "DeiT", "Beit", "Siglip")


@dataclass(frozen=True)
class ImageFormat:
    """What a model expects: squares of ``size`` pixels by the filter ``resample``, then (value - mean) / std."""

    size: int
    resample: Image.Resampling
    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, folder: Path) -> "ImageFormat":
        path = folder / SETTINGS_FILE
        if not path.is_file():
            raise InputError(f"{path} is missing, so this is no image model. Set {option('model')} to one.")
        found = {key: value for key, value in json.loads(path.read_bytes()).items() if value is not None}
        size = (found.get("do_center_crop") and found.get("crop_size")) or found.get("size", 224)
        if isinstance(size, dict):
            size = size.get("height") or size["shortest_edge"]
        family = found.get("image_processor_type") or found.get("feature_extractor_type", "")
        resample = found.get("resample", _BICUBIC if family.startswith(_BICUBIC_FAMILIES) else _BILINEAR)
        mean, std = 0.0, 1.0
        if found.get("do_normalize", True):
            mean, std = found.get("image_mean", 0.5), found.get("image_std", 0.5)
        top = 1 / found.get("rescale_factor", 1 / 255) if found.get("do_rescale", True) else 1
        return cls(size, Image.Resampling(resample), *(np.float32(top) * np.array(v, np.float32) for v in (mean, std)))

    def decode(self, data: bytes) -> np.ndarray:
        """An RGB array. A large image is shrunk, though not by the bilinear filter, which would blur it twice."""
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
        shortest = round(self.size * _STORED_MARGIN)
        if min(image.size) > shortest:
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
        if self.resample not in (_BILINEAR, _BICUBIC):  # torch lacks Pillow's other filters
            cut = [np.asarray(Image.fromarray(part).resize((self.size, self.size), self.resample)) for part in cut]
        groups = [np.stack(cut)] if len({part.shape for part in cut}) == 1 else [part[None].copy() for part in cut]
        resized = torch.cat([self._resized(group, device) for group in groups])
        mean, std = (torch.tensor(values, device=device).view(-1, 1, 1) for values in (self.mean, self.std))
        return resized.sub_(mean).div_(std)

    def _resized(self, group: np.ndarray, device: torch.device) -> torch.Tensor:
        batch = torch.from_numpy(np.ascontiguousarray(group)).to(device).permute(0, 3, 1, 2).float()
        square = (self.size, self.size)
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
