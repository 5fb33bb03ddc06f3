"""Features for skilled forgeries: local patches, their habits, the outline and fine texture, in one row of bytes.

Every float32 product here is of whole numbers and stays under 2**24, so it is exact in any order of summation. That is
why batch mates, threads and devices don't move a result.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from sigtorch.features.strokes import habits, outline, patches, patterns
from sigtorch.features.strokes.planes import canvases, gradient_planes
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.precision import full_precision

SIZES = (patches.POINTS * (patches.DEPTH + 2), habits.SIZE, outline.SIZE, patterns.SIZE)
CANVASES_AT_ONCE = {"cpu": 4, "cuda": 512}  # on a CPU, what fits in its cache


@dataclass(frozen=True)
class StrokeFeatures:
    """(signatures, sum(SIZES)) uint8; `parts` takes a table of them apart. Only the binarised ink is used."""

    @full_precision()
    def __call__(self, batch: Batch) -> Tensor:
        masks = batch.crops.binarised()
        shapes = []
        for canvas in canvases(masks, batch.backend).split(CANVASES_AT_ONCE[batch.device.type]):
            planes = gradient_planes(canvas)
            local = patches.describe(canvas, planes)
            shapes.append(torch.cat([local.flatten(1), habits.describe(local), outline.describe(planes)], 1))
        return torch.cat([torch.cat(shapes), patterns.describe(masks, batch.backend)], 1)


class Parts(NamedTuple):
    """Views of a table of stroke features."""

    patches: Tensor  # (signatures, POINTS, DEPTH + 2)
    habits: Tensor
    outline: Tensor
    patterns: Tensor


def parts(rows: Tensor) -> Parts:
    local, *summaries = rows.split(list(SIZES), 1)
    return Parts(local.unflatten(1, (patches.POINTS, -1)), *summaries)
