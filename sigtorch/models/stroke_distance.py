"""How far a signature lies from a set of references, by its patches and by its stroke patterns.

Each function takes the stroke features of one writer's references and claimants, and for each claim the index of its
`probe` and the (claims, k) indices of its `references`.
"""

from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes import parts
from sigtorch.features.strokes.patches import UNIT
from sigtorch.features.strokes.patterns import RADII
from sigtorch.kernels.matching import DEPTH, INDEX_BITS, POINTS, STRIDE
from sigtorch.models.pairs import PairMemory

PATTERN_CAP = 0.8  # another pen or scanner costs a bounded amount


def log_distance(
    rows: Tensor, probes: np.ndarray, references: np.ndarray, memory: PairMemory, pattern_weight: float
) -> Tensor:
    """About 0 for a typical genuine signature: the two divisors are typical values with k references."""
    k, each = references.shape[1], np.broadcast_to(probes[:, None], references.shape)
    ahead, behind = memory.matches(rows, np.stack([each, references]), np.stack([references, each]))
    split = parts(rows)
    own, theirs = (torch.from_numpy(indices).to(rows.device) for indices in (probes, references))
    shape = (_forward(split.patches, own, theirs, ahead) + _backward(behind)) / (1.02 + 0.33 / k)
    texture = _pattern_distance(split.patterns, own, theirs) / (0.127 + 0.07 / k)
    return shape.log() + pattern_weight * texture.log().clamp(-PATTERN_CAP, PATTERN_CAP)


def _distances(matches: Tensor) -> Tensor:
    return (matches >> INDEX_BITS).float().sqrt_().round_()


def _forward(local: Tensor, probes: Tensor, references: Tensor, matches: Tensor) -> Tensor:
    """Each probe patch against a blend of its matches, one from each reference, the nearer weighing more."""
    k, costs = references.shape[1], matches >> INDEX_BITS
    excess = (costs - costs.amin(1, keepdim=True)).clamp_(max=2 * UNIT**2)
    weights = _blend_weights(local.device).index_select(0, excess.mT.flatten()).view(-1, k)
    chosen = (matches & (1 << INDEX_BITS) - 1).add_(POINTS * references[..., None].int()).mT.reshape(-1, k)
    known = local[: int(references.max()) + 1, :, :DEPTH].float().sub_(128).flatten(0, 1)
    blend = F.embedding_bag(chosen, known, per_sample_weights=weights, mode="sum").double()
    own = local[:, ::STRIDE, :DEPTH][probes].double().sub_(128).flatten(0, 1)
    cosine = torch.linalg.vecdot(blend, own) / (blend.norm(dim=1) * own.norm(dim=1)).clamp_(min=1)
    return (2 - 2 * cosine).clamp_(min=1e-6).sqrt_().view(len(probes), -1).mean(1)


@cache
def _blend_weights(device: torch.device) -> Tensor:
    """Whole numbers, by how far a match's squared distance exceeds the best one's."""
    return (64 * torch.exp(-4 * torch.arange(2 * UNIT**2 + 1).double() / UNIT**2)).round().float().to(device)


def _backward(matches: Tensor) -> Tensor:
    """How well the closest third of the references are found in the probe, which shows the strokes that it lacks."""
    means = _distances(matches).sum(2).double() / (UNIT * matches.shape[2])
    return means.topk(-(-means.shape[1] // 3), largest=False).values.mean(1)


def _pattern_distance(patterns: Tensor, probes: Tensor, references: Tensor) -> Tensor:
    """From the references' mean, discounting the directions in which they vary themselves."""
    values = patterns.float()
    products = (values @ values.T).double() / (255**2 * len(RADII))
    among, towards = products[references[..., None], references[:, None]], products[probes[:, None], references]
    means = among.mean(2)
    centre, pull = means.mean(1, keepdim=True), towards.mean(1, keepdim=True)
    spread = among - means[..., None] - means[:, None] + centre[..., None]
    spread.diagonal(dim1=1, dim2=2).add_(0.02)
    along = towards - pull - means + centre
    explained = torch.linalg.vecdot(along, torch.linalg.solve(spread, along[..., None])[..., 0])
    return (products[probes, probes] + (centre - 2 * pull)[:, 0] - explained).clamp(min=1e-6).sqrt()
