"""Each kernel in plain torch. This is their definition: the Numba and Triton forms match it bit for bit."""

from sigtorch.kernels.portable.resizing import binarise, resize
from sigtorch.kernels.portable.skeletons import columns, first_points, points
from sigtorch.kernels.portable.strokes import moments, patterns
from sigtorch.kernels.portable.thinning import thin
from sigtorch.kernels.portable.views import reach, render

__all__ = [
    "binarise",
    "columns",
    "first_points",
    "moments",
    "patterns",
    "points",
    "reach",
    "render",
    "resize",
    "thin",
]
