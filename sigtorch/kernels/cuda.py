"""The kernels of `portable` in Triton, on rows packed 32 pixels to a word."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from sigtorch.kernels import rules
from sigtorch.kernels.portable import points, resize
from sigtorch.kernels.strip import Strip

__all__ = ["columns", "points", "render", "resize", "thin"]

# The interpreter pays for each operation, whatever its size, so it gets larger blocks.
_SCALE = 16 if triton.knobs.runtime.interpret else 1
RENDER_WORDS, THIN_WORDS, COLUMN_ROWS = 32 * _SCALE, 512 * _SCALE, 64 * _SCALE


Plane: TypeAlias = tl.tensor  # Triton evaluates annotations, and accepts only its own types


def _jit_rule(rule: Callable[..., Any]) -> Any:
    # Triton wants `tl` and its own `Plane` among a function's globals, and `rules` must import without Triton.
    return triton.jit(FunctionType(rule.__code__, globals(), rule.__name__))


deletable = _jit_rule(rules.deletable)
inked = _jit_rule(rules.inked)


def render(source: Strip, thresholds: Tensor, maps: np.ndarray, target: Strip) -> None:
    table = torch.from_numpy(maps).to(source.data.device)
    words = target.data.numel()
    with torch.cuda.device_of(target.data):
        render_kernel[(triton.cdiv(words, RENDER_WORDS),)](
            *(source.data, source.spans, thresholds, table, target.data, target.spans, target.owners),
            *(words, maps.shape[1], source.width, target.data.shape[1], RENDER_WORDS),
        )


def thin(strip: Strip) -> None:
    with torch.cuda.device_of(strip.data):
        spare = torch.zeros_like(strip.data)
        # One stage: loads must not be prefetched across the barriers.
        thin_kernel[(len(strip),)](strip.data, spare, strip.spans, strip.data.shape[1], THIN_WORDS, num_stages=1)


def columns(strip: Strip) -> tuple[Tensor, Tensor]:
    stride = strip.data.shape[1]
    projections, runs = strip.data.new_empty(len(strip), 32 * stride), strip.data.new_empty(len(strip), stride)
    with torch.cuda.device_of(strip.data):
        columns_kernel[(len(strip), stride)](strip.data, strip.spans, projections, runs, stride, COLUMN_ROWS)
    return projections[:, : strip.width], runs.sum(1, dtype=torch.int32)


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


@triton.jit
def columns_kernel(
    words: Plane, spans: Plane, projections: Plane, runs: Plane, STRIDE: tl.constexpr, ROWS: tl.constexpr
) -> None:
    """One program for each word-wide column of each image."""
    image, column, bit = tl.program_id(0), tl.program_id(1), tl.arange(0, 32)
    first = words + tl.load(spans + 2 * image) * STRIDE + column
    height = tl.load(spans + 2 * image + 1).to(tl.int32)
    ink, triples = tl.zeros((ROWS, 32), tl.int32), tl.zeros((ROWS, 32), tl.int32)
    start = 0
    while start < height:
        row = start + tl.arange(0, ROWS)
        at, inside = first + row * STRIDE, row < height
        word = tl.load(at, mask=inside, other=0)
        run = word & tl.load(at - STRIDE, mask=inside, other=0) & tl.load(at + STRIDE, mask=inside, other=0)
        ink += (word[:, None] >> bit[None, :]) & 1
        triples += (run[:, None] >> bit[None, :]) & 1
        start += ROWS
    tl.store(projections + (image * STRIDE + column) * 32 + bit, tl.sum(ink, 0))
    tl.store(runs + image * STRIDE + column, tl.sum(tl.sum(triples, 1), 0))
