"""Several k-means problems at once.

Centres are kept on a lattice of sixteenths. With whole-number vectors every sum and distance is then exact in float64,
so a seed gives the same codebook on any device and with any number of threads.
"""

import torch
from torch import Tensor

LATTICE = 16
MAX_ITERATIONS = 30
SETTLED = 0.005  # stop when no problem moves a larger share of its vectors
DISTANCES_AT_ONCE = {"cpu": 1 << 18, "cuda": 1 << 27}


def nearest(vectors: Tensor, centres: Tensor) -> Tensor:
    """For (problems, n, d) vectors and (problems, k, d) centres, (problems, n) indices. Ties go to the first."""
    problems, count, _ = centres.shape
    # The index rides in the low bits of the exact distance, because amin is vectorised and argmin is not.
    slots = 1 << count.bit_length()
    scaled = centres * (LATTICE**2 * slots)
    offsets = (scaled * centres).sum(2, keepdim=True) + torch.arange(count, device=centres.device)[:, None]
    chunks = vectors.split(max(1, DISTANCES_AT_ONCE[vectors.device.type] // (problems * count)), 1)
    best = [torch.baddbmm(offsets, scaled, chunk.mT, alpha=-2).amin(1) for chunk in chunks]
    return torch.cat(best, 1).long() & (slots - 1)


def kmeans(vectors: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """(problems, count, d) centres by k-means++ and Lloyd's iterations. An empty cluster keeps its centre."""
    problems, _, size = vectors.shape
    centres = _seed_centres(vectors, count, generator)
    first = count * torch.arange(problems, device=vectors.device)[:, None]
    counted = torch.nn.functional.pad(vectors, (0, 1), value=1).flatten(0, 1)
    labels = (nearest(vectors, centres) + first).flatten()
    totals = vectors.new_zeros(problems * count, size + 1).index_add_(0, labels, counted)
    for _ in range(MAX_ITERATIONS):
        sums, sizes = totals.view(problems, count, -1).split([size, 1], 2)
        centres = torch.where(sizes > 0, (sums / sizes * LATTICE).round() / LATTICE, centres)
        before, labels = labels, (nearest(vectors, centres) + first).flatten()
        changed = labels != before
        if changed.view(problems, -1).sum(1).max() <= SETTLED * vectors.shape[1]:
            break
        moved = changed.nonzero()[:, 0]
        totals.index_add_(0, labels[moved], counted[moved]).index_add_(0, before[moved], counted[moved], alpha=-1)
    return centres


def _seed_centres(vectors: Tensor, count: int, generator: torch.Generator) -> Tensor:
    problems, samples, _ = vectors.shape
    draws = torch.rand(count, problems, 1, generator=generator, dtype=torch.float64).to(vectors.device)
    norms, across = vectors.square().sum(2)[:, None], vectors.mT.contiguous()
    every = torch.arange(problems, device=vectors.device)[:, None]
    weights = vectors.new_ones(problems, samples)
    centres: list[Tensor] = []
    for draw in draws:
        running = weights.cumsum(1)
        chosen = torch.searchsorted(running, draw * running[:, -1:], right=True).clamp(max=samples - 1)
        centre = vectors[every, chosen]
        distances = torch.baddbmm(norms, centre, across, alpha=-2)[:, 0] + centre.square().sum(2)
        weights = weights.minimum(distances) if centres else distances
        centres.append(centre)
    return torch.cat(centres, 1)
