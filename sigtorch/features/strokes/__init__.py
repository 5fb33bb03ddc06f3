"""Features for skilled forgeries: local patches, their habits, the outline, edges and texture, in one row of bytes.

Every float32 product here is of whole numbers and stays under 2**24, so it is exact in any order of summation. That is
why batch mates, threads and devices don't move a result.
"""

from dataclasses import dataclass
from importlib import import_module

import torch
from torch import Tensor

from sigtorch.errors import require_choice
from sigtorch.features.strokes import (
    edges,
    fused,
    habits,
    harmonics,
    measures,
    outline,
    patches,
    patterns,
    planes,
    upright_outline,
)
from sigtorch.features.strokes.layout import Parts, parts
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.precision import full_precision

__all__ = ["Parts", "StrokeFeatures", "parts"]

# Canvases. On a CPU, as many as have their planes in its cache.
TURNABLE_AT_ONCE, UPRIGHT_AT_ONCE = {"cpu": 16, "cuda": 512}, {"cpu": 4, "cuda": 512}
_EDGE_COUNTERS = {"numba": "edges_cpu", "triton": "edges_cuda", "torch": "edges"}


@dataclass(frozen=True, kw_only=True)
class StrokeFeatures:
    """(signatures, bytes) uint8; `parts` takes a table of them apart. Only the binarised ink is used.

    The rows can be turned to undo a scan's tilt. `upright` rows can't: they are the ones that `Matcher` reads.
    """

    upright: bool = False

    def __post_init__(self) -> None:
        require_choice("strokes.upright", self.upright, False, True)

    @full_precision()
    def __call__(self, batch: Batch) -> Tensor:
        return (_upright if self.upright else _turnable)(batch.crops.binarised(), batch.backend)


def _turnable(masks: Crops, backend: Backend) -> Tensor:
    ink, shapes = measures.moments(masks, backend), []
    steps = harmonics.canvas_steps(ink)
    for canvas in harmonics.canvases(masks, ink, steps, backend).split(TURNABLE_AT_ONCE[backend.device.type]):
        if backend.family == "numba":
            pooled = fused.gradient_harmonics(canvas)
            local = fused.describe(canvas, pooled)
        else:
            pooled = harmonics.gradient_harmonics(canvas)
            local = patches.describe(harmonics.levels(pooled), patches.points(canvas), patches.TURNABLE_WHITENING)
        shapes.append(torch.cat([local.flatten(1), habits.describe(local), outline.describe(pooled)], 1))
    counts = patterns.count(masks, backend)
    counter = import_module(f"{__name__}.{_EDGE_COUNTERS[backend.family]}")
    bends = counter.count(edges.canvases(masks, ink, steps, backend))
    sizes = measures.describe(ink, patterns.edge_lengths(counts), edges.fluency(bends), steps)
    textures = patterns.describe(counts), patterns.root_shares(counts), edges.describe(bends)
    return torch.cat([torch.cat(shapes), *textures, sizes], 1)


def _upright(masks: Crops, backend: Backend) -> Tensor:
    shapes = []
    for canvas in planes.canvases(masks, backend).split(UPRIGHT_AT_ONCE[backend.device.type]):
        pooled = planes.gradient_planes(canvas)
        cells = patches.points(canvas, patches.UPRIGHT_POINTS)
        local = patches.describe(planes.levels(pooled), cells, patches.UPRIGHT_WHITENING)
        shapes.append(torch.cat([local.flatten(1), habits.describe(local), upright_outline.describe(pooled)], 1))
    return torch.cat([torch.cat(shapes), patterns.root_shares(patterns.count(masks, backend))], 1)
