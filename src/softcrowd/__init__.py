"""Soft labels from several annotators' votes, and calibrated models trained on them.

The names in ``__all__`` are the public interface. Submodules serve the workflow and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from softcrowd.errors import InputError, SoftcrowdWarning

if TYPE_CHECKING:
    from softcrowd.api import audit, compare, evaluate, fit, load, next_votes, read_votes, soft_labels
    from softcrowd.curation.audit import Audit

__all__ = [
    "Audit",
    "InputError",
    "SoftcrowdWarning",
    "audit",
    "compare",
    "evaluate",
    "fit",
    "load",
    "next_votes",
    "read_votes",
    "soft_labels",
]


def __getattr__(name: str) -> Any:
    """Imports on first use: every job and command imports this package, and many need no pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'softcrowd' has no attribute {name!r}")
    return getattr(import_module("softcrowd.api"), name)


def __dir__() -> list[str]:
    return __all__
