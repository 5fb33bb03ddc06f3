"""Crops to grey strips of one width, and those to ink."""

import math

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels import rules
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.jit import bare_kernel, helper, lowest_bit, without_lowest_bit
from sigtorch.kernels.lanes import LANES, gather, load, ramp, store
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
            total, running, given = 0.0, 0.0, 0
            for tap in range(count):
                real[tap] = _cubic(min(abs(first + tap - centre) / spread, 2.0))
                total += real[tap]
            for tap in range(count):
                running += real[tap] * ((1 << WEIGHT_BITS) / total)
                weights[image, tap, output] = math.floor(running + 0.5) - given
                given += weights[image, tap, output]


def resize(crops: Crops, down: Taps, across: Taps, target: Strip) -> Tensor:
    # Outputs come LANES at a time, so the last is repeated with no weight.
    spare = -target.width % LANES
    lefts = np.pad(across.firsts.numpy(), ((0, 0), (0, spare)), "edge")
    weights = np.pad(across.weights.numpy(), ((0, 0), (0, 0), (0, spare)))
    line, histograms = np.empty(crops.shapes[:, 1].max() + LANES, np.int32), np.zeros((len(crops), 256), np.int64)
    _resize(
        *(crops.data.numpy(), crops.table.numpy(), *(table.numpy() for table in down)),
        *(lefts, weights, across.counts.numpy(), line, line.copy(), target.data.numpy(), target.spans.numpy()),
        histograms,
    )
    histograms[:, 0] = target.heights * target.width - histograms.sum(1)
    return torch.from_numpy(histograms)


@bare_kernel
def _resize(
    pixels: np.ndarray,
    table: np.ndarray,
    tops: np.ndarray,
    down: np.ndarray,
    down_counts: np.ndarray,
    lefts: np.ndarray,
    across: np.ndarray,
    across_counts: np.ndarray,
    line: np.ndarray,
    inked_before: np.ndarray,
    levels: np.ndarray,
    spans: np.ndarray,
    histograms: np.ndarray,
) -> None:
    """Each output row is first summed down into `line`, then across wherever that has ink. Paper isn't counted."""
    lanes, outputs = ramp(), lefts.shape[1]
    for image in range(len(table)):
        start, width, taps = table[image, 0], table[image, 2], across_counts[image]
        for y in range(spans[image, 1]):
            inked_before[0] = 0
            for x in range(0, width, LANES):
                sums = lanes * 0
                for tap in range(down_counts[image]):
                    sums += load(pixels, start + (tops[image, y] + tap) * width + x) * down[image, tap, y]
                store(line, x, sums)
                inked_before[x // LANES + 1] = inked_before[x // LANES] + bool(sums != 0)
            for x in range(0, outputs, LANES):
                firsts = load(lefts, image * outputs + x)
                if inked_before[firsts[0] // LANES] == inked_before[(firsts[LANES - 1] + taps - 1) // LANES + 1]:
                    continue
                sums = lanes * 0 + (1 << 2 * WEIGHT_BITS - 1)
                for tap in range(taps):
                    sums += gather(line, firsts + tap) * load(across, (image * across.shape[1] + tap) * outputs + x)
                found = min(sums >> 2 * WEIGHT_BITS, 255)
                inked = found > 0
                while inked:
                    lane, inked = lowest_bit(inked), without_lowest_bit(inked)
                    levels[spans[image, 0] + y, x + lane] = found[lane]
                    histograms[image, found[lane]] += 1


def binarise(source: Strip, thresholds: Tensor, target: Strip) -> None:
    levels, octets = source.data.numpy(), target.data.numpy().view(np.uint8)[:, : -(-source.width // 8)]
    for top, bottom, threshold in zip(source.tops, source.tops + source.heights, thresholds.tolist(), strict=True):
        octets[top:bottom] = np.packbits(levels[top:bottom] > threshold, axis=1, bitorder="little")
