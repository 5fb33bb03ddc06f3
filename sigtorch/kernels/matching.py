"""For some patches of one signature, the nearest patch of another, counting both looks and position.

A signature is (points, DEPTH + 2) uint8: descriptors of length UNIT plus ZERO, then row and column, sorted by column.
`points` is a multiple of POINTS_UNIT. Signatures may be columns of a wider table. A match is one int32, the
squared distance above INDEX_BITS and the patch's index below, so ties go to the lowest index.

This module defines both operations in plain torch. `matching_cpu` and `matching_cuda` give the same whole numbers.
"""

from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import upload

DEPTH, UNIT, ZERO = 40, 120, 128
POINTS_UNIT = 64
STRIDE = 4  # every fourth patch looks for a match: neighbours overlap, and would find the same
STEP = 6  # the cost of lying one cell away, in the descriptors' units
INDEX_BITS = 10
INDEX_MASK = (1 << INDEX_BITS) - 1
NEAREST_WEIGHT = 64  # in a blend; small enough that its sums stay exact in float32
BLEND_SOFTNESS = UNIT**2 / 4  # a match whose squared distance is this much worse weighs 1 / e as much
RESIDUAL_UNIT = 4096  # residuals are rounded to this many parts, so that they add up alike in any order
VALUES_AT_ONCE = {"cpu": 1 << 22, "cuda": 1 << 26}  # in the largest tensor of the plain forms

_FUSED = {"numba": "matching_cpu", "triton": "matching_cuda"}


def match(signatures: Tensor, sources: np.ndarray, targets: np.ndarray, backend: Backend | None = None) -> Tensor:
    """(pairs, points / STRIDE) matches. It is faster if pairs with one target are next to each other."""
    if fused := _fused(signatures, backend):
        return fused.match(signatures, sources, targets)
    points, pairs = signatures.shape[1], upload(np.stack([sources, targets], 1), signatures.device)
    chunks = pairs.split(VALUES_AT_ONCE[signatures.device.type] // (points * points // STRIDE))
    return torch.cat([_nearest(signatures[chunk[:, 0], ::STRIDE], signatures[chunk[:, 1]]) for chunk in chunks])


def blend_distances(
    signatures: Tensor,
    probes: np.ndarray,
    references: np.ndarray,
    matches: Tensor,
    slots: np.ndarray,
    backend: Backend | None = None,
) -> Tensor:
    """(claims,) float64 from 0 to 2: how far a probe's patches lie from blends of their matches, one a reference.

    `references` is (claims, k), and so is `slots`: the rows of `matches` that hold the probe's matches in each.
    """
    if fused := _fused(signatures, backend):
        sums = fused.blend(signatures, probes, references, matches, slots)
    else:
        size = VALUES_AT_ONCE[signatures.device.type] // (slots.shape[1] * matches.shape[1] * signatures.shape[2])
        chunks = (upload(indices, signatures.device).split(max(size, 1)) for indices in (probes, references, slots))
        sums = torch.cat(
            [_residuals(signatures, own, theirs, matches[at]) for own, theirs, at in zip(*chunks, strict=True)]
        )
    return sums.double() / (RESIDUAL_UNIT * matches.shape[1])


def distances(matches: Tensor) -> Tensor:
    """Whole numbers in float32, in the descriptors' units."""
    return (matches >> INDEX_BITS).float().sqrt_().round_()


def mean_distances(matches: Tensor) -> Tensor:
    """Float64, along the last axis, in descriptor lengths."""
    return distances(matches).sum(-1).double() / (UNIT * matches.shape[-1])


@cache
def blend_weights(device: torch.device) -> Tensor:
    """Int32, by how far a match's squared distance exceeds the best one's. The last is 0."""
    excess = np.arange(2 * UNIT**2 + 1)
    return upload(np.rint(NEAREST_WEIGHT * np.exp(-excess / BLEND_SOFTNESS)).astype(np.int32), device)


def flat_bytes(signatures: Tensor) -> Tensor:
    """All of the signatures' table from their first byte to their last, for a kernel that steps through it."""
    count, points, size = signatures.shape
    return signatures.as_strided(((count - 1) * signatures.stride(0) + points * size,), (1,))


def _fused(signatures: Tensor, backend: Backend | None) -> ModuleType | None:
    family = backend.family if backend else "numba" if signatures.is_cpu else "torch"
    return import_module(f"sigtorch.kernels.{_FUSED[family]}") if family in _FUSED else None


def _as_vectors(patches: Tensor) -> Tensor:
    values = patches.float()
    return torch.cat([values[..., :-2] - ZERO, values[..., -2:] * STEP], -1)


@full_precision()
def _nearest(sources: Tensor, targets: Tensor) -> Tensor:
    sources, targets = _as_vectors(sources), _as_vectors(targets)
    cost, index = torch.baddbmm(targets.square().sum(2)[:, None], sources, targets.mT, alpha=-2).min(2)
    return (cost + sources.square().sum(2)).int() << INDEX_BITS | index.int()


def _residuals(signatures: Tensor, probes: Tensor, references: Tensor, matches: Tensor) -> Tensor:
    """For (claims, k, patches) matches: the sum of the chords between each patch and its blend, both of unit length."""
    costs, table = matches >> INDEX_BITS, blend_weights(matches.device)
    weights = table[(costs - costs.amin(1, keepdim=True)).clamp_(max=len(table) - 1)]
    chosen = signatures[references[..., None], matches & INDEX_MASK, :-2].float() - ZERO
    blend, own = (chosen * weights[..., None]).sum(1).double(), signatures[probes, ::STRIDE, :-2].double() - ZERO
    cosines = (blend * own).sum(2) / (blend.square().sum(2) * own.square().sum(2)).sqrt().clamp(min=1)
    return ((2 - 2 * cosines).clamp(min=0).sqrt() * RESIDUAL_UNIT + 0.5).long().sum(1)
