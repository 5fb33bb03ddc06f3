"""Each feature the slow, obvious way, for one skeleton. Nothing here is shared with the package."""

import math
from itertools import groupby, product

import numpy as np
from scipy import fft, ndimage

EIGHT = np.ones((3, 3), int)


def at(image, y, x):
    return 0 <= y < image.shape[0] and 0 <= x < image.shape[1] and bool(image[y, x])


def peaks(projection):
    levels = [level for level, _ in groupby([0, *projection, 0])]
    return sum(a < b > c for a, b, c in zip(levels, levels[1:], levels[2:], strict=False))


def centre(projection):
    return sum(index * count for index, count in enumerate(projection)) / max(sum(projection), 1)


def projection_features(skeleton):
    height, width = skeleton.shape
    rows, columns = skeleton.sum(1), skeleton.sum(0)
    shift = centre(skeleton[:, : width // 2].sum(1)) - centre(skeleton[:, width // 2 :].sum(1))
    sizes = [height, height / width, np.count_nonzero(columns), np.count_nonzero(rows), skeleton.sum()]
    return [*sizes, rows.max(), columns.max(), peaks(columns), peaks(rows), centre(rows), centre(columns), shift]


def topology(skeleton):
    neighbours = ndimage.convolve(skeleton.astype(int), EIGHT, mode="constant") - 1
    crosses = ndimage.label(skeleton & (neighbours >= 3), EIGHT)[1]
    return [(skeleton & (neighbours == 1)).sum(), crosses, ndimage.label(~np.pad(skeleton, 1))[1] - 1]


def slants(views):
    """From a skeleton for each angle."""
    runs = {angle: (view[:-2] & view[1:-1] & view[2:]).sum() for angle, view in views.items()}
    tallest = {angle: np.sort(view.sum(0))[-70:].sum() for angle, view in views.items()}
    return [max(views, key=lambda angle: (score[angle], -abs(angle), -angle)) for score in (runs, tallest)]


def cells(skeleton):
    """Column, row, and the start, middle and end of the cell's rows and of its columns."""
    height, width = skeleton.shape
    for column, row in product(range(12), range(8)):
        ys = [(2 * row + half) * height // 16 for half in range(3)]
        yield column, row, ys, [(2 * column + half) * width // 24 for half in range(3)]


def grid(skeleton):
    values = np.zeros((6, 12, 8))
    for column, row, (top, middle, bottom), (left, centre, right) in cells(skeleton):
        points = np.argwhere(skeleton[top:bottom, left:right]) + np.array([top, left])
        lines = [
            sum(at(skeleton, y + dy, x + dx) and at(skeleton, y - dy, x - dx) for y, x in points)
            for dy, dx in ((0, 1), (1, 1), (1, 0), (1, -1))
        ]
        values[:, column, row] = (
            len(points),
            np.argmax(lines) + 1 if any(lines) else 0,
            len({x for y, x in points if y < middle}),
            len({x for y, x in points if y >= middle}),
            len({y for y, x in points if x < centre}),
            len({y for y, x in points if x >= centre}),
        )
    return values


def texture(skeleton):
    values = np.zeros((12, 4, 2, 8))
    for step, (dy, dx) in enumerate(((0, 1), (1, 1), (1, 0), (1, -1))):
        second = np.roll(np.pad(skeleton, 1), (-dy, -dx), (0, 1))[1:-1, 1:-1]
        for column, row, (top, _, bottom), (left, _, right) in cells(skeleton):
            a, b = skeleton[top:bottom, left:right], second[top:bottom, left:right]
            values[column, step, :, row] = (~a & b).sum(), (a & b).sum()
    return values.reshape(1, 12, 64)


def blocks(skeleton, size):
    return [np.hsplit(band, band.shape[1] // size) for band in np.vsplit(skeleton, len(skeleton) // size)]


def angles(skeleton, size):
    def mean_angle(block):
        return np.mean([math.atan2(size - y - 0.5, x + 0.5) for y, x in np.argwhere(block)] or [0])

    return np.array([[mean_angle(block) for block in band] for band in blocks(skeleton, size)])


def dct(skeleton, size, count):
    zigzag = [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2)][:count]
    spectra = fft.dctn(np.array(blocks(skeleton, size), float), axes=(2, 3), norm="ortho")
    return np.stack([spectra[..., down, across] for down, across in zigzag], -1)
