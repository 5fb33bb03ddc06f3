"""The kernels of `portable` in Numba, on rows packed 64 pixels to a word.

Indices in inner loops are unsigned, which spares Numba its check for negative ones.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy import uint64 as u64
from torch import Tensor

from sigtorch.kernels import rules
from sigtorch.kernels.geometry import ONE, Taps
from sigtorch.kernels.jit import count_bits, kernel, lowest_bit
from sigtorch.kernels.rules import FRACTION_BITS, WEIGHT_BITS
from sigtorch.kernels.scan import histogram
from sigtorch.kernels.strip import Strip

_deletable = kernel(rules.deletable)
_inked = kernel(rules.inked)
TILE = 4  # source pixels a side; only what lies near an inked tile is resampled
BAND = 8  # rows that thinning works on or passes over together
RUN = 128  # bytes of a view sampled at once


def resize(images: Sequence[np.ndarray], downs: Sequence[Taps], acrosses: Sequence[Taps], target: Strip) -> Tensor:
    levels = target.data.numpy()
    jobs = zip(images, downs, acrosses, target.tops, strict=True)
    histograms = [_resize(image, *down, *across, levels[top : top + len(down[0])]) for image, down, across, top in jobs]
    return torch.from_numpy(np.stack(histograms))


def render(source: Strip, thresholds: Tensor, maps: np.ndarray, target: Strip) -> None:
    spans = target.spans.numpy().reshape(*maps.shape[:2], 2)
    _render(
        source.data.numpy(), source.spans.numpy(), thresholds.numpy(), maps, target.host_words().view(np.uint8), spans
    )


def thin(strip: Strip) -> None:
    _thin(strip.host_words(), strip.tops, strip.heights)


def columns(strip: Strip) -> tuple[Tensor, Tensor]:
    projections, runs = _columns(strip.host_words(), strip.tops, strip.heights)
    return torch.from_numpy(projections)[:, : strip.width], torch.from_numpy(runs)


def points(strip: Strip) -> Tensor:
    return torch.from_numpy(_points(strip.host_words()))


@kernel
def _resize(
    image: np.ndarray, tops: np.ndarray, down: np.ndarray, lefts: np.ndarray, across: np.ndarray, out: np.ndarray
) -> np.ndarray:
    line = np.empty(image.shape[1], np.int32)
    taps = across.shape[1]
    for y in range(out.shape[0]):
        line[:] = 0
        for tap in range(down.shape[1]):
            row, weight = image[tops[y] + tap], down[y, tap]
            for x in range(len(line)):
                line[x] += np.int32(weight * row[x])
        for start in range(0, out.shape[1], 8):
            stop, any_ink = min(start + 8, out.shape[1]), np.int32(0)
            for at in range(u64(lefts[start]), u64(lefts[stop - 1] + taps)):
                any_ink |= line[at]
            if any_ink:
                for at in range(u64(start), u64(stop)):
                    total = 1 << (2 * WEIGHT_BITS - 1)
                    for tap in range(taps):
                        total += across[at, tap] * line[u64(lefts[at] + tap)]
                    out[y, at] = min(max(total >> (2 * WEIGHT_BITS), 0), 255)
    return histogram(out, 0, out.shape[0], 0, out.shape[1])


@kernel
def _inked_tiles(image: np.ndarray, threshold: int) -> np.ndarray:
    """(4, tiles): centre and half size, x then y, of boxes that together hold every point that can sample as ink."""
    height, width = image.shape
    tiles = np.empty((4, (height // TILE + 1) * (width // TILE + 1)), np.float32)
    inked_rows = np.zeros(width + TILE, np.uint8)
    packed = inked_rows[: len(inked_rows) // TILE * TILE].view(np.uint32)
    count, level = 0, np.uint8(threshold)
    for top in range(0, height, TILE):
        inked_rows[:] = 0
        for dy in range(min(TILE, height - top)):
            row, bit = image[top + dy], np.uint8(1 << dy)
            for x in range(width):
                inked_rows[x] |= bit if row[x] > level else np.uint8(0)
        for index in range(len(packed)):
            word = u64(packed[index])
            if word:
                ys = (word | word >> u64(8) | word >> u64(16) | word >> u64(24)) & u64(15)
                x0, x1 = lowest_bit(word) // 8, int(word >> u64(8) > 0) + (word >> u64(16) > 0) + (word >> u64(24) > 0)
                y0, y1 = lowest_bit(ys), int(ys > 1) + (ys > 3) + (ys > 7)
                tiles[0, count], tiles[1, count] = index * TILE + (x0 + x1) / 2, top + (y0 + y1) / 2
                tiles[2, count], tiles[3, count] = (x1 - x0) / 2 + 1.01, (y1 - y0) / 2 + 1.01
                count += 1
    return tiles[:, :count].copy()


@kernel
def _mark_candidates(tiles: np.ndarray, mapping: np.ndarray, octets: np.ndarray, width: int) -> None:
    """Flag the view's bytes, of eight pixels each, that fall near an inked tile."""
    x0, y0 = np.float32(mapping[0] / ONE), np.float32(mapping[1] / ONE)
    norm = ONE / (float(mapping[2]) ** 2 + float(mapping[3]) ** 2)
    c, s = np.float32(mapping[2] * norm), np.float32(mapping[3] * norm)
    boxes = np.empty((4, tiles.shape[1]), np.int32)
    for tile in range(tiles.shape[1]):
        x, y = tiles[0, tile] - x0, tiles[1, tile] - y0
        u, v = c * x + s * y, c * y - s * x
        du, dv = abs(c) * tiles[2, tile] + abs(s) * tiles[3, tile], abs(s) * tiles[2, tile] + abs(c) * tiles[3, tile]
        boxes[0, tile], boxes[1, tile] = max(int(u - du + 1), 0), min(int(u + du + 1), width)
        boxes[2, tile], boxes[3, tile] = max(int(v - dv + 1), 0), min(int(v + dv + 1), len(octets))
    for tile in range(tiles.shape[1]):
        first, last = boxes[0, tile] >> 3, (boxes[1, tile] - 1) >> 3
        while first <= last:
            second = min(first + 1, last)
            for row in range(boxes[2, tile], boxes[3, tile]):
                octets[u64(row), u64(first)] = octets[u64(row), u64(second)] = 1
            first += 2


