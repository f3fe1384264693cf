"""An image in 8-bit colour, as a person would see it. Pillow's plain conversion leaves some blank."""

import numpy as np
from PIL import Image, ImageOps

_TOPS = (255, 4095, 65535)  # of 8, 12 and 16 bits. Many instruments store 12 in 16.
_NEARLY_WHITE = 224


def visible(image: Image.Image) -> Image.Image:
    """Upright and in RGB. What is transparent becomes white, or black if the drawing on it is white itself."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _in_8_bits(np.nan_to_num(np.asarray(image, float), posinf=0, neginf=0), image.mode == "F")
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    on_white, on_black = (
        Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")
        for ground in ("white", "black")
    )
    return on_black if np.asarray(on_white).min() >= _NEARLY_WHITE else on_white


def _in_8_bits(grey: np.ndarray, is_float: bool) -> Image.Image:
    """On the smallest usual scale that holds the values, so that images keep their brightness beside each other."""
    low, high = min(grey.min(), 0), grey.max()
    top = next((top for top in (1,) * is_float + _TOPS if low == 0 and high <= top), high)
    return Image.fromarray((255 * (grey - low) / (top - low or 1)).round().astype(np.uint8))
