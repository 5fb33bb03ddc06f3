"""What a sweep is asked to evaluate."""

from dataclasses import dataclass
from enum import Enum, auto

from sigtorch.experiments.protocols import Protocol
from sigtorch.imaging.conditions.base import Rescan
from sigtorch.methods import Method


class Depth(Enum):
    """How much of a split is scored. Random forgeries are always scored where there are no skilled ones."""

    CLAIMS = auto()  # genuine tests and forgeries, against their own writer
    DECISIONS = auto()  # and the threshold
    EVERYTHING = auto()  # and every test against every writer, and unseen impostors


@dataclass(frozen=True)
class Alteration:
    """What is done to the probes, and perhaps to the references too."""

    condition: Rescan
    both_sides: bool = False

    @property
    def name(self) -> str:
        return f"{self.condition.name} on both sides" if self.both_sides else self.condition.name


@dataclass(frozen=True)
class Cell:
    method: Method
    protocol: Protocol
    writers: int | None = None  # None: all who have enough samples
    alteration: Alteration | None = None
    depth: Depth = Depth.EVERYTHING

    @property
    def name(self) -> str:
        altered = self.alteration and f"{self.alteration.name}_{self.alteration.condition.strength:g}"
        parts = self.method.features_name, self.method.classifier_name, self.protocol.name, self.writers, altered
        return "_".join(str(part) for part in parts if part)
