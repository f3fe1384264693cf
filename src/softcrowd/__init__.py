"""Soft labels from several annotators' votes.

The names in ``__all__`` are the public interface. Submodules serve the workflow and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from softcrowd.errors import InputError, SoftcrowdWarning

if TYPE_CHECKING:
    from softcrowd.api import audit, read_votes, soft_labels
    from softcrowd.curation.audit import Audit

__all__ = ["Audit", "InputError", "SoftcrowdWarning", "audit", "read_votes", "soft_labels"]

# Imported on first use: every job and command imports this package, and many need no pandas.
_HOMES = {
    "soft_labels": "softcrowd.api",
    "read_votes": "softcrowd.api",
    "audit": "softcrowd.api",
    "Audit": "softcrowd.curation.audit",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'softcrowd' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
