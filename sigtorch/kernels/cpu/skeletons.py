"""What is read off packed skeletons."""

import numpy as np
import torch
from numpy import uint64 as u64
from torch import Tensor

from sigtorch.kernels.components import label_runs
from sigtorch.kernels.cpu.thinning import neighbours
from sigtorch.kernels.jit import bare_kernel, count_bits, lowest_bit, without_lowest_bit
from sigtorch.kernels.lanes import LANES, load, ramp, store
from sigtorch.kernels.strip import Strip

BYTE_ROWS = 255  # as many as a byte-wide counter can count


def points(strip: Strip) -> Tensor:
    words = strip.data.numpy().view(u64)
    found = np.empty((3, np.bitwise_count(words).sum()), np.int64)
    _points(words.ravel(), words.shape[1], np.flatnonzero(words != 0), found)
    return torch.from_numpy(found)


@bare_kernel
def _points(words: np.ndarray, stride: int, inked: np.ndarray, found: np.ndarray) -> None:
    count = 0
    for at in inked:
        word, around = words[at], neighbours(words, u64(at), u64(stride))
        while word:
            bit, word, code = lowest_bit(word), without_lowest_bit(word), 0
            for side in range(8):
                code |= (around[side] >> bit & 1) << side
            found[0, count], found[1, count], found[2, count] = at // stride, at % stride * 64 + bit, code
            count += 1


def first_points(rows: Tensor, xs: Tensor, chosen: Tensor, width: int) -> Tensor:
    firsts, among = np.zeros(len(rows), bool), np.flatnonzero(chosen.numpy())
    starts = xs.numpy()[among]
    firsts[among] = label_runs(rows.numpy()[among], starts, starts + 1) == np.arange(len(among))
    return torch.from_numpy(firsts)


def columns(strip: Strip, tallest: int) -> tuple[Tensor, Tensor]:
    words, runs = strip.data.numpy().view(u64), np.zeros(len(strip), np.int64)
    _runs(words.ravel(), words.shape[1], strip.spans.numpy(), runs)
    return torch.from_numpy(runs), torch.from_numpy(sorted_projections(strip)[:, -tallest:].sum(1))


def sorted_projections(strip: Strip) -> np.ndarray:
    """The ink in each column of each image's words, least first."""
    words = strip.data.numpy()
    by_bit = np.zeros((len(strip), 32, words.shape[1] + -words.shape[1] % LANES), np.int32)
    _projections(words, strip.spans.numpy(), by_bit)
    projections = by_bit[..., : words.shape[1]].reshape(len(strip), -1)
    projections.sort()
    return projections


@bare_kernel
def _runs(words: np.ndarray, stride: int, spans: np.ndarray, runs: np.ndarray) -> None:
    for image in range(len(spans)):
        total = 0
        for at in range(u64(spans[image, 0] * stride), u64((spans[image, 0] + spans[image, 1]) * stride)):
            total += count_bits(words[at - u64(stride)] & words[at] & words[at + u64(stride)])
        runs[image] = total


@bare_kernel
def _projections(words: np.ndarray, spans: np.ndarray, projections: np.ndarray) -> None:
    """Fill (images, bits, words). A lane's four bytes count every eighth column, and a pass down the rows has two."""
    stride = words.shape[1]
    for image in range(len(spans)):
        bottom = spans[image, 0] + spans[image, 1]
        for top in range(spans[image, 0], bottom, BYTE_ROWS):
            for first in range(0, stride, LANES):
                for bit in range(0, 8, 2):
                    even = odd = ramp() * 0
                    for row in range(top, min(top + BYTE_ROWS, bottom)):
                        shifted = load(words, row * stride + first) >> bit
                        even, odd = even + (shifted & 0x01010101), odd + (shifted >> 1 & 0x01010101)
                    for shift in range(0, 32, 8):
                        for column, counters in ((shift + bit, even), (shift + bit + 1, odd)):
                            at = (32 * image + column) * projections.shape[2] + first
                            store(projections, at, load(projections, at) + (counters >> shift & 255))
