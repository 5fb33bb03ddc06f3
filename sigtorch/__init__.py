"""Batch evaluation of offline handwritten signatures.

`evaluate` measures methods on a data set, `Bank` enrols writers and then verifies and identifies, and `compare` judges
two scans.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sigtorch.errors import SigtorchError

if TYPE_CHECKING:
    from sigtorch.api import evaluate
    from sigtorch.enrolment.bank import Bank
    from sigtorch.enrolment.pairs import compare

__all__ = ["Bank", "SigtorchError", "compare", "evaluate"]
__version__ = "0.2.0"

# Importing torch takes seconds, which `--help` must not wait for.
_LAZY = {"Bank": "sigtorch.enrolment.bank", "compare": "sigtorch.enrolment.pairs", "evaluate": "sigtorch.api"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'sigtorch' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
