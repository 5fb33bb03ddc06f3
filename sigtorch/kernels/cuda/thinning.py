"""Thinning on rows packed 32 pixels to a word."""

import torch
import triton
import triton.language as tl

from sigtorch.kernels.cuda.common import BLOCK_SCALE, Plane, deletable, launch
from sigtorch.kernels.strip import Strip

WORDS = 512 * BLOCK_SCALE


def thin(strip: Strip) -> None:
    spare = torch.zeros_like(strip.data)
    # One stage: loads must not be prefetched across the barriers.
    launch(thin_kernel, (len(strip),), strip.data, spare, strip.spans, strip.data.shape[1], WORDS, num_stages=1)


@triton.jit
def _row(at: Plane, inside: Plane) -> Plane:
    """A row's words as seen from the west, in place and from the east. The masks undo int32's sign extension."""
    word = tl.load(at, mask=inside, other=0)
    west = (word << 1) | ((tl.load(at - 1, mask=inside, other=0) >> 31) & 1)
    east = ((word >> 1) & 0x7FFFFFFF) | (tl.load(at + 1, mask=inside, other=0) << 31)
    return west, word, east


@triton.jit
def _subiteration(
    source: Plane, target: Plane, count: Plane, SECOND: tl.constexpr, STRIDE: tl.constexpr, BLOCK: tl.constexpr
) -> Plane:
    changed = tl.zeros((BLOCK,), tl.int32)
    start = 0
    while start < count:
        at = start + tl.arange(0, BLOCK)
        nw, n, ne = _row(source + at - STRIDE, at < count)
        w, centre, e = _row(source + at, at < count)
        sw, s, se = _row(source + at + STRIDE, at < count)
        gone = deletable(w, sw, s, se, e, ne, n, nw) if SECOND else deletable(e, ne, n, nw, w, sw, s, se)
        tl.store(target + at, centre & ~gone, mask=at < count)
        changed |= centre & gone
        start += BLOCK
    tl.debug_barrier()  # the next pass reads what other threads wrote
    return changed


@triton.jit
def thin_kernel(words: Plane, spare: Plane, spans: Plane, STRIDE: tl.constexpr, BLOCK: tl.constexpr) -> None:
    """One program an image, looping until it converges."""
    first = tl.load(spans + 2 * tl.program_id(0)) * STRIDE
    count = tl.load(spans + 2 * tl.program_id(0) + 1).to(tl.int32) * STRIDE
    busy = count
    while busy > 0:
        changed = _subiteration(words + first, spare + first, count, False, STRIDE, BLOCK)
        changed |= _subiteration(spare + first, words + first, count, True, STRIDE, BLOCK)
        busy = tl.max((changed != 0).to(tl.int32), 0)
