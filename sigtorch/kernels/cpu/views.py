"""Turned and scaled views of grey strips. Ink covers a tenth of a view, so only blocks near ink are sampled."""

from typing import Any

import numpy as np
import torch
from numpy import uint64 as u64
from torch import Tensor

from sigtorch.kernels import portable, rules
from sigtorch.kernels.jit import bare_kernel, helper, highest_bit, lowest_bit
from sigtorch.kernels.lanes import LANES, load, ramp, store
from sigtorch.kernels.rules import FRACTION_BITS, ONE
from sigtorch.kernels.strip import GAP, Strip

SIDE, SIDE_BITS, ROW_MASK = 4, 2, 0b1111  # a block is LANES view pixels in a square
SLACK = 1.51  # pixels: half for rounding a block's centre, one for the bilinear sample, and a little for fixed point
LARGEST = 20_000  # an image's height plus width, beyond which its views' coordinates overflow 32-bit lanes
_inked = helper(rules.inked)


def reach(strip: Strip, directions: Tensor) -> Tensor:
    farthest = np.full((len(strip), directions.shape[1]), -np.inf)
    _reach(strip.data.numpy().view(np.uint64), strip.spans.numpy(), directions.numpy(), farthest)
    return torch.from_numpy(farthest)


@bare_kernel
def _reach(words: np.ndarray, spans: np.ndarray, directions: np.ndarray, farthest: np.ndarray) -> None:
    for image in range(len(spans)):
        for y in range(spans[image, 1]):
            first, last = 64 * words.shape[1], -1
            for index in range(words.shape[1]):
                word = words[spans[image, 0] + y, index]
                if word:
                    first, last = min(first, 64 * index + lowest_bit(word)), 64 * index + highest_bit(word)
            if last < 0:
                continue
            for at in range(directions.shape[1]):
                dx, dy = directions[0, at], directions[1, at]
                along = dx * (last if dx > 0 else first) + dy * y
                farthest[image, at] = along if along > farthest[image, at] else farthest[image, at]


