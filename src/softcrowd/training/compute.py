"""Where and how to run a model. These settings need no torch; ``devices`` acts on them."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, PositiveInt

from softcrowd.sections import Section

MAX_LENGTH = 512  # tokens, by default


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise ValueError(f"{name!r} is no device. Choose auto, cpu, mps, cuda, or one GPU such as cuda:1.")
    return name


class HardwareSettings(Section):
    device: Annotated[str, AfterValidator(_device)] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    piece_size: PositiveInt | None = None


class Compute(HardwareSettings):
    """A study's job keeps to its ``threads``, and is ``exclusive``: it waits for a GPU that no other job holds."""

    threads: int | None = None
    exclusive: bool = False
