"""What a built-in task declares about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from softcrowd.datasets.download import Source
from softcrowd.items import Kind
from softcrowd.question import TRUTH
from softcrowd.task import Task


@dataclass(frozen=True)
class Dataset:
    """``load`` gets the downloaded files by name, and the ``options`` as keywords.

    Raise ``revision`` when a change alters what ``load`` returns: studies then redo the task.
    """

    kind: Kind
    load: Callable[..., Task]
    sources: tuple[Source, ...] = ()
    has_test_votes: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    revision: int = 1
    target: str = TRUTH