def render(source: Strip, thresholds: Tensor, maps: Tensor, target: Strip) -> None:
    if source.heights.max() + source.width > LARGEST:
        return portable.render(source, thresholds, maps, target)
    levels, octets = source.data.numpy(), target.data.numpy().view(np.uint8)
    spans = target.spans.numpy().reshape(len(source), -1, 2)
    # All that a block samples lies within its radius of the pixel nearest its centre.
    radii = ((SIDE - 1) / 2 * np.abs(maps.numpy()[..., 2:]).sum(2).max(1) / ONE + SLACK).astype(int)
    scratch = np.zeros((3, (target.width // SIDE + LANES) * LANES), np.uint32)
    for image, (mappings, threshold) in enumerate(zip(maps.numpy(), thresholds.tolist(), strict=True)):
        rim, top, height = 2 * radii[image] + 1, source.tops[image], source.heights[image]
        padded = np.zeros((rim + height + rim + GAP, rim + source.width + LANES), np.uint8)
        padded[rim : rim + height, rim : rim + source.width] = levels[top : top + height]
        corners, near = np.empty(padded.size, np.uint32), np.zeros(padded.size, np.uint8)
        _prepare(padded, threshold, rim, corners, near)
        limits = padded.shape[1] - LANES, rim + height, padded.shape[1]
        _render(corners, near, limits, rim, threshold, mappings, spans[image], target.width, octets, *scratch)


@bare_kernel
def _prepare(levels: np.ndarray, threshold: int, rim: int, corners: np.ndarray, near: np.ndarray) -> None:
    """`corners` gets each level with those east, south and south-east of it, so that a sample takes one look-up.

    `near` gets whether there is ink in the square of side `rim` that starts at each pixel. Each pass doubles the side.
    """
    pitch = levels.shape[1]
    for at in range(0, levels.size - pitch - LANES, LANES):
        south = load(levels, at + pitch) | load(levels, at + pitch + 1) << 8
        store(corners, at, load(levels, at) | load(levels, at + 1) << 8 | south << 16)
        store(near, at, min(max(load(levels, at) - threshold, 0), 1))
    side = 1
    while side < rim:
        step = min(side, rim - side)
        for at in range(0, levels.size - (rim + 1) * pitch, LANES):
            below = at + step * pitch
            store(near, at, load(near, at) | load(near, at + step) | load(near, below) | load(near, below + step))
        side += step


@helper
def _position(x: Any, y: Any, limits: tuple[int, int, int]) -> Any:
    """Of the pixel that holds a fixed-point place, or of the blank rim where the place is beyond it."""
    right, bottom, pitch = limits
    return min(max(y >> FRACTION_BITS, 0), bottom) * pitch + min(max(x >> FRACTION_BITS, 0), right)


@bare_kernel
def _render(
    corners: np.ndarray,
    near: np.ndarray,
    limits: tuple[int, int, int],
    rim: int,
    threshold: int,
    maps: np.ndarray,
    spans: np.ndarray,
    width: int,
    octets: np.ndarray,
    lefts: np.ndarray,
    positions: np.ndarray,
    found: np.ndarray,
) -> None:
    """A row of blocks at a time. Each step has its own loop, so that look-ups don't wait for arithmetic."""
    across, down = ramp() & SIDE - 1, ramp() >> SIDE_BITS  # each lane's place in its block
    for view in range(len(maps)):
        top, height, c, s = spans[view, 0], spans[view, 1], maps[view, 2], maps[view, 3]
        for v in range(0, height, SIDE):
            x0, y0 = maps[view, 0] + rim * ONE - s * v, maps[view, 1] + rim * ONE + c * v
            count = _blocks_near_ink(near, limits, rim, (x0, y0, c, s), width, positions, lefts)
            xs, ys = x0 + across * c - down * s, y0 + across * s + down * c
            for block in range(count):
                left = lefts[block]
                store(positions, block * u64(LANES), _position(xs + left * c, ys + left * s, limits))
            for block in range(count):
                for lane in range(LANES):
                    at = block * u64(LANES) + u64(lane)
                    found[at] = corners[positions[at]]
            for block in range(count):
                u, four = np.int64(lefts[block]), load(found, block * u64(LANES))
                nw, ne, sw, se = four & 255, four >> 8 & 255, four >> 16 & 255, four >> 24 & 255
                ink = _inked(nw, ne, sw, se, xs + u * c, ys + u * s, threshold)
                ink &= (height - v > down) & (width - u > across)
                for row in range(SIDE):  # rows below the view have no ink, and go to its gap
                    octets[u64(top + min(v + row, height)), u64(u >> 3)] |= (ink >> SIDE * row & ROW_MASK) << (u & 7)


@helper
def _blocks_near_ink(
    near: np.ndarray,
    limits: tuple[int, int, int],
    rim: int,
    row_map: tuple[int, int, int, int],
    width: int,
    positions: np.ndarray,
    lefts: np.ndarray,
) -> u64:
    """List in `lefts` the first columns of those in one row of blocks, and return their number."""
    x0, y0, c, s = row_map
    # From a block's centre, rounded, back to the start of the square around it.
    back, blocks = rim // 2 * ONE - ONE // 2, -(-width // SIDE)
    square_x, square_y = x0 + (SIDE - 1) * (c - s) // 2 - back, y0 + (SIDE - 1) * (s + c) // 2 - back
    for first in range(0, blocks, LANES):
        u = (ramp() + first) * SIDE
        store(positions, first, _position(square_x + u * c, square_y + u * s, limits))
    count = u64(0)
    for block in range(u64(blocks)):  # without a branch, which would often be mispredicted
        lefts[count] = block * u64(SIDE)
        count += near[positions[block]]
    return count
