"""Exact products of chosen pairs of int16 rows, part by part."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.jit import bare_kernel
from sigtorch.kernels.transfer import upload

VALUES_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 26}  # of the plain form's gathered rows


def paired_products(first: Tensor, second: Tensor, pairs: np.ndarray, sizes: Sequence[int], backend: Backend) -> Tensor:
    """(pairs, parts) int32, for (pairs, 2) rows of the first table and of the second. Parts are runs of columns."""
    if backend.family == "numba":
        found = np.empty((len(pairs), len(sizes)), np.int32)
        _products(first.numpy(), second.numpy(), np.ascontiguousarray(pairs, np.int64), np.cumsum([0, *sizes]), found)
        return torch.from_numpy(found)

    def multiply(chunk: Tensor) -> Tensor:
        products = first[chunk[:, 0]].int().mul_(second[chunk[:, 1]])
        return torch.stack([part.sum(1, dtype=torch.int32) for part in products.split(list(sizes), 1)], 1)

    chunks = upload(pairs, first.device).split(VALUES_AT_ONCE[first.device.type] // first.shape[1])
    return torch.cat([multiply(chunk) for chunk in chunks])


@bare_kernel
def _products(first: np.ndarray, second: np.ndarray, pairs: np.ndarray, starts: np.ndarray, found: np.ndarray) -> None:
    for pair in range(len(pairs)):
        for part in range(len(starts) - 1):
            own = first[pairs[pair, 0], starts[part] : starts[part + 1]]
            theirs, total = second[pairs[pair, 1], starts[part] : starts[part + 1]], np.int32(0)
            for value in range(len(own)):
                total = np.int32(total + np.int32(own[value]) * np.int32(theirs[value]))
            found[pair, part] = total
