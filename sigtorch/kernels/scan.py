"""Passes over one whole scan, made while it is still in the cache of the core that decoded it."""

import numpy as np

from sigtorch.kernels.jit import kernel, lowest_bit


@kernel
def block_extremes(grey: np.ndarray, size: int) -> np.ndarray:
    """(2, rows, columns): the darkest and the lightest level of each whole size x size block."""
    rows, columns = grey.shape[0] // size, grey.shape[1] // size
    width = columns * size
    levels, low, high = np.empty((2, rows, columns), np.uint8), np.empty(width, np.uint8), np.empty(width, np.uint8)
    for row in range(rows):
        low[:], high[:] = 255, 0
        for y in range(row * size, (row + 1) * size):
            line = grey[y]
            for x in range(width):
                low[x], high[x] = min(low[x], line[x]), max(high[x], line[x])
        for column in range(columns):
            darkest, lightest = low[column * size], high[column * size]
            for at in range(np.uint64(column * size), np.uint64((column + 1) * size)):
                darkest, lightest = min(darkest, low[at]), max(lightest, high[at])
            levels[0, row, column], levels[1, row, column] = darkest, lightest
    return levels


@kernel
def divided(grey: np.ndarray, paper: np.ndarray, factor: int, level: int) -> np.ndarray:
    """`level` times grey over paper, which is `factor` times smaller. Where the paper is nearly black, just `level`."""
    out, black = np.empty(grey.shape, np.uint8), 0.15 * paper.max()
    gains, floors = np.empty(paper.shape[1] * factor, np.float32), np.empty(paper.shape[1] * factor, np.float32)
    for row in range(len(paper)):
        for column, value in enumerate(paper[row]):
            gains[column * factor : (column + 1) * factor] = level / value if value > black else 0
            floors[column * factor : (column + 1) * factor] = 0.5 if value > black else level
        for y in range(row * factor, min((row + 1) * factor, len(grey))):
            source, target = grey[y], out[y]
            for x in range(len(source)):
                target[x] = min(np.float32(source[x]) * gains[x] + floors[x], np.float32(255))
    return out


@kernel
def window_max(levels: np.ndarray, reach: int) -> np.ndarray:
    """Grey dilation by a square of side 2 * reach + 1, clipped at the borders."""
    for _axis in range(2):
        dilated = levels.copy()
        for y in range(len(levels)):
            for other in range(max(0, y - reach), min(len(levels), y + reach + 1)):
                source, target = levels[other], dilated[y]
                for x in range(len(source)):
                    target[x] = max(target[x], source[x])
        levels = dilated.T.copy()
    return levels


@kernel
def histogram(grey: np.ndarray, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    # Paper repeats one level, and a single table would stall on its own last write.
    counts = np.zeros((8, 264), np.uint32)
    for y in range(top, bottom):
        line = grey[y, left:right]
        for group in range(len(line) // 8):
            for lane in range(8):
                counts[lane, line[8 * group + lane]] += 1
        for x in range(len(line) // 8 * 8, len(line)):
            counts[0, line[x]] += 1
    return counts.sum(0)[:256].astype(np.int64)


@kernel
def dark_runs(grey: np.ndarray, faint: int, firm: int) -> np.ndarray:
    """(4, runs): row, start and stop of each run of levels <= `faint`, and how many of its pixels are <= `firm`."""
    height, width = grey.shape
    runs = np.empty((4, 4096 + width), np.int32)
    dark = np.zeros(width // 8 * 8 + 16, np.uint8)
    words = dark.view(np.uint64)
    changes = np.empty(width + 2, np.int64)
    count, limit = 0, np.uint8(faint)
    for y in range(height):
        line = grey[y]
        for x in range(width):
            dark[x] = line[x] <= limit
        found, before = 0, np.uint64(0)
        for index in range(len(words)):
            flips = words[index] ^ (words[index] << np.uint64(8) | before >> np.uint64(56))
            before = words[index]
            while flips:
                changes[found] = index * 8 + lowest_bit(flips) // 8
                found += 1
                flips &= flips - np.uint64(1)
        if count + width > runs.shape[1]:
            runs = np.concatenate((runs, runs), axis=1)
        for index in range(0, found, 2):
            start, stop = changes[index], changes[index + 1]
            inked = 0
            for x in range(start, stop):
                inked += line[np.uint64(x)] <= firm
            runs[0, count], runs[1, count], runs[2, count], runs[3, count] = y, start, stop, inked
            count += 1
    return runs[:, :count].copy()


@kernel
def piece_boxes(runs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(5, runs): top, bottom, left, right and inked area of each component, at its label. Faint runs don't count."""
    boxes = np.zeros((5, len(labels)), np.int64)
    for run, label in enumerate(labels):
        row, start, stop, inked = runs[0, run], runs[1, run], runs[2, run], runs[3, run]
        if inked:
            if not boxes[4, label]:
                boxes[0, label], boxes[2, label] = row, start
            boxes[1, label] = row + 1
            boxes[2, label], boxes[3, label] = min(boxes[2, label], start), max(boxes[3, label], stop)
            boxes[4, label] += inked
    return boxes


@kernel
def paint_runs(grey: np.ndarray, runs: np.ndarray, wanted: np.ndarray, tones: np.ndarray, box: tuple) -> np.ndarray:
    """The box (top, bottom, left, right) of the scan, with the wanted runs mapped through `tones` and the rest zero."""
    top, bottom, left, right = box
    crop = np.zeros((bottom - top, right - left), np.uint8)
    for run in range(len(wanted)):
        y = runs[0, run]
        if wanted[run] and top <= y < bottom:
            source, target = grey[y], crop[y - top]
            for x in range(max(runs[1, run], left), min(runs[2, run], right)):
                target[np.uint64(x - left)] = tones[source[np.uint64(x)]]
    return crop


@kernel
def count_patterns(mask: np.ndarray, radius: int) -> np.ndarray:
    """How often each 9-bit pattern of 3x3 samples `radius` apart occurs in and around a 0/1 mask; blank ones aren't."""
    height, width = mask.shape
    span = -(-(width + 2 * radius) // 4) * 4
    line, triples = np.zeros(span + 2 * radius, np.uint8), np.zeros((height + 4 * radius, span), np.uint8)
    for y in range(height):
        source, middle, right, target = mask[y], line[radius:], line[2 * radius :], triples[y + 2 * radius]
        for x in range(width):
            right[x] = source[x]
        for x in range(span):
            target[x] = line[x] + 2 * middle[x] + 4 * right[x]
    counts, codes = np.zeros(512, np.int64), np.zeros(span, np.uint16)
    for y in range(height + 2 * radius):
        upper, middle, lower = triples[y], triples[y + radius], triples[y + 2 * radius]
        for x in range(span):
            codes[x] = upper[x] + 8 * middle[x] + 64 * lower[x]
        for four in codes.view(np.uint64):
            if four:
                for shift in range(0, 64, 16):
                    counts[four >> np.uint64(shift) & np.uint64(511)] += 1
    counts[0] = 0
    return counts
