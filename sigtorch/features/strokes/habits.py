"""Which local shapes a hand tends to put together, wherever they lie: the correlations among its descriptors."""

import torch
from torch import Tensor

from sigtorch.kernels.matching import DEPTH, ZERO

SIZE = DEPTH * (DEPTH - 1) // 2
LIMIT = 63  # keeps products of these, beside the patterns', exact in float32


def describe(patches: Tensor) -> Tensor:
    """(signatures, SIZE) uint8: each pair of a descriptor's values' correlation about zero in percent, plus ZERO."""
    descriptors = patches[..., :DEPTH].float() - ZERO
    products = (descriptors.mT @ descriptors).double()
    squares = products.diagonal(dim1=1, dim2=2).clamp(min=1)
    first, second = torch.triu_indices(DEPTH, DEPTH, 1, device=patches.device)
    percent = 100 * products[:, first, second] / (squares[:, first] * squares[:, second]).sqrt()
    return percent.round_().clamp_(-LIMIT, LIMIT).add_(ZERO).to(torch.uint8)
