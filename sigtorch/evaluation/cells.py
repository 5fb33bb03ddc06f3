"""What a sweep is asked to evaluate."""

from dataclasses import dataclass

from sigtorch.evaluation.protocols import Protocol
from sigtorch.methods import Method


@dataclass(frozen=True)
class Cell:
    method: Method
    protocol: Protocol
    writers: int | None = None  # None: all who have enough samples
