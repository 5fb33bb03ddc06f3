"""The built-in demo set, shaped like Azzopardi and Camilleri's. Each scan is drawn on demand from its seed."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from sigtorch.data.handwriting import draw_stroke, invent_signature, vary
from sigtorch.data.samples import Dataset, Kind, Sample
from sigtorch.errors import require_count

FREE, FRAMED, FORGED = 25, 15, 8
MARGIN = 24


@lru_cache(maxsize=256)
def _habit(seed: int, writer: int) -> tuple[list[np.ndarray], float]:
    random = np.random.default_rng([seed, writer])
    return invent_signature(random), random.uniform(0.9, 1.7)


@cache
def _grain() -> np.ndarray:
    return np.random.default_rng(0).normal(4, 1.3, (1024, 1024)).clip(0, 8).astype(np.uint8)


@dataclass(frozen=True)
class SyntheticSource:
    seed: int
    writer: int
    index: int
    framed: bool
    forged: bool

    def identity(self) -> bytes:
        return repr(self).encode()

    def decode(self) -> tuple[np.ndarray, str]:
        random = np.random.default_rng([self.seed, self.writer, self.index + 1])
        strokes, looseness = _habit(self.seed, self.writer)
        if self.forged:  # the layout is copied, and the letters' detail is the forger's own
            strokes = [stroke + random.normal(0, 0.2, stroke.shape) for stroke in strokes]
        strokes = vary(strokes, random, looseness)
        points = np.concatenate(strokes)
        low, extent = points.min(0), np.ptp(points, axis=0)
        scale = random.uniform(380, 480) / extent.max() * (random.uniform(0.72, 1, 2) if self.framed else 1)
        width, height = (extent * scale).astype(int) + 2 * MARGIN
        darkness = np.zeros((height, width), np.uint8)
        # Pen and paper are drawn alike for genuine and forged samples, so they give nothing away.
        radius, pressure, paper = random.uniform(1.2, 2.0), random.uniform(140, 220), random.integers(236, 248)
        for stroke in strokes:
            draw_stroke(darkness, ((stroke - low) * (1, -1) + (0, extent[1])) * scale + MARGIN, radius, pressure)
        top, left = random.integers(0, 400, 2)
        return _grain()[top : top + height, left : left + width] + np.uint8(paper) - darkness, "synthetic"


def synthetic_dataset(*, writers: int = 65, seed: int = 0) -> Dataset:
    require_count("data.synthetic.writers", writers)
    require_count("data.synthetic.seed", seed, 0)
    samples = []
    for writer in range(1, writers + 1):
        for index in range(FREE + FRAMED + FORGED):
            forged = index >= FREE + FRAMED
            framed = index >= FREE + FRAMED + FORGED * 5 // 8 if forged else index >= FREE
            kind, source = (
                Kind.SKILLED if forged else Kind.GENUINE,
                SyntheticSource(seed, writer, index, framed, forged),
            )
            samples.append(Sample(f"synthetic/{writer:03}/{kind}/{index + 1:02}", f"{writer:03}", kind, source, framed))
    return Dataset("synthetic", "synthetic demo set", samples)
