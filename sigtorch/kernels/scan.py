"""Passes over one whole scan, made while it is still in the cache of the core that decoded it.

Each kernel is plain loops over arrays that its caller allocates, since anything else takes much longer to compile.
"""

import numpy as np

from sigtorch.kernels.jit import bare_kernel, brief_kernel, helper, lowest_bit

TOP, BOTTOM, LEFT, RIGHT, AREA = range(5)  # the columns of a table of pieces
ROW, START, STOP, INKED = range(4)  # the rows of a table of runs
PIXELS_A_RUN = 24  # handwriting has fewer runs than this allows for; a scan with more is read twice
LANES = 8  # paper repeats one level, and a single table of counts would stall on its own last write
GROUP = 32  # pixels that are counted at once if they are all alike, as on whitened paper

Bounds = tuple[int, int, int, int]  # top, bottom, left, right


def block_extremes(grey: np.ndarray, size: int) -> np.ndarray:
    """(2, rows, columns): the darkest and the lightest level of each whole size x size block."""
    levels = np.empty((2, len(grey) // size, grey.shape[1] // size), np.uint8)
    _block_extremes(grey, size, levels, *np.empty((2, levels.shape[2] * size), np.uint8))
    return levels


@bare_kernel
def _block_extremes(grey: np.ndarray, size: int, levels: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for row in range(levels.shape[1]):
        for x in range(len(low)):
            low[x], high[x] = 255, 0
        for y in range(row * size, (row + 1) * size):
            line = grey[y]
            for x in range(len(low)):
                low[x], high[x] = min(low[x], line[x]), max(high[x], line[x])
        for column in range(levels.shape[2]):
            darkest, lightest = low[column * size], high[column * size]
            for at in range(np.uint64(column * size), np.uint64((column + 1) * size)):
                darkest, lightest = min(darkest, low[at]), max(lightest, high[at])
            levels[0, row, column], levels[1, row, column] = darkest, lightest


@bare_kernel
def scale_rows(grey: np.ndarray, gains: np.ndarray, offsets: np.ndarray, factor: int, out: np.ndarray) -> None:
    """`grey * gains + offsets`, cut to uint8. Each row of those two serves `factor` rows of the scan."""
    for y in range(len(grey)):
        source, target, gain, offset = grey[y], out[y], gains[y // factor], offsets[y // factor]
        for x in range(len(source)):
            target[x] = min(np.float32(source[x]) * gain[x] + offset[x], np.float32(255))


def dilated(levels: np.ndarray, reach: int) -> np.ndarray:
    """The greatest uint8 level in a square of side 2 * reach + 1, clipped at the borders."""
    out = np.empty(levels.shape, np.uint8)
    _dilate(levels, reach, out, np.zeros(levels.shape[1] + 2 * reach, np.uint8))
    return out


@brief_kernel
def _dilate(levels: np.ndarray, reach: int, out: np.ndarray, padded: np.ndarray) -> None:
    for y in range(len(levels)):
        target, middle = out[y], padded[reach:]
        for x in range(len(target)):
            target[x] = 0
        for other in range(max(0, y - reach), min(len(levels), y + reach + 1)):
            source = levels[other]
            for x in range(len(target)):
                target[x] = max(target[x], source[x])
        for x in range(len(target)):
            middle[x] = target[x]
        for shift in range(2 * reach + 1):
            source = padded[shift:]
            for x in range(len(target)):
                target[x] = max(target[x], source[x])


def filled_in(levels: np.ndarray, reach: int, *, negative: bool = False) -> int:
    """The sum of the squares of what a closing adds to the uint8 levels, or to their `negative`."""
    scratch, padded = np.empty((2, *levels.shape), np.uint8), np.zeros(levels.shape[1] + 2 * reach, np.uint8)
    return _filled_in(levels, reach, 255 if negative else 0, scratch[0], scratch[1], padded)


@bare_kernel
def _filled_in(
    levels: np.ndarray, reach: int, flip: int, one: np.ndarray, other: np.ndarray, padded: np.ndarray
) -> int:
    _flipped(levels, flip, one)
    _dilate(one, reach, other, padded)
    _flipped(other, 255, one)
    _dilate(one, reach, other, padded)
    total = 0
    for y in range(len(levels)):
        for x in range(levels.shape[1]):
            raised = (other[y, x] ^ 255) - (levels[y, x] ^ flip)
            total += raised * raised
    return total


@helper
def _flipped(levels: np.ndarray, flip: int, out: np.ndarray) -> None:
    for y in range(len(levels)):
        for x in range(levels.shape[1]):
            out[y, x] = levels[y, x] ^ flip


def histogram(grey: np.ndarray, bounds: Bounds) -> np.ndarray:
    counts = np.zeros(256, np.int64)
    _histogram(grey, bounds, np.zeros((LANES, 256 + LANES), np.uint32), counts)
    return counts


@bare_kernel
def _histogram(grey: np.ndarray, bounds: Bounds, lanes: np.ndarray, counts: np.ndarray) -> None:
    top, bottom, left, right = bounds
    for y in range(top, bottom):
        line = grey[y][left:right]
        for group in range(len(line) // GROUP):
            first, differences = np.uint64(GROUP * group), np.uint8(0)
            for at in range(GROUP):
                differences = np.uint8(differences | (line[first + np.uint64(at)] ^ line[first]))
            if differences:
                for at in range(GROUP):
                    lanes[at % LANES, line[first + np.uint64(at)]] += 1
            else:
                lanes[0, line[first]] += GROUP
        for x in range(len(line) // GROUP * GROUP, len(line)):
            lanes[x % LANES, line[x]] += 1
    for lane in range(LANES):
        for level in range(256):
            counts[level] += lanes[lane, level]


def dark_runs(grey: np.ndarray, faint: int, firm: int) -> np.ndarray:
    """(4, runs): row, start and stop of each run of levels <= `faint`, and how many of its pixels are <= `firm`."""
    words, changes = np.zeros(grey.shape[1] // 8 + 2, np.uint64), np.empty(grey.shape[1] + 2, np.int64)
    count = grey.size // PIXELS_A_RUN
    while True:
        runs = np.empty((4, count), np.int32)
        count = _dark_runs(grey, faint, firm, runs, words.view(np.uint8), words, changes)
        if count <= runs.shape[1]:
            return runs[:, :count].copy()


@bare_kernel
def _dark_runs(
    grey: np.ndarray, faint: int, firm: int, runs: np.ndarray, dark: np.ndarray, words: np.ndarray, changes: np.ndarray
) -> int:
    """The number of runs, of which as many are written as fit. `words` is `dark`, eight pixels at a time."""
    count, limit = 0, np.uint8(faint)
    for y in range(len(grey)):
        line = grey[y]
        for x in range(len(line)):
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
                runs[ROW, count], runs[START, count], runs[STOP, count], runs[INKED, count] = y, start, stop, inked
            count += 1
    return count


def piece_boxes(runs: np.ndarray, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the first run of each run's component: each run's piece, and (pieces, 5). Faint runs widen no box."""
    labels, pieces = np.empty_like(firsts), np.empty((len(firsts), 5), np.int64)
    return labels, pieces[: _piece_boxes(runs, firsts, labels, pieces)]


@brief_kernel
def _piece_boxes(runs: np.ndarray, firsts: np.ndarray, labels: np.ndarray, pieces: np.ndarray) -> int:
    count = 0
    for run in range(len(firsts)):
        if firsts[run] == run:
            labels[run] = count
            for column in range(5):
                pieces[count, column] = 0
            count += 1
        label = labels[run] = labels[firsts[run]]
        if runs[INKED, run]:
            if not pieces[label, AREA]:
                pieces[label, TOP], pieces[label, LEFT] = runs[ROW, run], runs[START, run]
            pieces[label, BOTTOM] = runs[ROW, run] + 1
            pieces[label, LEFT] = min(pieces[label, LEFT], int(runs[START, run]))
            pieces[label, RIGHT] = max(pieces[label, RIGHT], int(runs[STOP, run]))
            pieces[label, AREA] += runs[INKED, run]
    return count


@brief_kernel
def run_spread(runs: np.ndarray, wanted: np.ndarray) -> tuple[float, float, float]:
    """The inked area of the wanted runs, and the length and breadth of a rectangle that has their second moments."""
    area = sum_x = sum_y = xx = xy = yy = 0.0
    for run in range(len(wanted)):
        if wanted[run]:
            y, x, inked = runs[ROW, run], (runs[START, run] + runs[STOP, run]) / 2, runs[INKED, run]
            area, sum_x, sum_y = area + inked, sum_x + inked * x, sum_y + inked * y
            xx, xy, yy = xx + inked * (x * x + inked * inked / 12), xy + inked * x * y, yy + inked * (y * y + 1 / 12)
    x, y = sum_x / area, sum_y / area
    xx, xy, yy = xx / area - x * x, xy / area - x * y, yy / area - y * y
    difference = ((xx - yy) * (xx - yy) + 4 * xy * xy) ** 0.5
    return area, (6 * (xx + yy + difference)) ** 0.5, (6 * (xx + yy - difference)) ** 0.5


def paint_runs(grey: np.ndarray, runs: np.ndarray, wanted: np.ndarray, tones: np.ndarray, bounds: Bounds) -> np.ndarray:
    """That part of the scan, with the wanted runs mapped through `tones` and the rest zero."""
    top, bottom, left, right = bounds
    crop = np.zeros((bottom - top, right - left), np.uint8)
    _paint_runs(grey, runs, wanted, tones, bounds, crop)
    return crop


@bare_kernel
def _paint_runs(
    grey: np.ndarray, runs: np.ndarray, wanted: np.ndarray, tones: np.ndarray, bounds: Bounds, crop: np.ndarray
) -> None:
    top, bottom, left, right = bounds
    for run in range(len(wanted)):
        y = runs[ROW, run]
        if wanted[run] and top <= y < bottom:
            source, target = grey[y], crop[y - top]
            for x in range(max(int(runs[START, run]), left), min(int(runs[STOP, run]), right)):
                target[np.uint64(x - left)] = tones[source[np.uint64(x)]]
