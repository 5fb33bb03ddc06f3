"""The first look at a claim, by outlines alone: which turn of the probe fits best, and whether it could fit at all."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes.outline import LENGTH
from sigtorch.kernels.matching import ZERO
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import upload
from sigtorch.models.fusion.gallery import Claims, Gallery

ROWS_AT_ONCE = {"cpu": 128, "cuda": 16_384}
# The gate stands where about 1 in 200 genuine signatures of the odd-numbered writers lies beyond it.
REACH = 0.55  # the squared distance from the references' mean, in outline lengths, for a writer who never varies
OWN_REACH = 0.5  # and the share of the references' own variance that is added to it
FEW_REACH = 0.3  # and this much over their number, since the mean of few is a poor guess


class Outlines(NamedTuple):
    """Each set of references' mean outline."""

    means: Tensor  # (sets, values) whole numbers, on the device
    reaches: np.ndarray  # the squared distance from it at which the gate stands


class Fit(NamedTuple):
    turns: np.ndarray  # the best index into TURNS
    gaps: np.ndarray  # the squared distance at that turn, over the gate's: beyond 1, the claim is someone else's


def outlines_of(gallery: Gallery, references: np.ndarray) -> Outlines:
    k = references.shape[1]

    def summed(sets: np.ndarray) -> tuple[Tensor, Tensor]:
        values = _signed(gallery.take("outline", sets.ravel())).unflatten(0, sets.shape)
        means = (values.sum(1) / values.new_full((), k)).round_()
        return means, values.sub_(means[:, None]).square_().sum(2)

    means, squares = zip(*gallery.in_chunks(summed, references, ROWS_AT_ONCE), strict=True)
    variances = np.median(torch.cat(squares).cpu().numpy().astype(float), 1) * k / max(k - 1, 1)
    return Outlines(torch.cat(means), (REACH + FEW_REACH / k) * LENGTH**2 + OWN_REACH * variances)


def changes_places(gallery: Gallery, probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Of two images, the one with more ink for its size stands as the reference, so that their order can't matter."""
    length, size, x = gallery.measures.length, gallery.measures.size, gallery.measures.x
    swap = x[probes] > x[references]
    for measure in (size, length):  # each leaves its ties to the one before
        swap = np.where(measure[probes] == measure[references], swap, measure[probes] > measure[references])
    return swap


def facing(gallery: Gallery, claims: Claims) -> Claims:
    """The claims as they are scored. Only those on one reference change."""
    if claims.references.shape[1] > 1:
        return claims
    probes, references = claims.probes, claims.references[claims.sets, 0]
    swap = changes_places(gallery, probes, references)
    sets, which = np.unique(np.where(swap, probes, references), return_inverse=True)
    return Claims(np.where(swap, references, probes), which, sets[:, None])


@full_precision()
def fit_claims(gallery: Gallery, claims: Claims) -> Fit:
    outlines = outlines_of(gallery, claims.references)

    def nearest(chunk: np.ndarray) -> Tensor:
        means = outlines.means.index_select(0, upload(claims.sets[chunk], outlines.means.device))
        probes = gallery.take("outlines", claims.probes[chunk]).float()
        squares, turns = probes.sub_(means[:, None] + ZERO).square_().sum(2).min(1)
        return torch.stack([squares.long(), turns])

    squares, turns = torch.cat(gallery.in_chunks(nearest, np.arange(len(claims.probes)), ROWS_AT_ONCE), 1).cpu().numpy()
    return Fit(turns, squares / outlines.reaches[claims.sets])


def all_gaps(gallery: Gallery, probes: np.ndarray, references: np.ndarray, outlines: Outlines) -> np.ndarray:
    """(probes, sets): the gaps of every claim as it is `facing`, from matrix products."""
    gaps = _gaps(gallery, probes, outlines)
    if references.shape[1] > 1:
        return gaps
    reverse = _gaps(gallery, references[:, 0], outlines_of(gallery, probes[:, None])).T
    return np.where(changes_places(gallery, probes[:, None], references.T), reverse, gaps)


@full_precision()
def _gaps(gallery: Gallery, probes: np.ndarray, outlines: Outlines) -> np.ndarray:
    lengths = outlines.means.square().sum(1)

    def nearest(rows: np.ndarray) -> Tensor:
        views = _signed(gallery.take("outlines", rows))
        squares = torch.addmm(lengths, views.flatten(0, 1), outlines.means.T, alpha=-2).unflatten(0, views.shape[:2])
        return squares.add_(views.square_().sum(2, keepdim=True)).amin(1)

    return torch.cat(gallery.in_chunks(nearest, probes, ROWS_AT_ONCE)).cpu().numpy() / outlines.reaches


def _signed(values: Tensor) -> Tensor:
    return values.float().sub_(ZERO)
