"""Turned and scaled views of grey strips. Ink covers a tenth of a view, so only blocks near ink are sampled."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels import rules
from sigtorch.kernels.jit import bare_kernel, helper, highest_bit, lowest_bit, without_lowest_bit
from sigtorch.kernels.lanes import LANES, gather, load, ramp, store
from sigtorch.kernels.rules import FRACTION_BITS, ONE
from sigtorch.kernels.strip import GAP, Strip

SIDE = 4  # of a block of LANES view pixels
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
    levels, octets = source.data.numpy(), target.data.numpy().view(np.uint8)
    spans = target.spans.numpy().reshape(len(source), -1, 2)
    # All that a block samples lies within this many pixels of the pixel nearest its centre.
    radii = ((SIDE - 1) / 2 * np.abs(maps.numpy()[..., 2:]).sum(2).max(1) / ONE + 1.51).astype(int)
    queue = np.empty(target.width // SIDE + LANES, np.int64)
    for image, (mappings, threshold) in enumerate(zip(maps.numpy(), thresholds.tolist(), strict=True)):
        rim, top, height = 2 * radii[image] + 1, source.tops[image], source.heights[image]
        padded = np.zeros((rim + height + rim + GAP, rim + source.width + LANES), np.uint8)
        padded[rim : rim + height, rim : rim + source.width] = levels[top : top + height]
        pairs, near = np.empty(padded.shape, np.uint16), np.zeros_like(padded)
        _prepare(padded, threshold, rim, pairs, near)
        _render(pairs, near, rim, threshold, mappings, spans[image], target.width, octets, queue)


@bare_kernel
def _prepare(levels: np.ndarray, threshold: int, rim: int, pairs: np.ndarray, near: np.ndarray) -> None:
    """`pairs` gets each level with the one below it, so that four bytes of it are a sample's corners.

    `near` gets whether there is ink in the square of side `rim` that starts at each pixel. Each pass doubles the side.
    """
    pitch = levels.shape[1]
    for at in range(0, levels.size - pitch - LANES, LANES):
        store(pairs, at, load(levels, at) | load(levels, at + pitch) << 8)
        store(near, at, max(load(levels, at) - threshold, 0))
    side = 1
    while side < rim:
        step = min(side, rim - side)
        for at in range(0, levels.size - (rim + 1) * pitch, LANES):
            below = at + step * pitch
            store(near, at, load(near, at) | load(near, at + step) | load(near, below) | load(near, below + step))
        side += step


@helper
def _position(x: Any, y: Any, right: int, bottom: int, pitch: int) -> Any:
    """Of the pixel that holds a fixed-point place, or of the blank rim where the place is beyond it."""
    return min(max(y >> FRACTION_BITS, 0), bottom) * pitch + min(max(x >> FRACTION_BITS, 0), right)


@bare_kernel
def _render(
    pairs: np.ndarray,
    near: np.ndarray,
    rim: int,
    threshold: int,
    maps: np.ndarray,
    spans: np.ndarray,
    width: int,
    octets: np.ndarray,
    queue: np.ndarray,
) -> None:
    pitch, lanes = pairs.shape[1], ramp()
    right, bottom = pitch - LANES, len(pairs) - rim - GAP
    for view in range(len(maps)):
        x0, y0, c, s = maps[view, 0] + rim * ONE, maps[view, 1] + rim * ONE, maps[view, 2], maps[view, 3]
        block_x, block_y = x0 + (lanes & 3) * c - (lanes >> 2) * s, y0 + (lanes & 3) * s + (lanes >> 2) * c
        # From a block's centre, rounded, back to the start of the square around it.
        back = rim // 2 * ONE - ONE // 2
        square_x, square_y = (
            x0 + 3 * (c - s) // 2 - back + lanes * (SIDE * c),
            y0 + 3 * (s + c) // 2 - back + lanes * (SIDE * s),
        )
        for v in range(0, spans[view, 1], SIDE):
            count = 0
            for u in range(0, width, SIDE * LANES):
                squares = _position(square_x + (c * u - s * v), square_y + (s * u + c * v), right, bottom, pitch)
                wanted = min(gather(near, squares) & 255, width - u - lanes * SIDE) > 0
                while wanted:
                    queue[count], wanted = u + SIDE * lowest_bit(wanted), without_lowest_bit(wanted)
                    count += 1
            for index in range(count):
                u = queue[index]
                x, y = block_x + (c * u - s * v), block_y + (s * u + c * v)
                four = gather(pairs, _position(x, y, right, bottom, pitch))
                ink = _inked(four & 255, four >> 16 & 255, four >> 8 & 255, four >> 24 & 255, x, y, threshold)
                ink &= width - u > (lanes & 3)
                for row in range(min(SIDE, spans[view, 1] - v)):
                    octets[spans[view, 0] + v + row, u >> 3] |= (ink >> SIDE * row & 15) << (u & 7)
