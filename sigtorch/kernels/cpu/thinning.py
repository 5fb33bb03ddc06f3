"""Thinning on rows packed 64 pixels to a word."""

import numpy as np
from numpy import uint64 as u64

from sigtorch.kernels import rules
from sigtorch.kernels.jit import bare_kernel, helper
from sigtorch.kernels.strip import GAP, Strip

BAND = 16  # rows that are worked on, or passed over, together
_deletable = helper(rules.deletable)


def thin(strip: Strip) -> None:
    words, tallest = strip.data.numpy().view(u64), strip.heights.max()
    spare, last_change = np.empty((tallest + 2 * GAP) * words.shape[1], u64), np.empty(tallest // BAND + 3, np.int64)
    _thin(words.ravel(), words.shape[1], strip.spans.numpy(), spare, last_change)


@helper
def neighbours(words: np.ndarray, at: u64, stride: u64) -> tuple:
    """The eight neighbours of a word's pixels. Indices are unsigned, which spares Numba its check for negative ones."""
    one, last = u64(1), u64(63)
    above, below = at - stride, at + stride
    n, centre, s = words[above], words[at], words[below]
    ne, nw = n >> one | words[above + one] << last, n << one | words[above - one] >> last
    e, w = centre >> one | words[at + one] << last, centre << one | words[at - one] >> last
    se, sw = s >> one | words[below + one] << last, s << one | words[below - one] >> last
    return e, ne, n, nw, w, sw, s, se


@helper
def _subiteration(source: np.ndarray, target: np.ndarray, start: u64, stop: u64, stride: u64, second: bool) -> bool:
    changed = u64(0)
    for at in range(start, stop):
        e, ne, n, nw, w, sw, s, se = neighbours(source, at, stride)
        gone = _deletable(w, sw, s, se, e, ne, n, nw) if second else _deletable(e, ne, n, nw, w, sw, s, se)
        target[at] = source[at] & ~gone
        changed |= source[at] & gone
    return bool(changed)


@bare_kernel
def _thin(words: np.ndarray, stride: int, spans: np.ndarray, spare: np.ndarray, last_change: np.ndarray) -> None:
    """A band of rows is passed over once neither it nor a neighbour has changed for two subiterations."""
    for image in range(len(spans)):
        top, height = spans[image, 0], spans[image, 1]
        front, back, bands = words[(top - GAP) * stride :], spare, -(-height // BAND)
        for at in range(u64((height + 2 * GAP) * stride)):  # assigning to a slice takes longer to compile
            back[at] = 0
        for band in range(bands + 2):
            last_change[band] = -1
        latest, passes = -1, 0
        while passes - latest <= 2:
            for band in range(bands):
                if passes - max(last_change[band], max(last_change[band + 1], last_change[band + 2])) <= 2:
                    start, stop = (GAP + band * BAND) * stride, (GAP + min((band + 1) * BAND, height)) * stride
                    if _subiteration(front, back, u64(start), u64(stop), u64(stride), passes % 2 == 1):
                        last_change[band + 1] = latest = passes
            front, back, passes = back, front, passes + 1
