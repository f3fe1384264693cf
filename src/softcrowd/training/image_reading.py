"""How a model looks at an image. A saved model records it, as its head is made for those features."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel


class ImageReading(BaseModel, frozen=True):
    """It sees the whole image, or only the ``central_square``. With ``first_token``, that token stands for the image
    even in a network that has no class token."""

    central_square: bool = False
    first_token: bool = False


WHOLE = ImageReading()
PROTOCOL = ImageReading(central_square=True)  # of a study's fine-tuning, as in the paper
FORMAT_1 = ImageReading(central_square=True, first_token=True)


def recorded_reading(about: Mapping[str, Any]) -> ImageReading:
    """Of a study's stored features. They are not encoded again for a newer one, as fine-tuned runs may rest on them."""
    return ImageReading(**about["images"]) if "images" in about else FORMAT_1
