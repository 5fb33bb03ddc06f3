"""The first look at a claim, by outlines alone: the probe's best turn, and the writers worth matching."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes.outline import LENGTH
from sigtorch.features.strokes.turning import TURNS
from sigtorch.kernels.matching import ZERO
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.products import paired_products
from sigtorch.models.fusion.gallery import Claims, Gallery

ROWS_AT_ONCE = {"cpu": 128, "cuda": 16_384}
# A writer's reach is a squared distance in outline lengths. On the odd-numbered writers of the public sets, a few in
# 100 strangers come within it, and as few genuine signatures don't.
TYPICAL_VARIANCE = 0.05  # of a writer's outlines; it counts as one reference beside the writer's own
TYPICAL_REACH = 0.135  # for such a writer, with many references
OWN_POWER = 0.6  # the reach follows the writer's variance only in part, since that is itself an estimate
FEW_REACH = 0.6  # over the number of references, is the share added because the mean of few is a poor guess


class Outlines(NamedTuple):
    """Each set of references' mean outline."""

    means: Tensor  # (sets, values) whole numbers, on the device
    reaches: np.ndarray  # squared, in the outlines' own units


def outlines_of(gallery: Gallery, references: np.ndarray) -> Outlines:
    k = references.shape[1]

    def summed(sets: np.ndarray) -> tuple[Tensor, Tensor]:
        values = gallery.take("outline", sets.ravel()).unflatten(0, sets.shape)
        means = _means(values)
        return means, _signed(values).sub_(means[:, None]).square_().sum(2)

    means, squares = zip(*gallery.in_chunks(summed, references, ROWS_AT_ONCE), strict=True)
    scatter = np.median(torch.cat(squares).cpu().numpy().astype(float), 1) / LENGTH**2
    reaches = TYPICAL_REACH * (scatter / TYPICAL_VARIANCE + 1 / k) ** OWN_POWER * (1 + FEW_REACH / k)
    return Outlines(torch.cat(means), reaches * LENGTH**2)


def best_turns(gallery: Gallery, claims: Claims) -> np.ndarray:
    """For each claim, the index into TURNS at which the probe's outline is nearest to the references' mean."""
    means = _means(gallery.take("outline", claims.references.ravel()).unflatten(0, claims.references.shape)).short()

    def nearest(chunk: np.ndarray) -> Tensor:
        """Outlines all have one length, so the nearest has the largest product."""
        views = gallery.take("outlines", claims.probes[chunk]).flatten(0, 1).short()
        pairs = np.stack([np.arange(len(views)), claims.sets[chunk].repeat(len(TURNS))], 1)
        return paired_products(views, means, pairs, [means.shape[1]], gallery.backend).view(len(chunk), -1).argmax(1)

    return torch.cat(gallery.in_chunks(nearest, np.arange(len(claims.probes)), ROWS_AT_ONCE)).cpu().numpy()


@full_precision()
def squared_distances(gallery: Gallery, probes: np.ndarray, means: Tensor) -> np.ndarray:
    """(probes, sets) at each one's best turn, as one matrix product."""
    lengths = means.square().sum(1)

    def nearest(rows: np.ndarray) -> Tensor:
        views = _signed(gallery.take("outlines", rows))
        squares = torch.addmm(lengths, views.flatten(0, 1), means.T, alpha=-2).unflatten(0, views.shape[:2])
        return squares.add_(views.square_().sum(2, keepdim=True)).amin(1).cpu()

    return torch.cat(gallery.in_chunks(nearest, probes, ROWS_AT_ONCE)).numpy()


def _means(outlines: Tensor) -> Tensor:
    """Of (sets, k, values) bytes, as signed whole numbers."""
    sums = outlines.sum(1, dtype=torch.int32).float()
    return (sums / sums.new_full((), outlines.shape[1]) - ZERO).round_()


def _signed(values: Tensor) -> Tensor:
    return values.float().sub_(ZERO)
