"""The edge kernels, by their Numba form."""

import torch

from sigtorch.features.strokes import edges_cpu


def list_edges_kernel(*_, **__):
    """The next kernel's stand-in finds the edges itself."""


def count_edges_kernel(canvases, *others, **_):
    others[-1][:] = edges_cpu.count(torch.from_numpy(canvases))
