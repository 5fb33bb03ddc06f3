"""`matching`'s two operations in Triton. Matching multiplies int8 on tensor cores, and stores no distances."""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from sigtorch.kernels.cuda.common import Plane, launch
from sigtorch.kernels.matching import DEPTH, INDEX_BITS, RESIDUAL_UNIT, STEP, STRIDE, ZERO, blend_weights, flat_bytes
from sigtorch.kernels.transfer import upload

SOURCES, TARGETS = 16, 64  # patches in a tile: the least that a tensor core takes, and what divides any signature


def match(signatures: Tensor, sources: np.ndarray, targets: np.ndarray) -> Tensor:
    found = signatures.new_empty(len(sources), signatures.shape[1] // STRIDE, dtype=torch.int32)
    pairs = upload(np.stack([sources, targets], 1).astype(np.int64), signatures.device)
    grid = len(sources), found.shape[1] // SOURCES
    launch(match_kernel, grid, *_layout(signatures), pairs, found, STEP, TARGETS, *_constants(signatures))
    return found


def blend(signatures: Tensor, probes: np.ndarray, references: np.ndarray, matches: Tensor, slots: np.ndarray) -> Tensor:
    sums, weights = matches.new_empty(len(probes), matches.shape[1] // SOURCES), blend_weights(matches.device)
    claims = upload(np.column_stack([probes, references, slots]).astype(np.int64), signatures.device)
    launch(
        *(blend_kernel, tuple(sums.shape), *_layout(signatures), claims, slots.shape[1], matches, weights, sums),
        *(len(weights), RESIDUAL_UNIT, *_constants(signatures)),
    )
    return sums.sum(1)


def _layout(signatures: Tensor) -> tuple[Tensor, int]:
    return flat_bytes(signatures), signatures.stride(0)


def _constants(signatures: Tensor) -> tuple[int, ...]:
    return signatures.shape[1], DEPTH, triton.next_power_of_2(DEPTH), STRIDE, ZERO, INDEX_BITS, SOURCES


@triton.jit
def _descriptors(patches: Plane, DEPTH: tl.constexpr, PADDED: tl.constexpr, ZERO: tl.constexpr) -> Plane:
    """Signed int32, a row for each pointer, with zeros past the descriptor's end."""
    values = tl.arange(0, PADDED)[None, :]
    return tl.load(patches[:, None] + values, mask=values < DEPTH, other=ZERO).to(tl.int32) - ZERO


@triton.jit
def match_kernel(
    table: Plane,
    pitch: Plane,
    pairs: Plane,
    found: Plane,
    STEP: tl.constexpr,
    TARGETS: tl.constexpr,
    POINTS: tl.constexpr,
    DEPTH: tl.constexpr,
    PADDED: tl.constexpr,
    STRIDE: tl.constexpr,
    ZERO: tl.constexpr,
    INDEX_BITS: tl.constexpr,
    SOURCES: tl.constexpr,
) -> None:
    pair, slots = tl.program_id(0).to(tl.int64), tl.program_id(1) * SOURCES + tl.arange(0, SOURCES)
    sources = table + tl.load(pairs + 2 * pair) * pitch + slots * (STRIDE * (DEPTH + 2))
    target = table + tl.load(pairs + 2 * pair + 1) * pitch
    own = _descriptors(sources, DEPTH, PADDED, ZERO)
    rows, columns = tl.load(sources + DEPTH).to(tl.int32), tl.load(sources + DEPTH + 1).to(tl.int32)
    lengths, best = tl.sum(own * own, 1), tl.full((SOURCES,), 2**31 - 1, tl.int32)
    for start in range(0, POINTS, TARGETS):
        points = start + tl.arange(0, TARGETS)
        patches = target + points * (DEPTH + 2)
        theirs = _descriptors(patches, DEPTH, PADDED, ZERO)
        products = tl.dot(own.to(tl.int8), tl.trans(theirs.to(tl.int8)), out_dtype=tl.int32)
        down = rows[:, None] - tl.load(patches + DEPTH).to(tl.int32)[None, :]
        across = columns[:, None] - tl.load(patches + DEPTH + 1).to(tl.int32)[None, :]
        looks = lengths[:, None] + tl.sum(theirs * theirs, 1)[None, :] - 2 * products
        costs = looks + STEP * STEP * (down * down + across * across)
        best = tl.minimum(best, tl.min(costs << INDEX_BITS | points[None, :], 1))
    tl.store(found + pair * (POINTS // STRIDE) + slots, best)


@triton.jit
def blend_kernel(
    table: Plane,
    pitch: Plane,
    claims: Plane,
    count: Plane,
    matches: Plane,
    weights: Plane,
    sums: Plane,
    WEIGHTS: tl.constexpr,
    PARTS: tl.constexpr,
    POINTS: tl.constexpr,
    DEPTH: tl.constexpr,
    PADDED: tl.constexpr,
    STRIDE: tl.constexpr,
    ZERO: tl.constexpr,
    INDEX_BITS: tl.constexpr,
    SOURCES: tl.constexpr,
) -> None:
    """A row of `claims` has the probe, `count` references and their `count` rows of `matches`."""
    number, patches = tl.program_id(0).to(tl.int64), tl.program_id(1) * SOURCES + tl.arange(0, SOURCES)
    claim = claims + number * (1 + 2 * count)
    nearest, at = tl.full((SOURCES,), 2**31 - 1, tl.int32), 0
    while at < count:
        found = tl.load(matches + tl.load(claim + 1 + count + at) * (POINTS // STRIDE) + patches)
        nearest = tl.minimum(nearest, found >> INDEX_BITS)
        at += 1
    total, at = tl.zeros((SOURCES, PADDED), tl.int32), 0
    while at < count:
        found = tl.load(matches + tl.load(claim + 1 + count + at) * (POINTS // STRIDE) + patches)
        weight = tl.load(weights + tl.minimum((found >> INDEX_BITS) - nearest, WEIGHTS - 1))
        chosen = table + tl.load(claim + 1 + at) * pitch + (found & (1 << INDEX_BITS) - 1) * (DEPTH + 2)
        total += weight[:, None] * _descriptors(chosen, DEPTH, PADDED, ZERO)
        at += 1
    probe = table + tl.load(claim) * pitch + patches * (STRIDE * (DEPTH + 2))
    mix, own = total.to(tl.float64), _descriptors(probe, DEPTH, PADDED, ZERO).to(tl.float64)
    cosines = tl.sum(mix * own, 1) / tl.maximum(tl.sqrt(tl.sum(mix * mix, 1) * tl.sum(own * own, 1)), 1.0)
    residuals = (tl.sqrt(tl.maximum(2 - 2 * cosines, 0.0)) * PARTS + 0.5).to(tl.int32)
    tl.store(sums + number * tl.num_programs(1) + tl.program_id(1), tl.sum(residuals))
