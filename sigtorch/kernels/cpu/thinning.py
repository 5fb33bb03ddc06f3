"""Thinning on rows packed 32 pixels to a word."""

from typing import Any

import numpy as np

from sigtorch.kernels import rules
from sigtorch.kernels.jit import bare_kernel, helper
from sigtorch.kernels.lanes import LANES, load, ramp, store
from sigtorch.kernels.strip import Strip

BAND = 8  # rows that are worked on, or passed over, together. Rows have an even number of words, so it fills LANES.
_deletable = helper(rules.deletable)


def thin(strip: Strip) -> None:
    words, bands = strip.data.numpy(), strip.heights.max() // BAND + 3
    front, back = np.zeros((2, bands * BAND * words.shape[1]), np.int32)
    _thin(words.ravel(), words.shape[1], strip.spans.numpy(), front, back, np.empty(bands, np.int64))


@helper
def _row(words: np.ndarray, at: int) -> Any:
    """Words as seen from the west, in place and from the east. The masks undo int32's sign extension."""
    word = load(words, at)
    return word << 1 | load(words, at - 1) >> 31 & 1, word, word >> 1 & 0x7FFFFFFF | load(words, at + 1) << 31


@helper
def _subiteration(source: np.ndarray, target: np.ndarray, start: int, stride: int, second: bool) -> bool:
    changed = ramp() * 0
    for at in range(start, start + BAND * stride, LANES):
        nw, n, ne = _row(source, at - stride)
        w, centre, e = _row(source, at)
        sw, s, se = _row(source, at + stride)
        gone = _deletable(w, sw, s, se, e, ne, n, nw) if second else _deletable(e, ne, n, nw, w, sw, s, se)
        store(target, at, centre & ~gone)
        changed |= centre & gone
    return bool(changed != 0)


@bare_kernel
def _thin(
    words: np.ndarray, stride: int, spans: np.ndarray, front: np.ndarray, back: np.ndarray, last_change: np.ndarray
) -> None:
    """Each image is copied out between two blank bands, and passes go to and fro between `front` and `back`.

    A band is passed over once neither it nor a neighbour has changed for two subiterations.
    """
    size = BAND * stride
    for image in range(len(spans)):
        top, height = spans[image, 0], spans[image, 1]
        pixels, copy, bands = words[top * stride : (top + height) * stride], front[size:], -(-height // BAND)
        for at in range(height * stride // LANES * LANES, (bands + 1) * size, LANES):
            store(front, size + at, ramp() * 0)
            store(back, size + at, ramp() * 0)
        _copy(pixels, copy, len(pixels))
        for band in range(bands + 2):
            last_change[band] = -1
        latest, passes = -1, 0
        while passes - latest <= 2:
            for band in range(1, bands + 1):
                recent = passes - max(max(last_change[band - 1], last_change[band]), last_change[band + 1]) <= 2
                if recent and _subiteration(front, back, band * size, stride, passes % 2 == 1):
                    last_change[band] = latest = passes
            front, back, passes = back, front, passes + 1
        _copy(copy, pixels, len(pixels))


@helper
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for at in range(count):
        target[at] = source[at]