@kernel
def _corner_table(image: np.ndarray) -> np.ndarray:
    """For each pixel, from one before the image to one after, its level and those east, south and south-east of it."""
    height, width = image.shape
    table, pairs = np.empty((height + 3, width + 3), np.uint32), np.zeros((2, width + 3), np.uint32)
    line = np.zeros(width + 4, np.uint8)
    for row in range(height + 3):
        upper, lower, target, inner = pairs[row % 2], pairs[1 - row % 2], table[row], line[2:]
        if 1 <= row <= height:
            source = image[row - 1]
            for x in range(width):
                inner[x] = source[x]
        else:
            line[:] = 0
        for x in range(width + 3):
            lower[x] = np.uint32(line[x]) | np.uint32(line[x + 1]) << 8
            target[x] = upper[x] | lower[x] << 16
    return table


@kernel
def _sample_octets(table: np.ndarray, threshold: int, mapping: np.ndarray, octets: np.ndarray) -> None:
    """Replace each flagged byte by its pixels. The steps are separate loops so that all but the look-up vectorise."""
    x0, y0, c, s = mapping
    flat, corners, stride = octets.reshape(-1), table.reshape(-1), octets.shape[1]
    right, bottom = np.int32(table.shape[1] - 1), np.int32(len(table) - 1)
    xs, ys, found = np.empty(8 * RUN, np.int32), np.empty(8 * RUN, np.int32), np.empty(8 * RUN, np.uint32)
    bits = np.empty(8 * RUN, np.uint8)
    words = _nonzero(flat.view(u64))
    flagged, count = np.empty(8 * len(words) + 1, u64), u64(0)
    for word in words:
        for lane in range(8):
            flagged[count] = u64(8) * word + u64(lane)
            count += flat[u64(8) * word + u64(lane)]
    flagged = flagged[:count]
    for start in range(0, len(flagged), RUN):
        run = flagged[start : start + RUN]
        for slot in range(len(run)):
            v, u = divmod(np.uint32(run[slot]), np.uint32(stride))
            x, y = x0 + 2 * ONE + c * 8 * u - s * v, y0 + 2 * ONE + s * 8 * u + c * v
            for lane in range(8):
                xs[8 * slot + lane], ys[8 * slot + lane] = x + c * lane, y + s * lane
        for at in range(8 * len(run)):
            column = min(max(np.int32(xs[at] >> FRACTION_BITS), np.int32(0)), right)
            found[at] = min(max(np.int32(ys[at] >> FRACTION_BITS), np.int32(0)), bottom) * (right + 1) + column
        for at in range(8 * len(run)):
            found[at] = corners[found[at]]
        for at in range(8 * len(run)):
            four = np.int32(found[at])
            bits[at] = _inked(
                four & 255, four >> 8 & 255, four >> 16 & 255, four >> 24 & 255, xs[at], ys[at], threshold & 255
            )
        for slot, eight in enumerate(bits.view(u64)[: len(run)]):
            flat[run[slot]] = eight * u64(0x0102040810204080) >> u64(56)


