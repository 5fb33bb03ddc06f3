"""The CPU's form of `edges.count`, which visits each edge where the definition passes over whole canvases."""

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes import edges
from sigtorch.features.strokes.edges import BINS, CIRCLE, LONGEST_CHORD, SIDES_X, SIDES_Y, SUBPIXELS
from sigtorch.kernels.jit import bare_kernel, helper

# Rows of the scratch, which has a column for each edge.
NEXT_KEY, X, Y, WIDTH, AHEAD, FURTHER, ANGLE, BEND = range(8)


def count(canvas: Tensor) -> Tensor:
    images, height, pitch = canvas.shape
    counts = np.zeros((images, edges.HISTOGRAMS, BINS, BINS), np.int32)
    numbers, scratch = np.empty(4 * height * pitch, np.int32), np.empty((BEND + 1, 2 * height * pitch), np.int32)
    lookup = (table.numpy() for table in edges.tables(canvas.device))
    _count(canvas.flatten(1).numpy(), pitch, np.array(edges.disc(pitch)), *lookup, numbers, scratch, counts)
    return torch.from_numpy(counts)


@bare_kernel
def _count(
    canvases: np.ndarray,
    pitch: int,
    disc: np.ndarray,
    angles: np.ndarray,
    bends: np.ndarray,
    widths: np.ndarray,
    numbers: np.ndarray,
    scratch: np.ndarray,
    counts: np.ndarray,
) -> None:
    for image in range(len(canvases)):
        found = _trace(canvases[image], pitch, disc, widths, numbers, scratch)
        for scale in range(edges.SCALES):
            _double_chords(scratch, found, angles)
            _count_scale(scratch, found, scale, bends, counts[image])


@helper
def _trace(
    canvas: np.ndarray, pitch: int, disc: np.ndarray, widths: np.ndarray, numbers: np.ndarray, scratch: np.ndarray
) -> int:
    """Fill in each edge's place, its width and its next one, and return how many there are."""
    total, squares, found, all_widths = 0, 0, 0, 0
    for pixel in range(len(canvas)):
        total, squares = total + canvas[pixel], squares + canvas[pixel] * canvas[pixel]
    level = squares // max(2 * total, 1)
    for pixel in range(len(canvas)):
        if canvas[pixel] <= level:
            continue
        own, ink = np.int64(canvas[pixel]), 0
        for side in range(4):
            outward, along = SIDES_X[side] + pitch * SIDES_Y[side], SIDES_X[side] * pitch - SIDES_Y[side]
            beyond = np.int64(canvas[pixel + outward])
            if beyond > level:
                continue
            if ink == 0:
                for offset in range(len(disc)):
                    ink += canvas[pixel + disc[offset]]
            if canvas[pixel + along + outward] > level:
                scratch[NEXT_KEY, found] = 4 * (pixel + along + outward) + (side - 1) % 4
            elif canvas[pixel + along] > level:
                scratch[NEXT_KEY, found] = 4 * (pixel + along) + side
            else:
                scratch[NEXT_KEY, found] = 4 * pixel + (side + 1) % 4
            past = SUBPIXELS * (2 * (own - level) - 1) // (2 * (own - beyond))
            scratch[X, found] = SUBPIXELS * (pixel % pitch) + past * SIDES_X[side]
            scratch[Y, found] = SUBPIXELS * (pixel // pitch) + past * SIDES_Y[side]
            scratch[WIDTH, found], numbers[4 * pixel + side] = widths[ink], found
            found, all_widths = found + 1, all_widths + widths[ink]
    mean_width = all_widths // max(found, 1)
    for edge in range(found):
        scratch[FURTHER, edge] = numbers[scratch[NEXT_KEY, edge]]
        scratch[WIDTH, edge] -= mean_width
    return found


@helper
def _double_chords(scratch: np.ndarray, found: int, angles: np.ndarray) -> None:
    for edge in range(found):
        scratch[AHEAD, edge] = ahead = scratch[FURTHER, scratch[FURTHER, edge]]
        down, across = scratch[Y, ahead] - scratch[Y, edge], scratch[X, ahead] - scratch[X, edge]
        scratch[ANGLE, edge] = angles[down + LONGEST_CHORD, across + LONGEST_CHORD]


@helper
def _count_scale(scratch: np.ndarray, found: int, scale: int, bends: np.ndarray, counts: np.ndarray) -> None:
    for edge in range(found):
        scratch[FURTHER, edge] = ahead = scratch[AHEAD, edge]
        change = (scratch[ANGLE, ahead] - scratch[ANGLE, edge] + CIRCLE // 2) % CIRCLE
        middle = scratch[ANGLE, edge] + change // 2 - CIRCLE // 4
        direction = (BINS * middle + CIRCLE // 2) // CIRCLE % BINS
        scratch[BEND, edge] = bend = bends[change]
        counts[edges.BY_BEND + scale, direction, bend] += 1
        if scale == edges.WIDTH_SCALE:
            width = scratch[WIDTH, ahead]
            counts[edges.BY_WIDTH, direction, _centred(width // edges.WIDTH_BIN)] += 1
            counts[edges.BY_TAPER, direction, _centred((width - scratch[WIDTH, edge]) // edges.TAPER_BIN)] += 1
    for edge in range(found):
        counts[edges.BEND_PAIRS + scale, scratch[BEND, edge], scratch[BEND, scratch[AHEAD, edge]]] += 1


@helper
def _centred(number: int) -> int:
    return min(max(number + BINS // 2, 0), BINS - 1)
