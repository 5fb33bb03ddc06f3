"""Turned and scaled views of grey strips."""

import triton
import triton.language as tl
from torch import Tensor

from sigtorch.kernels.cuda.common import BLOCK_SCALE, Plane, inked, launch
from sigtorch.kernels.strip import Strip

WORDS, ROWS = 32 * BLOCK_SCALE, 16 * BLOCK_SCALE


def reach(strip: Strip, directions: Tensor) -> Tensor:
    count = directions.shape[1]
    farthest = directions.new_empty(len(strip), count)
    launch(
        *(reach_kernel, (len(strip),), strip.data, strip.spans, directions, farthest),
        *(strip.data.shape[1], count, triton.next_power_of_2(count), ROWS),
    )
    return farthest


@triton.jit
def reach_kernel(
    words: Plane,
    spans: Plane,
    directions: Plane,
    farthest: Plane,
    STRIDE: tl.constexpr,
    COUNT: tl.constexpr,
    PADDED_COUNT: tl.constexpr,
    ROWS: tl.constexpr,
) -> None:
    """One program an image."""
    image, slot, bit = tl.program_id(0), tl.arange(0, PADDED_COUNT), tl.arange(0, 32)[None, :]
    dx = tl.load(directions + slot, mask=slot < COUNT, other=0)[None, :]
    dy = tl.load(directions + COUNT + slot, mask=slot < COUNT, other=0)[None, :]
    origin, height = words + tl.load(spans + 2 * image) * STRIDE, tl.load(spans + 2 * image + 1).to(tl.int32)
    most, start = tl.full((ROWS, PADDED_COUNT), float("-inf"), tl.float64), 0
    while start < height:
        y = start + tl.arange(0, ROWS)[:, None]
        firsts, lasts = tl.full((ROWS, 32), 32 * STRIDE, tl.int32), tl.full((ROWS, 32), -1, tl.int32)
        for word in range(STRIDE):
            ink = ((tl.load(origin + y * STRIDE + word, mask=y < height, other=0) >> bit) & 1) != 0
            firsts = tl.where(ink, tl.minimum(firsts, 32 * word + bit), firsts)
            lasts = tl.where(ink, 32 * word + bit, lasts)
        first, last = tl.min(firsts, 1)[:, None], tl.max(lasts, 1)[:, None]
        along = dx * tl.where(dx > 0, last, first).to(tl.float64) + dy * y.to(tl.float64)
        most = tl.where((last >= 0) & (along > most), along, most)
        start += ROWS
    tl.store(farthest + image * COUNT + slot, tl.max(most, 0), mask=slot < COUNT)


def render(source: Strip, thresholds: Tensor, maps: Tensor, target: Strip) -> None:
    words = target.data.numel()
    launch(
        *(render_kernel, (triton.cdiv(words, WORDS),), source.data, source.spans, thresholds, maps),
        *(target.data, target.spans, target.owners, words, maps.shape[1], source.width, target.data.shape[1], WORDS),
    )


@triton.jit
def _level(image: Plane, x: Plane, y: Plane, height: Plane, wanted: Plane, WIDTH: tl.constexpr) -> Plane:
    inside = wanted & (x >= 0) & (x < WIDTH) & (y >= 0) & (y < height)
    return tl.load(image + y * WIDTH + x, mask=inside, other=0).to(tl.int32)


@triton.jit(do_not_specialize=["count"])
def render_kernel(
    levels: Plane,
    spans: Plane,
    thresholds: Plane,
    maps: Plane,
    words: Plane,
    view_spans: Plane,
    owners: Plane,
    count: Plane,
    VIEWS: tl.constexpr,
    WIDTH: tl.constexpr,
    STRIDE: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    at = tl.minimum(index, count - 1)[:, None]
    bit = tl.arange(0, 32)[None, :]
    view = tl.load(owners + at // STRIDE)
    image = view // VIEWS
    u, v = at % STRIDE * 32 + bit, at // STRIDE - tl.load(view_spans + 2 * view)
    wanted = (u < WIDTH) & (v >= 0) & (v < tl.load(view_spans + 2 * view + 1))
    c, s = tl.load(maps + 4 * view + 2), tl.load(maps + 4 * view + 3)
    x, y = tl.load(maps + 4 * view) + c * u - s * v, tl.load(maps + 4 * view + 1) + s * u + c * v
    left, top = (x >> 16).to(tl.int32), (y >> 16).to(tl.int32)
    origin, height = levels + tl.load(spans + 2 * image) * WIDTH, tl.load(spans + 2 * image + 1).to(tl.int32)
    nw, ne = _level(origin, left, top, height, wanted, WIDTH), _level(origin, left + 1, top, height, wanted, WIDTH)
    sw = _level(origin, left, top + 1, height, wanted, WIDTH)
    se = _level(origin, left + 1, top + 1, height, wanted, WIDTH)
    ink = inked(nw, ne, sw, se, x.to(tl.int32), y.to(tl.int32), tl.load(thresholds + image).to(tl.int32))
    tl.store(words + index, tl.sum(ink.to(tl.int32) << bit, 1), mask=index < count)
