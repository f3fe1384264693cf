"""Small copies of users' images, for a page. Nothing is fetched."""

import base64
import io
import warnings
from enum import Enum
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from softcrowd.items import ImageSource
from softcrowd.reporting.pages import data_uri

SIDE = 320  # pixels
_TINY = 64  # pixels. The page enlarges such an image, and with it any loss.
_QUALITY, _TINY_QUALITY = 75, 92
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")


class Unshown(Enum):
    """Why the page lacks an image."""

    ADDRESS = "it is an address on the web, and the page fetches nothing"
    MISSING = "the file was not found"
    UNREADABLE = "it is not a readable image"
    NO_ROOM = "the page has room only for the first images of the queue"


def thumbnail(source: ImageSource) -> str | Unshown:
    """A JPEG of at most ``SIDE`` pixels a side, as a data URI. It keeps none of the original's metadata."""
    if isinstance(source, str) and not source.startswith("data:"):
        return Unshown.ADDRESS
    try:
        if isinstance(source, Path) and not source.is_file():
            return Unshown.MISSING
        if isinstance(source, str):
            source = base64.b64decode(source.partition(",")[2])
        with warnings.catch_warnings(action="ignore"):  # on odd palettes and metadata
            small = _shrunk(source)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return Unshown.UNREADABLE
    buffer = io.BytesIO()
    if max(small.size) <= _TINY:
        small.save(buffer, "jpeg", quality=_TINY_QUALITY, subsampling=0, optimize=True)
    else:
        small.save(buffer, "jpeg", quality=_QUALITY, optimize=True)
    return data_uri(buffer.getvalue(), "jpeg")


def _shrunk(source: bytes | Path) -> Image.Image:
    Image.init()
    formats = [name for name in _FORMATS if name in Image.OPEN]
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=formats) as opened:
        opened.draft("RGB", (SIDE, SIDE))
        image = ImageOps.exif_transpose(opened)
    assert image is not None
    if image.mode.startswith(("I", "F")):  # more than 8 bits of grey, which a plain conversion clips to white
        grey = np.nan_to_num(np.asarray(image, float))
        image = Image.fromarray((255 * (grey - grey.min()) / (np.ptp(grey) or 1)).astype(np.uint8))
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((SIDE, SIDE))
    on_white = Image.new("RGB", image.size, "white")
    on_white.paste(image, mask=image if image.mode == "RGBA" else None)
    return on_white
