"""Simulated frames, for data sets that don't record which signatures were written in a box."""

from dataclasses import dataclass

import numpy as np

from sigtorch.errors import require_share
from sigtorch.seeding import identity, lottery


@dataclass(frozen=True, kw_only=True)
class Frames:
    share: float = 0.375
    smallest: float = 0.7  # a frame's sides are each from this to 1 times the signature's
    seed: int = 0

    def __post_init__(self) -> None:
        require_share("frames.share", self.share)
        require_share("frames.smallest", self.smallest)

    def choose(self, digests: set[bytes]) -> set[bytes]:
        """Which of one writer's samples of one kind are framed."""
        ordered = sorted(digests)
        tickets = lottery(np.array([identity(digest) for digest in ordered], np.uint64), "frames", self.seed)
        return {ordered[index] for index in tickets.argsort()[: int(self.share * len(ordered) + 0.5)]}