@kernel
def _render(
    levels: np.ndarray,
    spans: np.ndarray,
    thresholds: np.ndarray,
    maps: np.ndarray,
    octets: np.ndarray,
    views: np.ndarray,
) -> None:
    width = levels.shape[1]
    for index in range(len(spans)):
        image = levels[spans[index, 0] : spans[index, 0] + spans[index, 1]]
        tiles, table = _inked_tiles(image, thresholds[index]), _corner_table(image)
        for view in range(maps.shape[1]):
            out = octets[views[index, view, 0] : views[index, view, 0] + views[index, view, 1]]
            _mark_candidates(tiles, maps[index, view], out, width)
            _sample_octets(table, thresholds[index], maps[index, view], out)
            if width % 8:
                out[:, width // 8] &= np.uint8((1 << width % 8) - 1)


@kernel
def _nonzero(words: np.ndarray) -> np.ndarray:
    """Without a branch: whether a word holds ink is close to a coin toss."""
    found, count = np.empty(len(words) + 1, u64), u64(0)
    for index in range(len(words)):
        found[count] = index
        count += u64(words[index] != 0)
    return found[:count]


@kernel
def _neighbours(words: np.ndarray, at: u64, stride: u64) -> tuple:
    one, last = u64(1), u64(63)
    above, below = at - stride, at + stride
    n, centre, s = words[above], words[at], words[below]
    ne, nw = n >> one | words[above + one] << last, n << one | words[above - one] >> last
    e, w = centre >> one | words[at + one] << last, centre << one | words[at - one] >> last
    se, sw = s >> one | words[below + one] << last, s << one | words[below - one] >> last
    return e, ne, n, nw, w, sw, s, se


@kernel
def _subiteration(source: np.ndarray, target: np.ndarray, start: u64, stop: u64, stride: u64, second: bool) -> bool:
    changed = u64(0)
    for at in range(start, stop):
        e, ne, n, nw, w, sw, s, se = _neighbours(source, at, stride)
        gone = _deletable(w, sw, s, se, e, ne, n, nw) if second else _deletable(e, ne, n, nw, w, sw, s, se)
        target[at] = source[at] & ~gone
        changed |= source[at] & gone
    return bool(changed)


@kernel
def _thin(words: np.ndarray, tops: np.ndarray, heights: np.ndarray) -> None:
    """A band of rows is passed over once neither it nor a neighbour has changed for two subiterations."""
    stride = u64(words.shape[1])
    for image in range(len(tops)):
        front = words[tops[image] - 2 : tops[image] + heights[image] + 2].reshape(-1)
        back, bands = np.zeros_like(front), -(-heights[image] // BAND)
        last_change, latest, passes = np.full(bands + 2, -1), -1, 0
        while passes - latest <= 2:
            for band in range(bands):
                if passes - max(last_change[band], last_change[band + 1], last_change[band + 2]) <= 2:
                    start, stop = u64(2 + band * BAND), u64(2 + min((band + 1) * BAND, heights[image]))
                    if _subiteration(front, back, start * stride, stop * stride, stride, passes % 2 == 1):
                        last_change[band + 1] = latest = passes
            front, back, passes = back, front, passes + 1


@kernel
def _columns(words: np.ndarray, tops: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    stride = words.shape[1]
    projections, runs = np.zeros((len(tops), 64 * stride), np.int32), np.zeros(len(tops), np.int32)
    # Byte-wide counters, eight to a word: lane b of a word counts its columns b, b + 8, b + 16, ...
    lanes = np.zeros((stride, 8), u64)
    for image in range(len(tops)):
        end = tops[image] + heights[image]
        flat, total = words[tops[image] - 1 : end + 1].reshape(-1), 0
        for at in range(u64(stride), u64(len(flat) - stride)):
            total += count_bits(flat[at - u64(stride)] & flat[at] & flat[at + u64(stride)])
        runs[image] = total
        for start in range(tops[image], end, 255):
            block = words[start : min(start + 255, end)]
            lanes[:] = 0
            for y in range(len(block)):
                for index in range(stride):
                    word = block[y, index]
                    for lane in range(8):
                        lanes[index, lane] += word >> u64(lane) & u64(0x0101010101010101)
            for x in range(64 * stride):
                projections[image, x] += lanes[x >> 6, x & 7] >> u64(x & 56) & u64(255)
    return projections, runs


@kernel
def _points(words: np.ndarray) -> np.ndarray:
    flat, stride = words.reshape(-1), u64(words.shape[1])
    count = 0
    for word in flat:
        count += count_bits(word)
    found, count = np.empty((3, count), np.int64), 0
    for at in _nonzero(flat):
        word, around = flat[at], _neighbours(flat, at, stride)
        row, index = divmod(at, stride)
        while word:
            bit, code = lowest_bit(word), u64(0)
            word &= word - u64(1)
            for side in range(8):
                code |= (around[side] >> u64(bit) & u64(1)) << u64(side)
            found[0, count], found[1, count], found[2, count] = row, 64 * np.int64(index) + bit, code
            count += 1
    return found
