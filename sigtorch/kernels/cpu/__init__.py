"""The kernels of `portable` in Numba."""

# ruff: noqa: F401
from sigtorch.kernels.cpu.resizing import binarise, resize
from sigtorch.kernels.cpu.skeletons import columns, first_points, points
from sigtorch.kernels.cpu.strokes import moments, patterns
from sigtorch.kernels.cpu.thinning import thin
from sigtorch.kernels.cpu.views import reach, render
