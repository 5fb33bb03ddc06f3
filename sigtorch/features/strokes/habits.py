"""Which local shapes a hand tends to put together, wherever they lie: the correlations among its descriptors."""

import torch
from torch import Tensor

from sigtorch.kernels.matching import DEPTH

SIZE = DEPTH * (DEPTH - 1) // 2
LIMIT = 63  # keeps products of these, beside the patterns', exact in float32


def describe(patches: Tensor) -> Tensor:
    """(signatures, SIZE) uint8: each pair of a descriptor's values' correlation about zero in percent, plus 128."""
    descriptors = patches[..., :DEPTH].float() - 128
    products = (descriptors.mT @ descriptors).double()
    squares = products.diagonal(dim1=1, dim2=2).clamp(min=1)
    first, second = torch.triu_indices(DEPTH, DEPTH, 1, device=patches.device)
    percent = 100 * products[:, first, second] / (squares[:, first] * squares[:, second]).sqrt()
    return percent.round_().clamp_(-LIMIT, LIMIT).add_(128).to(torch.uint8)
