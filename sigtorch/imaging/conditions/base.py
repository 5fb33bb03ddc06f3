"""The way from ink back to a scan, and from the altered scan through cleaning again."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
import torch

from sigtorch.errors import SigtorchError, UnusableImage
from sigtorch.imaging.ink import INK, Cleaning, find_ink
from sigtorch.seeding import stream

PAPER = 240  # leaves room above for noise
TONES_A_LEVEL = 2  # so mean ink lies 128 grey levels below the paper, as a ballpoint's does
MARGIN = 8  # pixels of paper round the ink


class Condition(Protocol):
    """A frozen, hashable function from ink to ink. No result depends on its batch mates."""

    @property
    def name(self) -> str: ...

    @property
    def strength(self) -> float: ...

    def __call__(
        self, inks: Sequence[np.ndarray], seeds: Sequence[int], device: torch.device | str, cleaning: Cleaning
    ) -> list[np.ndarray | None]:
        """Each ink as altered, with its own seed; None where no signature was left."""


@dataclass(frozen=True)
class Rescan(ABC):
    """A condition that puts the ink back on paper, alters that page, and cleans it as any scan is cleaned."""

    strength: float

    name: ClassVar[str]
    unit: ClassVar[str]
    limits: ClassVar[tuple[float, float]]
    standard: ClassVar[tuple[float, ...]]

    def __post_init__(self) -> None:
        low, high = self.limits
        is_number = isinstance(self.strength, int | float) and not isinstance(self.strength, bool)
        if not is_number or not low <= self.strength <= high:
            raise SigtorchError(f"{self.name} must be from {low:g} to {high:g} ({self.unit}); got {self.strength!r}")
        object.__setattr__(self, "strength", float(self.strength))  # 2 and 2.0 are one cache key

    def __call__(
        self, inks: Sequence[np.ndarray], seeds: Sequence[int], device: torch.device | str, cleaning: Cleaning
    ) -> list[np.ndarray | None]:
        return [_cleaned(scan, cleaning) for scan in self.scans(inks, seeds, device)]

    def scans(self, inks: Sequence[np.ndarray], seeds: Sequence[int], device: torch.device | str) -> list[np.ndarray]:
        """The altered grey scans, before cleaning."""
        randoms = [np.random.default_rng(stream(self.name, int(seed))) for seed in seeds]
        return self.alter([darkness_of(ink) for ink in inks], randoms, torch.device(device))

    @abstractmethod
    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        """Grey scans from pages of uint8 darkness, in which paper is 0."""


def darkness_of(ink: np.ndarray) -> np.ndarray:
    """Grey levels below the paper, with a margin.

    Ink is clipped at the scan's mean ink. The clipped pixels get back the depth that restores that mean, or cleaning
    would set a lower threshold the second time and every condition would also thicken the pen.
    """
    strokes = ink[ink >= INK]
    clipped = int(np.count_nonzero(strokes == 255))
    lost = (2 * INK * len(strokes) - int(strokes.sum())) / max(clipped, 1)
    darkness = ink // TONES_A_LEVEL
    darkness[ink == 255] = min(round((255 + lost) / TONES_A_LEVEL), PAPER)
    return np.pad(darkness, MARGIN)


def on_paper(darkness: np.ndarray) -> np.ndarray:
    paper = np.full(darkness.shape[-1], PAPER, darkness.dtype)  # against a scalar, NumPy takes 25 times as long
    return paper - np.minimum(darkness, paper)


def _cleaned(scan: np.ndarray, cleaning: Cleaning) -> np.ndarray | None:
    try:
        return find_ink(scan, cleaning).pixels
    except UnusableImage:
        return None
