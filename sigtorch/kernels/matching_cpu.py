"""`matching`'s two operations for a CPU, in integer dot products."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.jit import bare_kernel, helper
from sigtorch.kernels.lanes import LANES
from sigtorch.kernels.matching import (
    DEPTH,
    INDEX_BITS,
    INDEX_MASK,
    RESIDUAL_UNIT,
    STEP,
    STRIDE,
    blend_weights,
    flat_bytes,
)
from sigtorch.kernels.matching_vectors import RUN, blend_products, copy_signed, try_run
from sigtorch.threads import parallel_map

SIZE = DEPTH + 2
ROW, COLUMN = DEPTH, DEPTH + 1
AT_ONCE = 256  # pairs or claims a task: a few milliseconds
NO_MATCH = np.iinfo(np.int32).max


def match(signatures: Tensor, sources: np.ndarray, targets: np.ndarray) -> Tensor:
    table, (pitch, points) = flat_bytes(signatures).numpy(), (signatures.stride(0), signatures.shape[1])
    found, pairs = np.empty((len(sources), points // STRIDE), np.int32), np.stack([sources, targets], 1, dtype=np.int64)

    def run(part: slice) -> None:
        target, source = np.empty((points, SIZE), np.int16), np.empty((LANES, SIZE), np.int16)
        keys, group, best = (np.empty(shape, np.int32) for shape in (points, (SIZE // 2, LANES), (2, LANES)))
        scratch = target, target.view(np.int32), keys, source, source.view(np.int32), group, best
        _match(table, pitch, pairs[part], found[part], *scratch)

    _in_parts(run, len(found))
    return torch.from_numpy(found)


def blend(signatures: Tensor, probes: np.ndarray, references: np.ndarray, matches: Tensor, slots: np.ndarray) -> Tensor:
    shared = (
        flat_bytes(signatures).numpy(),
        signatures.stride(0),
        matches.numpy(),
        blend_weights(matches.device).numpy(),
    )
    claims = np.ascontiguousarray(np.column_stack([probes, references, slots]), np.int64)
    sums, count = np.empty(len(probes), np.int64), slots.shape[1]

    def run(part: slice) -> None:
        nearest, starts, weights = np.empty(matches.shape[1], np.int32), np.empty(count, int), np.empty(count, np.int32)
        _blend(*shared, claims[part], sums[part], nearest, starts, weights)

    _in_parts(run, len(sums))
    return torch.from_numpy(sums)


def _in_parts(run: Callable[[slice], None], count: int) -> None:
    if count <= AT_ONCE:
        run(slice(None))
    else:
        parallel_map(run, [slice(start, start + AT_ONCE) for start in range(0, count, AT_ONCE)])


@helper
def _widen(table: np.ndarray, start: int, pitch: int, values: np.ndarray, keys: np.ndarray) -> None:
    """Fill `values` with signed patches, `pitch` bytes apart in the table, and `keys` with their squared lengths."""
    for point in range(len(values)):
        patch = start + point * pitch
        row, column = STEP * table[patch + ROW], STEP * table[patch + COLUMN]
        keys[point] = (copy_signed(table, patch, values[point]) + row * row + column * column) << INDEX_BITS
        values[point, ROW], values[point, COLUMN] = row, column


@bare_kernel
def _match(
    table: np.ndarray,
    pitch: int,
    pairs: np.ndarray,
    found: np.ndarray,
    target: np.ndarray,
    target_pairs: np.ndarray,
    keys: np.ndarray,
    source: np.ndarray,
    source_pairs: np.ndarray,
    group: np.ndarray,
    best: np.ndarray,
) -> None:
    """LANES patches at a time try the target's, outwards from their own columns until position alone costs too much."""
    points = len(target)
    for pair in range(len(pairs)):
        if pair == 0 or pairs[pair, 1] != pairs[pair - 1, 1]:
            _widen(table, pairs[pair, 1] * pitch, SIZE, target, keys)
            for point in range(points):
                keys[point] += point
        home = 0
        for first in range(0, points // STRIDE, LANES):
            _widen(table, pairs[pair, 0] * pitch + first * STRIDE * SIZE, STRIDE * SIZE, source, best[1])
            for lane in range(LANES):
                best[0, lane] = NO_MATCH
                for value in range(SIZE // 2):
                    group[value, lane] = source_pairs[lane, value]
            leftmost, rightmost, worst = source[0, COLUMN], source[LANES - 1, COLUMN], NO_MATCH
            while home < points - RUN and target[home, COLUMN] < leftmost:
                home += RUN
            for start in range(home, points, RUN):
                gap = max(0, target[start, COLUMN] - rightmost)
                if gap * gap > worst >> INDEX_BITS:
                    break
                worst = try_run(group, target_pairs, keys, start, best)
            for start in range(home - RUN, -1, -RUN):
                gap = max(0, leftmost - target[start + RUN - 1, COLUMN])
                if gap * gap > worst >> INDEX_BITS:
                    break
                worst = try_run(group, target_pairs, keys, start, best)
            for lane in range(LANES):
                found[pair, first + lane] = best[0, lane]


@bare_kernel
def _blend(
    table: np.ndarray,
    pitch: int,
    matches: np.ndarray,
    weight_of: np.ndarray,
    claims: np.ndarray,
    sums: np.ndarray,
    nearest: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
) -> None:
    """A row of `claims` has the probe, its references and their rows of `matches`."""
    count = len(starts)
    for claim in range(len(claims)):
        references, slots = claims[claim, 1:], claims[claim, 1 + count :]
        for at in range(count):
            found = matches[slots[at]]
            for patch in range(len(nearest)):
                nearest[patch] = min(nearest[patch], found[patch]) if at else found[patch]
        total = 0
        for patch in range(len(nearest)):
            for at in range(count):
                one = matches[np.uint64(slots[at]), patch]
                excess = (one >> INDEX_BITS) - (nearest[patch] >> INDEX_BITS)
                weights[at] = weight_of[np.uint64(min(excess, len(weight_of) - 1))]
                starts[at] = references[at] * pitch + (one & INDEX_MASK) * SIZE
            own = claims[claim, 0] * pitch + patch * STRIDE * SIZE
            both, mixed, alone = blend_products(table, own, starts, weights)
            cosine = both / max(np.sqrt(mixed * alone), 1.0)
            total += int(np.sqrt(max(2 - 2 * cosine, 0.0)) * RESIDUAL_UNIT + 0.5)
        sums[claim] = total
