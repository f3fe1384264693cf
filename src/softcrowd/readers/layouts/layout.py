"""What a layout declares."""

from collections.abc import Callable
from dataclasses import dataclass

from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet


@dataclass(frozen=True)
class Layout:
    """``fits`` says whether a table is in this layout, when the user has not said."""

    read: Callable[[Sheet, ReadOptions], Reading]
    fits: Callable[[Sheet, ReadOptions], bool]
