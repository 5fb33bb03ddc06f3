"""For some patches of one signature, the nearest patch of another, counting both looks and position.

A signature is (POINTS, DEPTH + 2) uint8: descriptors plus 128, then row and column, sorted by column. A match is one
int32, the squared distance above INDEX_BITS and the patch's index below, so ties go to the lowest index.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic
from torch import Tensor

from sigtorch.kernels.jit import kernel

POINTS, DEPTH = 576, 40
STRIDE = 4  # every fourth patch looks for a match
STEP = 6  # the cost of lying one cell away, in the descriptors' units
INDEX_BITS = 10
BLOCK = 32
PAIRS_AT_ONCE = 512


def match(signatures: Tensor, sources: np.ndarray, targets: np.ndarray) -> Tensor:
    """(pairs, POINTS / STRIDE) matches. Pairs with one target should be next to each other."""
    if not signatures.is_cpu:
        return match_portable(signatures, sources, targets)
    run, threads = partial(_match, signatures.contiguous().numpy()), min(torch.get_num_threads(), len(sources) // 100)
    if threads < 2:
        return torch.from_numpy(run(sources, targets))
    with ThreadPoolExecutor(threads) as pool:
        return torch.from_numpy(
            np.vstack(list(pool.map(run, *(np.array_split(s, threads) for s in (sources, targets)))))
        )


def match_portable(signatures: Tensor, sources: np.ndarray, targets: np.ndarray) -> Tensor:
    """The definition, as batched products that float32 holds exactly."""
    points = signatures.float()
    points[..., :DEPTH] -= 128
    points[..., DEPTH:] *= STEP
    norms, found = points.square().sum(2), []
    for source, target in torch.from_numpy(np.stack([sources, targets])).to(points.device).split(PAIRS_AT_ONCE, 1):
        cost, index = torch.baddbmm(norms[target, None], points[source, ::STRIDE], points[target].mT, alpha=-2).min(2)
        found.append((cost + norms[source, ::STRIDE]).int() << INDEX_BITS | index.int())
    return torch.cat(found)


@intrinsic
def _nearest_in_block(_context: Any, table: Any, block: Any, patch: Any) -> Any:
    """The best match, indexed within the block, of a (DEPTH + 2, BLOCK) block of the table.

    Spelt out in vector instructions, because Numba's own vectoriser keeps the sums in memory and is five times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, ints = ir.VectorType(ir.FloatType(), BLOCK), ir.VectorType(ir.IntType(32), BLOCK)
        values, wanted = (context.make_array(signature.args[at])(context, builder, args[at]).data for at in (0, 2))
        values = builder.bitcast(values, floats.as_pointer())
        first, costs = builder.mul(args[1], args[1].type(DEPTH + 2)), floats(None)
        for value in range(DEPTH + 2):
            scalar = builder.load(builder.gep(wanted, [first.type(value)]))
            spread = builder.shuffle_vector(
                builder.insert_element(floats(None), scalar, first.type(0)), floats(None), ints(None)
            )
            apart = builder.fsub(
                builder.load(builder.gep(values, [builder.add(first, first.type(value))]), align=4), spread
            )
            costs = builder.fadd(
                costs, builder.fmul(apart, apart, flags=["fast"]), flags=["fast"]
            )  # exact in any order
        keys = builder.or_(
            builder.shl(builder.fptosi(costs, ints), ints([INDEX_BITS] * BLOCK)), ints(list(range(BLOCK)))
        )
        least = ir.FunctionType(ints.element, [ints])
        return builder.call(
            get_or_insert_function(builder.module, least, f"llvm.vector.reduce.smin.v{BLOCK}i32"), [keys]
        )

    return types.int32(table, types.int64, patch), generate


nearest_in_block: Any = _nearest_in_block


@kernel
def _match(signatures: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Blocks of the target are tried outwards from the patch's own column, until position alone costs too much."""
    blocks, size = POINTS // BLOCK, DEPTH + 2
    found = np.empty((len(sources), POINTS // STRIDE), np.int32)
    table = np.empty((blocks, size, BLOCK), np.float32)
    patch, scales = np.empty(size, np.float32), np.ones(size, np.float32)
    scales[DEPTH:] = STEP
    for pair in range(len(sources)):
        source, target = signatures[sources[pair]], signatures[targets[pair]]
        if pair == 0 or targets[pair] != targets[pair - 1]:
            for point in range(POINTS):
                for value in range(size):
                    table[point // BLOCK, value, point % BLOCK] = target[point, value] * scales[value]
        home = 0
        for slot in range(POINTS // STRIDE):
            column = np.int64(source[slot * STRIDE, size - 1])
            for value in range(size):
                patch[value] = source[slot * STRIDE, value] * scales[value]
            while home < blocks - 1 and target[home * BLOCK + BLOCK - 1, size - 1] < column:
                home += 1
            best, left, right = 2**31 - 1, home - 1, home
            while left >= 0 or right < blocks:
                to_left = column - np.int64(target[left * BLOCK + BLOCK - 1, size - 1]) if left >= 0 else 1000
                to_right: Any = max(0, np.int64(target[right * BLOCK, size - 1]) - column) if right < blocks else 1000
                if (STEP * min(to_left, to_right)) ** 2 > best >> INDEX_BITS:
                    break
                block, left, right = (left, left - 1, right) if to_left < to_right else (right, left, right + 1)
                best = min(best, nearest_in_block(table, block, patch) + block * BLOCK)
            found[pair, slot] = best
    return found
