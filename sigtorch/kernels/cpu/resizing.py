"""Crops to grey strips of one width, and those to ink."""

import math
from collections.abc import Iterator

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
from sigtorch.kernels.taps import Taps

_cubic = helper(rules.cubic)
TABLES = 4  # counts go to the histograms in turn, or each would wait for the last


def resize(crops: Crops, down: Taps, across: Taps, target: Strip) -> Tensor:
    pixels, levels = crops.data.numpy(), target.data.numpy()
    line, ended, spots = np.zeros((3, crops.shapes[:, 1].max() + across.most_taps + 4 * LANES), np.int32)
    outputs, sums = np.empty((2, target.width), np.int32)
    histograms = np.zeros((len(crops), TABLES, 256), np.int32)
    images = zip(crops.table.tolist(), _weights(down), _weights(across), target.spans.tolist(), histograms, strict=True)
    for (start, _, width), rows, columns, (top, height), histogram in images:
        scratch = line, ended, spots, outputs, sums
        _resize(pixels[start:], width, *rows, *columns, *scratch, levels[top : top + height], histogram)
    counts = histograms.sum(1)
    counts[:, 0] += target.heights * target.width - counts.sum(1)  # the paper that was skipped
    return torch.from_numpy(counts)


def _weights(taps: Taps) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """For each image: each output's first input, (outputs, taps) weights padded to whole LANES, and the taps."""
    real = np.empty(taps.most_taps)
    for source, outputs, count, *spacing in taps.table.tolist():
        outputs, count = int(outputs), int(count)
        firsts, weights = np.empty(outputs, np.int32), np.zeros((outputs, count + -count % LANES), np.int32)
        _weigh(int(source) - count, *spacing, taps.shift, taps.reach, taps.gaussian, real[:count], firsts, weights)
        yield firsts, weights, count


@bare_kernel
def _weigh(
    last: int,
    origin: float,
    step: float,
    spread: float,
    fixed_total: float,
    shift: float,
    reach: float,
    gaussian: bool,
    real: np.ndarray,
    firsts: np.ndarray,
    weights: np.ndarray,
) -> None:
    for output in range(len(firsts)):
        centre = origin + step * (output + shift)
        first = firsts[output] = min(max(math.floor(centre - reach * spread) + 1, 0), last)
        whole, running, given = 0.0, 0.0, 0
        for tap in range(len(real)):
            distance = abs(first + tap - centre) / spread
            real[tap] = math.exp(-0.5 * distance * distance) if gaussian else _cubic(min(distance, 2.0))
            whole += real[tap]
        scale = (1 << WEIGHT_BITS) / (fixed_total if fixed_total > 0 else whole)
        for tap in range(len(real)):
            running += real[tap] * scale
            weights[output, tap] = math.floor(running + 0.5) - given
            given += weights[output, tap]


@bare_kernel
def _resize(
    pixels: np.ndarray,
    width: int,
    tops: np.ndarray,
    down: np.ndarray,
    down_taps: int,
    lefts: np.ndarray,
    across: np.ndarray,
    taps: int,
    line: np.ndarray,
    ended: np.ndarray,
    spots: np.ndarray,
    outputs: np.ndarray,
    sums: np.ndarray,
    levels: np.ndarray,
    histograms: np.ndarray,
) -> None:
    """Each row is summed down into `line`, and then across, but only for the outputs that read an inked spot of it."""
    done = 0
    for x in range(width + taps + LANES):  # how many outputs read nothing from column x on
        while done < len(lefts) and lefts[done] + taps <= x:
            done += 1
        ended[x] = done
    for y in range(len(levels)):
        _sum_down(pixels[tops[y] * width :], width, down[y, :down_taps], line)
        count, filled, done = u64(0), u64(0), 0
        for x in range(0, width, LANES):
            spots[count] = x
            count += u64(bool(load(line, x) != 0))
        for x in spots[:count]:
            inked = load(line, x) != 0
            start, done = max(done, ended[x + lowest_bit(inked)]), ended[x + highest_bit(inked) + taps]
            for output in range(u64(start), u64(done)):
                left, row = lefts[output], output * u64(across.shape[1])
                products = load(line, left) * load(across, row)
                for tap in range(LANES, taps, LANES):
                    products += load(line, left + tap) * load(across, row + u64(tap))
                outputs[filled], sums[filled] = output, total(products)
                filled += u64(1)
        for at in range(filled):
            level = min(max(sums[at] + (1 << 2 * WEIGHT_BITS - 1) >> 2 * WEIGHT_BITS, 0), 255)
            levels[y, u64(outputs[at])] = level
            histograms[at % u64(TABLES), level] += 1


@helper
def _sum_down(rows: np.ndarray, width: int, weights: np.ndarray, line: np.ndarray) -> None:
    """Four vectors at a time, because the loop over so few rows costs as much as its work."""
    for x in range(0, width, 4 * LANES):
        a = b = c = d = ramp() * 0
        for tap in range(len(weights)):
            at, weight = tap * width + x, weights[tap]
            a, b = a + load(rows, at) * weight, b + load(rows, at + LANES) * weight
            c, d = c + load(rows, at + 2 * LANES) * weight, d + load(rows, at + 3 * LANES) * weight
        for part, values in enumerate((a, b, c, d)):
            store(line, x + part * LANES, values)


def binarise(source: Strip, thresholds: Tensor, target: Strip) -> None:
    levels, octets = source.data.numpy(), target.data.numpy().view(np.uint8)[:, : -(-source.width // 8)]
    limits = thresholds.numpy().astype(np.uint8)[source.owners.numpy(), None]  # a gap is paper, and above no threshold
    octets[:] = np.packbits(levels > limits, axis=1, bitorder="little")
