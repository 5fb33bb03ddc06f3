"""Batch evaluation of offline handwritten signatures. `Bank` enrols writers, then verifies and identifies."""

from typing import TYPE_CHECKING, Any

from sigtorch.errors import SigtorchError

if TYPE_CHECKING:
    from sigtorch.enrolment.bank import Bank

__all__ = ["Bank", "SigtorchError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `--help` must not wait for.
    if name == "Bank":
        from sigtorch.enrolment.bank import Bank

        return Bank
    raise AttributeError(f"module 'sigtorch' has no attribute {name!r}")
