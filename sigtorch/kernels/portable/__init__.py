"""Each kernel in plain torch. This is their definition: the Numba and Triton forms match it bit for bit."""

# ruff: noqa: F401
from sigtorch.kernels.portable.resizing import binarise, resize
from sigtorch.kernels.portable.skeletons import columns, first_points, points
from sigtorch.kernels.portable.strokes import moments, patterns
from sigtorch.kernels.portable.thinning import thin
from sigtorch.kernels.portable.views import reach, render
