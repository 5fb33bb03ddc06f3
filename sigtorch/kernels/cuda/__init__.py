"""The kernels of `portable` in Triton."""

# ruff: noqa: F401
from sigtorch.kernels.cuda.resizing import binarise, resize
from sigtorch.kernels.cuda.skeletons import columns, first_points, points
from sigtorch.kernels.cuda.strokes import moments, patterns
from sigtorch.kernels.cuda.thinning import thin
from sigtorch.kernels.cuda.views import reach, render
