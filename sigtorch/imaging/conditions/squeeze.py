"""The simulated frame: a signature squeezed to fit a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from PIL import Image

from sigtorch.errors import require_share
from sigtorch.imaging.ink import Cleaning
from sigtorch.seeding import stream

DIGEST_BYTES = 32


@dataclass(frozen=True)
class Squeeze:
    """Each side shrinks to between `smallest` and 1 times its length. No line is drawn, so nothing is cleaned again.

    An ink's seed is its scan's digest, read as one big-endian number.
    """

    smallest: float = 0.7
    seed: int = 0

    name: ClassVar[str] = "squeeze"

    def __post_init__(self) -> None:
        require_share("frames.smallest", self.smallest)

    @property
    def strength(self) -> float:
        return self.smallest

    def __call__(
        self, inks: Sequence[np.ndarray], seeds: Sequence[int], device: torch.device | str, cleaning: Cleaning
    ) -> list[np.ndarray | None]:
        return [self._squeezed(ink, int(seed).to_bytes(DIGEST_BYTES)) for ink, seed in zip(inks, seeds, strict=True)]

    def _squeezed(self, ink: np.ndarray, digest: bytes) -> np.ndarray:
        """Features are blind to overall size, so only the side that shrinks more is resampled."""
        factors = np.random.default_rng(stream("frame", self.seed, digest)).uniform(self.smallest, 1, 2)
        height, width = np.ceil(ink.shape * factors / factors.max()).astype(int)
        return np.array(Image.fromarray(ink).resize((width, height), Image.Resampling.BICUBIC))
