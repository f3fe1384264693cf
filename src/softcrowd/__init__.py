"""Soft labels from several annotators' votes, and calibrated models trained on them.

The names in ``__all__`` are the public interface. Submodules serve the workflow and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from softcrowd.errors import InputError, SoftcrowdWarning
from softcrowd.version import __version__ as __version__

if TYPE_CHECKING:
    from softcrowd.api.advice import next_votes
    from softcrowd.api.audits import Audit, audit
    from softcrowd.api.class_rates import rates
    from softcrowd.api.comparing import compare
    from softcrowd.api.labelling import soft_labels
    from softcrowd.api.models import fit, load
    from softcrowd.api.request import read_votes
    from softcrowd.api.scores import evaluate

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
    "rates",
    "read_votes",
    "soft_labels",
]
_MODULES = {
    "Audit": "audits",
    "audit": "audits",
    "compare": "comparing",
    "evaluate": "scores",
    "fit": "models",
    "load": "models",
    "next_votes": "advice",
    "rates": "class_rates",
    "read_votes": "request",
    "soft_labels": "labelling",
}


def __getattr__(name: str) -> Any:
    """Imports on first use: every job and command imports this package, and many need no pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'softcrowd' has no attribute {name!r}")
    return getattr(import_module(f"softcrowd.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
