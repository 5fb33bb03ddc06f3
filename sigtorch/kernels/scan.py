"""Passes over one whole scan, made while it is still in the cache of the core that decoded it.

All are plain loops: array expressions, lists and NumPy's reductions take much longer to compile.
"""

import numpy as np

from sigtorch.kernels.jit import brief_kernel, kernel, lowest_bit

PIXELS_A_RUN = 24  # handwriting has fewer runs than this allows for; a scan with more is read twice


@kernel
def block_extremes(grey: np.ndarray, size: int) -> np.ndarray:
    """(2, rows, columns): the darkest and the lightest level of each whole size x size block."""
    rows, columns = grey.shape[0] // size, grey.shape[1] // size
    width = columns * size
    levels, low, high = np.empty((2, rows, columns), np.uint8), np.empty(width, np.uint8), np.empty(width, np.uint8)
    for row in range(rows):
        for x in range(width):
            low[x], high[x] = 255, 0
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
def scaled_rows(grey: np.ndarray, gains: np.ndarray, offsets: np.ndarray, factor: int) -> np.ndarray:
    """`grey * gains + offsets`, cut to uint8. Each row of those two serves `factor` rows of the scan."""
    out = np.empty(grey.shape, np.uint8)
    for y in range(len(grey)):
        source, target, gain, offset = grey[y], out[y], gains[y // factor], offsets[y // factor]
        for x in range(len(source)):
            target[x] = min(np.float32(source[x]) * gain[x] + offset[x], np.float32(255))
    return out


@brief_kernel
def max_down(levels: np.ndarray, reach: int) -> np.ndarray:
    """The greatest level within `reach` rows, transposed. Twice over, it is a grey dilation by a square."""
    height, width = levels.shape
    turned, line = np.empty((width, height), np.uint8), np.empty(width, np.uint8)
    for y in range(height):
        for x in range(width):
            line[x] = 0
        for other in range(max(0, y - reach), min(height, y + reach + 1)):
            source = levels[other]
            for x in range(width):
                line[x] = max(line[x], source[x])
        for x in range(width):
            turned[x, y] = line[x]
    return turned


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
    totals = np.zeros(256, np.int64)
    for lane in range(8):
        for level in range(256):
            totals[level] += counts[lane, level]
    return totals


def dark_runs(grey: np.ndarray, faint: int, firm: int) -> np.ndarray:
    """(4, runs): row, start and stop of each run of levels <= `faint`, and how many of its pixels are <= `firm`."""
    runs = np.empty((4, grey.size // PIXELS_A_RUN), np.int32)
    count = _fill_runs(grey, faint, firm, runs)
    if count > runs.shape[1]:
        runs = np.empty((4, count), np.int32)
        _fill_runs(grey, faint, firm, runs)
    return runs[:, :count].copy()


@kernel
def _fill_runs(grey: np.ndarray, faint: int, firm: int, runs: np.ndarray) -> int:
    """The number of runs, of which as many are written as there is room for. Blank paper passes 8 pixels at a time."""
    height, width = grey.shape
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
        for index in range(found // 2):
            start, stop = changes[2 * index], changes[2 * index + 1]
            inked = 0
            for x in range(start, stop):
                inked += line[np.uint64(x)] <= firm
            if count < runs.shape[1]:
                runs[0, count], runs[1, count], runs[2, count], runs[3, count] = y, start, stop, inked
            count += 1
    return count


@brief_kernel
def piece_boxes(runs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(pieces, 5): top, bottom, left, right and inked area of each component. Faint runs don't count.

    `labels` come as each component's first run, and are renumbered in place to rows of the result.
    """
    count = 0
    for run in range(len(labels)):
        if labels[run] == run:
            labels[run] = count
            count += 1
        else:
            labels[run] = labels[labels[run]]
    boxes = np.zeros((count, 5), np.int64)
    for run in range(len(labels)):
        row, start, stop, inked, box = runs[0, run], runs[1, run], runs[2, run], runs[3, run], boxes[labels[run]]
        if inked:
            if not box[4]:
                box[0], box[2] = row, start
            box[1], box[2], box[3], box[4] = row + 1, min(box[2], start), max(box[3], stop), box[4] + inked
    return boxes


@brief_kernel
def run_spread(runs: np.ndarray, wanted: np.ndarray) -> tuple[float, float, float]:
    """The inked area of the wanted runs, and the length and breadth of a rectangle that has their second moments."""
    area = sum_x = sum_y = xx = xy = yy = 0.0
    for run in range(len(wanted)):
        if wanted[run]:
            y, x, inked = runs[0, run], (runs[1, run] + runs[2, run]) / 2, runs[3, run]
            area, sum_x, sum_y = area + inked, sum_x + inked * x, sum_y + inked * y
            xx, xy, yy = xx + inked * (x * x + inked * inked / 12), xy + inked * x * y, yy + inked * (y * y + 1 / 12)
    x, y = sum_x / area, sum_y / area
    xx, xy, yy = xx / area - x * x, xy / area - x * y, yy / area - y * y
    difference = ((xx - yy) * (xx - yy) + 4 * xy * xy) ** 0.5
    return area, (6 * (xx + yy + difference)) ** 0.5, (6 * (xx + yy - difference)) ** 0.5


@kernel
def paint_runs(
    grey: np.ndarray, runs: np.ndarray, wanted: np.ndarray, tones: np.ndarray, box: tuple[int, int, int, int]
) -> np.ndarray:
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
