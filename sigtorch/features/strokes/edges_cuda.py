"""The GPU's form of `edges.count`: one kernel lists the edges, and in the next each edge walks along its own outline.

An edge's key is 4 * pixel + side. Triton's division rounds towards zero, so nothing negative is divided.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from sigtorch.features.strokes import edges
from sigtorch.kernels.cuda.common import BLOCK_SCALE, Plane, launch
from sigtorch.kernels.transfer import constant

SHARES, LANES = 16 // BLOCK_SCALE, 256 * BLOCK_SCALE  # so many programs take turns through an image, so much at a time

# Kernels may read only constants that are marked as such.
BINS, CIRCLE, SCALES, SUBPIXELS = map(tl.constexpr, (edges.BINS, edges.CIRCLE, edges.SCALES, edges.SUBPIXELS))
WIDTH_BIN, TAPER_BIN, WIDTH_SCALE = map(tl.constexpr, (edges.WIDTH_BIN, edges.TAPER_BIN, edges.WIDTH_SCALE))
BY_WIDTH, BY_TAPER, BY_BEND = map(tl.constexpr, (edges.BY_WIDTH, edges.BY_TAPER, edges.BY_BEND))
BEND_PAIRS, HISTOGRAMS, LONGEST_CHORD = map(tl.constexpr, (edges.BEND_PAIRS, edges.HISTOGRAMS, edges.LONGEST_CHORD))
DISC_PIXELS = tl.constexpr(len(edges.disc(0)))


def count(canvas: Tensor) -> Tensor:
    images, height, pitch = canvas.shape
    lookup, disc = edges.tables(canvas.device), constant(edges.disc(pitch), canvas.device, torch.int32)
    keys = canvas.new_empty(images, 2 * height * pitch, dtype=torch.int32)  # a chequered canvas has the most
    totals, counts = keys.new_zeros(images, 2), keys.new_zeros(images, edges.HISTOGRAMS, edges.BINS, edges.BINS)
    shared = canvas, edges.ink_levels(canvas), disc, lookup.widths, keys, totals, height * pitch, pitch, LANES
    launch(list_edges_kernel, (images, SHARES), *shared)
    launch(count_edges_kernel, (images, SHARES), *shared, lookup.angles, lookup.bends, counts)
    return counts


@triton.jit
def _facing(sides: Plane) -> Plane:
    """The x and y of a step out through each side."""
    return tl.where(sides % 2 == 0, 1 - sides, 0), tl.where(sides % 2 == 1, 2 - sides, 0)


@triton.jit
def _outward(sides: Plane, PITCH: tl.constexpr) -> Plane:
    x, y = _facing(sides)
    return x + PITCH * y


@triton.jit
def _width(pixels: Plane, wanted: Plane, disc: Plane, widths: Plane) -> Plane:
    ink = tl.zeros(wanted.shape, tl.int32)
    for offset in range(DISC_PIXELS):
        ink += tl.load(pixels + tl.load(disc + offset), mask=wanted, other=0)
    return tl.load(widths + ink).to(tl.int32)


@triton.jit
def list_edges_kernel(
    canvases: Plane,
    levels: Plane,
    disc: Plane,
    widths: Plane,
    keys: Plane,
    totals: Plane,
    AREA: tl.constexpr,
    PITCH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """In any order. A row of `totals` has the number of an image's edges, and the sum of their widths."""
    image = tl.program_id(0).to(tl.int64)
    canvas, level, start = canvases + image * AREA, tl.load(levels + image), tl.program_id(1) * BLOCK
    while start < 4 * AREA:
        key = start + tl.arange(0, BLOCK)
        inked = tl.load(canvas + key // 4, mask=key < 4 * AREA, other=0) > level
        is_edge = inked & (tl.load(canvas + key // 4 + _outward(key % 4, PITCH), mask=inked, other=0) <= level)
        if tl.max(is_edge.to(tl.int32)) > 0:
            first = tl.atomic_add(totals + 2 * image, tl.sum(is_edge.to(tl.int32)), sem="relaxed")
            tl.store(keys + 2 * AREA * image + first + tl.cumsum(is_edge.to(tl.int32)) - 1, key, mask=is_edge)
            own = tl.where(is_edge, _width(canvas + key // 4, is_edge, disc, widths), 0)
            tl.atomic_add(totals + 2 * image + 1, tl.sum(own), sem="relaxed")
        start += tl.num_programs(1) * BLOCK


@triton.jit
def _ahead(canvas: Plane, level: Plane, key: Plane, STEPS: tl.constexpr, PITCH: tl.constexpr) -> Plane:
    for _ in range(STEPS):
        pixel, side = key // 4, key % 4
        straight_on = pixel + _outward((side + 1) % 4, PITCH)
        round_the_ink = straight_on + _outward(side, PITCH)
        key = tl.where(tl.load(canvas + straight_on) > level, 4 * straight_on + side, 4 * pixel + (side + 1) % 4)
        key = tl.where(tl.load(canvas + round_the_ink) > level, 4 * round_the_ink + (side + 3) % 4, key)
    return key


@triton.jit
def _place(canvas: Plane, level: Plane, key: Plane, PITCH: tl.constexpr) -> Plane:
    """An edge's x and y, in subpixels."""
    pixel, facing = key // 4, _facing(key % 4)
    own, beyond = tl.load(canvas + pixel).to(tl.int32), tl.load(canvas + pixel + _outward(key % 4, PITCH)).to(tl.int32)
    past = SUBPIXELS * (2 * (own - level) - 1) // (2 * (own - beyond))
    return SUBPIXELS * (pixel % PITCH) + past * facing[0], SUBPIXELS * (pixel // PITCH) + past * facing[1]


@triton.jit
def _chord(canvas: Plane, level: Plane, key: Plane, angles: Plane, STEPS: tl.constexpr, PITCH: tl.constexpr) -> Plane:
    """The edge at the chord's end, and the chord's angle."""
    end = _ahead(canvas, level, key, STEPS, PITCH)
    here, there = _place(canvas, level, key, PITCH), _place(canvas, level, end, PITCH)
    across, down = there[0] - here[0] + LONGEST_CHORD, there[1] - here[1] + LONGEST_CHORD
    return end, tl.load(angles + down * (2 * LONGEST_CHORD + 1) + across).to(tl.int32)


@triton.jit
def _centred(values: Plane, BIN: tl.constexpr) -> Plane:
    return tl.minimum(tl.maximum(values + BINS // 2 * BIN, 0) // BIN, BINS - 1)


@triton.jit
def _add(counts: Plane, HISTOGRAM: tl.constexpr, rows: Plane, columns: Plane, real: Plane) -> None:
    tl.atomic_add(counts + (HISTOGRAM * BINS + rows) * BINS + columns, 1, mask=real, sem="relaxed")


@triton.jit
def count_edges_kernel(
    canvases: Plane,
    levels: Plane,
    disc: Plane,
    widths: Plane,
    keys: Plane,
    totals: Plane,
    AREA: tl.constexpr,
    PITCH: tl.constexpr,
    BLOCK: tl.constexpr,
    angles: Plane,
    bends: Plane,
    histograms: Plane,
) -> None:
    image = tl.program_id(0).to(tl.int64)
    canvas, level, start = canvases + image * AREA, tl.load(levels + image), tl.program_id(1) * BLOCK
    counts, found = histograms + image * (HISTOGRAMS * BINS * BINS), tl.load(totals + 2 * image)
    mean_width = tl.load(totals + 2 * image + 1) // tl.maximum(found, 1)
    while start < found:
        at = start + tl.arange(0, BLOCK)
        real, key = at < found, tl.load(keys + 2 * AREA * image + tl.minimum(at, found - 1))
        for scale in tl.static_range(SCALES):
            second, angle = _chord(canvas, level, key, angles, 2 << scale, PITCH)
            third, next_angle = _chord(canvas, level, second, angles, 2 << scale, PITCH)
            last_angle = _chord(canvas, level, third, angles, 2 << scale, PITCH)[1]
            change = (next_angle - angle + CIRCLE // 2 + CIRCLE) % CIRCLE
            next_change = (last_angle - next_angle + CIRCLE // 2 + CIRCLE) % CIRCLE
            middle = angle + change // 2 - CIRCLE // 4 + CIRCLE
            direction, bend = (BINS * middle + CIRCLE // 2) // CIRCLE % BINS, tl.load(bends + change).to(tl.int32)
            _add(counts, BY_BEND + scale, direction, bend, real)
            _add(counts, BEND_PAIRS + scale, bend, tl.load(bends + next_change).to(tl.int32), real)
            if scale == WIDTH_SCALE:
                width = _width(canvas + second // 4, real, disc, widths)
                taper = width - _width(canvas + key // 4, real, disc, widths)
                _add(counts, BY_WIDTH, direction, _centred(width - mean_width, WIDTH_BIN), real)
                _add(counts, BY_TAPER, direction, _centred(taper, TAPER_BIN), real)
        start += tl.num_programs(1) * BLOCK
