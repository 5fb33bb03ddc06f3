"""Where each output pixel comes from. These tables are small, and are made on the host for every device."""

import numpy as np

from sigtorch.kernels.jit import brief_kernel, kernel, lowest_bit
from sigtorch.kernels.rules import FRACTION_BITS, WEIGHT_BITS

ONE = 1 << FRACTION_BITS
MAX_VIEW_ASPECT = 40  # a view of a bare line is given side margins, or its height would have no bound


Taps = tuple[np.ndarray, np.ndarray]  # resampling of one axis: each output's first input, and (outputs, taps) weights


@brief_kernel
def cubic_taps(source: int, target: int) -> Taps:
    """Bicubic, and antialiased when shrinking."""
    ratio = source / target
    spread = max(ratio, 1.0)
    taps = min(source, int(np.ceil(4 * spread)))
    firsts, weights, real = np.empty(target, np.int64), np.empty((target, taps), np.int32), np.empty(taps)
    for index in range(target):
        centre = (index + 0.5) * ratio - 0.5
        firsts[index] = min(max(int(np.floor(centre - 2 * spread)) + 1, 0), source - taps)
        for tap in range(taps):
            d = min(abs(firsts[index] + tap - centre) / spread, 2.0)
            real[tap] = (1.5 * d - 2.5) * d * d + 1 if d < 1 else ((-0.5 * d + 2.5) * d - 4) * d + 2
        _round_weights(real, real.sum(), weights[index])
    return firsts, weights


@brief_kernel
def gaussian_taps(source: int, target: int, middle: float, step: float) -> Taps:
    """Outputs `step` apart around the input position `middle`, blurred by most of a step. Beyond the input is paper."""
    sigma = np.hypot(0.8 * step, 0.4)
    taps = min(source, int(np.ceil(7 * sigma)))
    firsts, weights, real = np.empty(target, np.int64), np.empty((target, taps), np.int32), np.empty(taps)
    for index in range(target):
        centre = middle + step * (index - (target - 1) / 2)
        firsts[index] = min(max(int(np.floor(centre - 3.5 * sigma)) + 1, 0), source - taps)
        for tap in range(taps):
            real[tap] = np.exp(-0.5 * ((firsts[index] + tap - centre) / sigma) ** 2)
        _round_weights(real, sigma * np.sqrt(2 * np.pi), weights[index])
    return firsts, weights


@kernel
def _round_weights(real: np.ndarray, total: float, weights: np.ndarray) -> None:
    """Rounding the running sum makes the weights add up exactly."""
    running, given = 0.0, 0
    for tap in range(len(real)):
        running += real[tap] * ((1 << WEIGHT_BITS) / total)
        weights[tap] = int(np.floor(running + 0.5)) - given
        given += weights[tap]


def unchanged_views(count: int) -> np.ndarray:
    """Maps, as `rotated_views` gives them, that copy each image."""
    return np.tile(np.array([0, 0, ONE, 0]), (count, 1, 1))


@kernel
def rotated_views(
    words: np.ndarray, tops: np.ndarray, heights: np.ndarray, width: int, degrees: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rotate packed ink anticlockwise, crop it and scale it to `width`, without making an image.

    Returns (images, views, 4) maps and (images, views) heights. A map (x0, y0, c, s) is in fixed point, and says
    that view pixel (u, v) samples x = x0 + c u - s v, y = y0 + s u + c v.
    """
    maps = np.empty((len(tops), len(degrees), 4), np.int64)
    view_heights = np.empty((len(tops), len(degrees)), np.int64)
    cosines, sines = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    for image in range(len(tops)):
        ends = _row_ends(words[tops[image] : tops[image] + heights[image]])
        for view in range(len(degrees)):
            cos, sin = cosines[view], sines[view]
            left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
            for end in range(len(ends)):
                u, v = cos * ends[end, 0] + sin * ends[end, 1], cos * ends[end, 1] - sin * ends[end, 0]
                left, right, top, bottom = min(left, u), max(right, u), min(top, v), max(bottom, v)
            step = max(right - left + 1, (bottom - top + 1) / MAX_VIEW_ASPECT) / width
            rows = max(1, round((bottom - top + 1) / step))
            u, v = (left + right - step * (width - 1)) / 2, (top + bottom - step * (rows - 1)) / 2
            for slot, value in enumerate((cos * u - sin * v, sin * u + cos * v, cos * step, sin * step)):
                maps[image, view, slot] = round(value * ONE)
            view_heights[image, view] = rows
    return maps, view_heights


@kernel
def _row_ends(words: np.ndarray) -> np.ndarray:
    """(x, y) of the first and last ink of each row; the origin if there is no ink."""
    ends, count = np.zeros((2 * len(words), 2)), 0
    for y in range(len(words)):
        first, last = -1, -1
        for index in range(words.shape[1]):
            word = words[y, index]
            while word:
                last = 64 * index + lowest_bit(word)
                first = last if first < 0 else first
                word &= word - np.uint64(1)
        if first >= 0:
            ends[count, 0], ends[count + 1, 0], ends[count : count + 2, 1] = first, last, y
            count += 2
    return ends[: max(count, 1)]
