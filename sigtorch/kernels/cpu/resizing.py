"""Crops to grey strips of one width, and those to ink."""

import math

import numpy as np
import torch
from numpy import uint64 as u64
from torch import Tensor

from sigtorch.kernels import rules
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.jit import bare_kernel, helper, highest_bit, lowest_bit
from sigtorch.kernels.lanes import LANES, load, ramp, store, total
from sigtorch.kernels.rules import WEIGHT_BITS
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import Taps, cubic_axes

_cubic = helper(rules.cubic)


def cubic_taps(sources: np.ndarray, targets: np.ndarray, device: torch.device) -> Taps:
    axes = cubic_axes(sources, targets)
    _, outputs, taps = axes.max(1)
    firsts, weights = np.zeros((len(sources), outputs), np.int32), np.zeros((len(sources), taps, outputs), np.int32)
    _cubic_taps(axes, firsts, weights, np.empty(taps))
    return Taps(*map(torch.from_numpy, (firsts, weights, axes[2])))


@bare_kernel
def _cubic_taps(axes: np.ndarray, firsts: np.ndarray, weights: np.ndarray, real: np.ndarray) -> None:
    for image in range(axes.shape[1]):
        source, target, count = axes[0, image], axes[1, image], axes[2, image]
        ratio = source / target
        spread = max(ratio, 1.0)
        for output in range(target):
            centre = (output + 0.5) * ratio - 0.5
            first = firsts[image, output] = min(max(math.floor(centre - 2 * spread) + 1, 0), source - count)
            whole, running, given = 0.0, 0.0, 0
            for tap in range(count):
                real[tap] = _cubic(min(abs(first + tap - centre) / spread, 2.0))
                whole += real[tap]
            for tap in range(count):
                running += real[tap] * ((1 << WEIGHT_BITS) / whole)
                weights[image, tap, output] = math.floor(running + 0.5) - given
                given += weights[image, tap, output]


def resize(crops: Crops, down: Taps, across: Taps, target: Strip) -> Tensor:
    pixels, levels, histograms = crops.data.numpy(), target.data.numpy(), np.zeros((len(crops), 4, 256), np.int64)
    (tops, downs, down_counts), (lefts, acrosses, across_counts) = (map(Tensor.numpy, taps) for taps in (down, across))
    line = np.zeros(crops.shapes[:, 1].max() + 5 * LANES, np.int32)
    spots = np.empty(len(line), np.int64)
    outputs, totals = np.empty(target.width, np.uint32), np.empty(target.width, np.int32)
    for image, (start, _, width) in enumerate(crops.table.tolist()):
        taps, top = across_counts[image], target.tops[image]
        weights = np.zeros((target.width, taps + -taps % LANES), np.int32)
        weights[:, :taps] = acrosses[image, :taps].T
        ended = np.bincount(lefts[image] + taps, minlength=width + taps + LANES).cumsum()
        _resize(
            *(pixels[start:], width, tops[image], downs[image, : down_counts[image]], lefts[image], weights, taps),
            *(ended, line, spots, outputs, totals, levels[top : top + target.heights[image]], histograms[image]),
        )
    histograms = histograms.sum(1)
    histograms[:, 0] += target.heights * target.width - histograms.sum(1)
    return torch.from_numpy(histograms)


@bare_kernel
def _resize(
    pixels: np.ndarray,
    width: int,
    tops: np.ndarray,
    down: np.ndarray,
    lefts: np.ndarray,
    across: np.ndarray,
    taps: int,
    ended: np.ndarray,
    line: np.ndarray,
    spots: np.ndarray,
    outputs: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Each row is summed down into `line`, and then across, but only for the outputs that read an inked spot of it.

    `ended[x]` is how many outputs read nothing from column x on.
    """
    for y in range(len(levels)):
        count = u64(0)
        for x in range(0, width, 4 * LANES):
            a = b = c = d = ramp() * 0
            for tap in range(len(down)):
                at, weight = (tops[y] + tap) * width + x, down[tap, y]
                a, b = a + load(pixels, at) * weight, b + load(pixels, at + LANES) * weight
                c, d = c + load(pixels, at + 2 * LANES) * weight, d + load(pixels, at + 3 * LANES) * weight
            for part, sums in enumerate((a, b, c, d)):
                store(line, x + part * LANES, sums)
        for x in range(0, width, LANES):
            spots[count] = x
            count += u64(bool(load(line, x) != 0))
        done, filled = 0, u64(0)
        for spot in range(count):
            x = spots[spot]
            inked = load(line, x) != 0
            start, done = max(done, ended[x + lowest_bit(inked)]), ended[x + highest_bit(inked) + taps]
            for output in range(u64(start), u64(done)):
                sums = load(line, lefts[output]) * load(across, output * u64(across.shape[1]))
                for tap in range(LANES, taps, LANES):
                    sums += load(line, lefts[output] + tap) * load(across, output * u64(across.shape[1]) + u64(tap))
                outputs[filled], totals[filled] = output, total(sums)
                filled += u64(1)
        for at in range(filled):
            level = min(max(totals[at] + (1 << 2 * WEIGHT_BITS - 1) >> 2 * WEIGHT_BITS, 0), 255)
            levels[y, outputs[at]] = level
            histogram[at & u64(3), level] += 1


def binarise(source: Strip, thresholds: Tensor, target: Strip) -> None:
    levels, octets = source.data.numpy(), target.data.numpy().view(np.uint8)[:, : -(-source.width // 8)]
    for top, bottom, threshold in zip(source.tops, source.tops + source.heights, thresholds.tolist(), strict=True):
        octets[top:bottom] = np.packbits(levels[top:bottom] > threshold, axis=1, bitorder="little")
