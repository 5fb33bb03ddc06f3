"""How the ink's edge bends and how its strokes swell, as joint histograms that the scan's resolution doesn't change.

An edge is a side of an inked pixel that borders paper, on a canvas twice as fine as the patches'. Each edge has a next
one, with the ink on its right, so a stroke's outline is followed by indexing alone.
`edges_cpu` and `edges_cuda` count the same.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.strokes import harmonics
from sigtorch.features.strokes.measures import Moments
from sigtorch.features.strokes.planes import resampled
from sigtorch.features.strokes.turning import TURNS
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import constant, upload

FINER = 2
SIDES_X, SIDES_Y = (1, 0, -1, 0), (0, 1, 0, -1)  # clockwise from the right
SUBPIXELS = 16  # an edge lies where the canvas crosses the ink's level, to within one of these
SCALES = 4  # chords of 2, 4, 8 and 16 edges
LONGEST_CHORD = SUBPIXELS * (2**SCALES + 1)
CIRCLE = 256  # angles are whole parts of this

RADIUS = 3  # of the disc whose ink stands for the stroke's width, since most strokes are narrower
RIM = RADIUS + 1  # of paper round the canvas
WIDTH_UNIT = 256  # widths are natural logarithms in these parts
WIDTH_BIN, TAPER_BIN = 16, 11  # so the bins span about half to twice the mean width, and changes of up to 1.7 times
WIDTH_SCALE = 1  # the chords along which widths are read

# The histograms: direction by width, by taper, and by each scale's bend; then each scale's bend by the next one.
BY_WIDTH, BY_TAPER, BY_BEND, BEND_PAIRS, HISTOGRAMS = 0, 1, 2, 2 + SCALES, 2 + 2 * SCALES
BINS = 24  # counted, and then shared out among fewer
ROWS, COLUMNS = 12, 10
SIZE = HISTOGRAMS * ROWS * COLUMNS
LENGTH = 400  # of each histogram's roots
WITHIN_BIN, LEAST_TREMOR = 1 / 12, 0.5  # what bins hide of a variance, and of a difference
ONE = 64  # in the tables of weights


class Tables(NamedTuple):
    angles: Tensor  # of a chord, by its rows and columns plus LONGEST_CHORD
    bends: Tensor  # a bin for each change of angle plus half a circle. Slight bends are the commonest, and get most
    widths: Tensor  # for each sum of a disc


def canvases(masks: Crops, ink: Moments, steps: Tensor, backend: Backend) -> Tensor:
    """With a rim, from the `steps` of the patches' canvas."""
    shape = FINER * harmonics.HEIGHT, FINER * harmonics.WIDTH
    return F.pad(resampled(masks, ink.centres, (steps / FINER,) * 2, shape, backend), (RIM,) * 4)


def disc(pitch: int) -> tuple[int, ...]:
    """Offsets in a canvas of this width."""
    around = range(-RADIUS, RADIUS + 1)
    return tuple(y * pitch + x for y in around for x in around if x * x + y * y <= RADIUS**2 + 1)


def count(canvas: Tensor) -> Tensor:
    """(signatures, HISTOGRAMS, BINS, BINS) int32."""
    lookup, (images, pixels, x, y, ahead) = tables(canvas.device), _trace(canvas)
    widths = _widths(canvas, images, pixels)
    histograms: dict[int, tuple[Tensor, Tensor]] = {}
    for scale in range(SCALES):
        ahead = ahead[ahead]
        angles = lookup.angles[y[ahead] - y + LONGEST_CHORD, x[ahead] - x + LONGEST_CHORD].int()
        changes = (angles[ahead] - angles + CIRCLE // 2) % CIRCLE
        middles = angles + changes // 2 - CIRCLE // 4
        directions, bends = (BINS * middles + CIRCLE // 2) // CIRCLE % BINS, lookup.bends[changes].int()
        histograms |= {BY_BEND + scale: (directions, bends), BEND_PAIRS + scale: (bends, bends[ahead])}
        if scale == WIDTH_SCALE:
            histograms[BY_WIDTH] = directions, _centred(widths[ahead] // WIDTH_BIN)
            histograms[BY_TAPER] = directions, _centred((widths[ahead] - widths) // TAPER_BIN)
    rows, columns = map(torch.stack, zip(*(histograms[number] for number in range(HISTOGRAMS)), strict=True))
    numbers = HISTOGRAMS * images + torch.arange(HISTOGRAMS, device=canvas.device)[:, None]
    cells = ((numbers * BINS + rows) * BINS + columns).flatten()
    counts = cells.new_zeros(len(canvas), HISTOGRAMS, BINS, BINS, dtype=torch.int32)
    counts.view(-1).index_add_(0, cells, counts.new_ones(()).expand(len(cells)))
    return counts


def ink_levels(canvas: Tensor) -> Tensor:
    """Int32, above which each canvas is inked: half of a typical stroke's value."""
    return (canvas.int().square_().sum((1, 2)) // (2 * canvas.sum((1, 2))).clamp_(min=1)).int()


def _trace(canvas: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """For each edge: its image, its pixel among all, its x and y in subpixels, and the next edge."""
    _, height, pitch = canvas.shape
    levels = ink_levels(canvas)
    values, inked = canvas.flatten(), (canvas > levels[:, None, None]).flatten()
    offsets = tuple(x + pitch * y for x, y in zip(SIDES_X, SIDES_Y, strict=True))
    edges = torch.stack([inked & ~inked.roll(-offset) for offset in offsets], 1).flatten().nonzero()[:, 0]
    pixels, sides, steps = edges // 4, edges % 4, constant(offsets, canvas.device)
    images, outward, along = pixels // (height * pitch), steps[sides], steps[(sides + 1) % 4]

    straight_on, round_the_ink = pixels + along, pixels + along + outward
    following = torch.where(inked[straight_on], 4 * straight_on + sides, 4 * pixels + (sides + 1) % 4)
    following = torch.where(inked[round_the_ink], 4 * round_the_ink + (sides - 1) % 4, following)

    own, beyond = values[pixels].long(), values[pixels + outward]
    past = SUBPIXELS * (2 * (own - levels[images]) - 1) // (2 * (own - beyond))
    x = SUBPIXELS * (pixels % pitch) + past * constant(SIDES_X, canvas.device)[sides]
    y = SUBPIXELS * (pixels // pitch) + past * constant(SIDES_Y, canvas.device)[sides]
    return images, pixels, x, y, torch.searchsorted(edges, following)


def _widths(canvas: Tensor, images: Tensor, pixels: Tensor) -> Tensor:
    """Above each signature's mean, so that a pen which is wider throughout changes little."""
    around = pixels.int()[:, None] + constant(disc(canvas.shape[2]), canvas.device, torch.int32)
    widths = tables(canvas.device).widths[canvas.flatten()[around].sum(1)].long()
    sums = widths.new_zeros(len(canvas), 2).index_add_(0, images, torch.stack([widths, torch.ones_like(widths)], 1))
    return widths - (sums[:, 0] // sums[:, 1].clamp(min=1))[images]


def _centred(bins: Tensor) -> Tensor:
    return (bins + BINS // 2).clamp_(0, BINS - 1).int()


def describe(counts: Tensor) -> Tensor:
    """(signatures, SIZE) uint8."""
    rows, columns = _sharing(counts.device)
    shared = rows @ counts.double() @ columns
    shares = shared / shared.sum((2, 3), keepdim=True).clamp_(min=1)
    return shares.sqrt_().mul_(LENGTH).round_().clamp_(max=255).to(torch.uint8).flatten(1)


def fluency(counts: Tensor) -> Tensor:
    """(signatures, 1 + SCALES) above 0: what tells a quick hand from one that copies slowly.

    The swell is the standard deviation of the strokes' log width. A scale's tremor is how much a bend differs from the
    next, in bins.
    """
    bins, totals = torch.arange(BINS, device=counts.device), counts[:, BY_WIDTH].sum((1, 2)).double().clamp_(min=1)
    widths = counts[:, BY_WIDTH].sum(1)
    mean, square = (widths * bins).sum(1) / totals, (widths * bins.square()).sum(1) / totals
    swell = (square - mean.square() + WITHIN_BIN).sqrt_().mul_(WIDTH_BIN / WIDTH_UNIT)
    tremors = (counts[:, BEND_PAIRS:] * (bins[:, None] - bins).abs_()).sum((2, 3)) / totals[:, None]
    return torch.column_stack([swell, tremors + LEAST_TREMOR])


@full_precision()
def turned(edges: Tensor, turns: Tensor) -> Tensor:
    """Whole numbers in float32: each row as if its scan had been turned by its own index into TURNS."""
    histograms = edges.float().view(len(edges), HISTOGRAMS, ROWS, COLUMNS)
    directed = histograms[:, :BEND_PAIRS]
    directed.copy_((_shifts(edges.device)[turns, None] @ directed).round_())
    return histograms.flatten(1)


@cache
def tables(device: torch.device) -> Tables:
    down, across = np.ogrid[-LONGEST_CHORD : LONGEST_CHORD + 1, -LONGEST_CHORD : LONGEST_CHORD + 1]
    angles = np.rint(np.arctan2(down, across) * CIRCLE / (2 * np.pi)) % CIRCLE
    changes = np.linspace(-1, 1, CIRCLE, endpoint=False)
    bends = np.rint((np.sign(changes) * np.sqrt(abs(changes)) + 1) * (BINS - 1) / 2)
    widths = np.rint(WIDTH_UNIT * np.log1p(np.arange(255 * len(disc(0)) + 1)))
    return Tables(*(upload(v, device) for v in (angles.astype(np.uint8), bends.astype(np.uint8), widths.astype("i2"))))


@cache
def _sharing(device: torch.device) -> tuple[Tensor, Tensor]:
    """Each counted bin's weight in its two nearest: for each histogram's rows, and for the columns of all."""

    def tents(apart: np.ndarray) -> np.ndarray:
        return np.rint(ONE * (1 - abs(apart)).clip(0))

    def straight(size: int) -> np.ndarray:
        return tents(np.linspace(0, size - 1, BINS) - np.arange(size)[:, None])

    circular = tents((np.arange(BINS) * ROWS / BINS - np.arange(ROWS)[:, None] + 1) % ROWS - 1)
    rows = np.stack([circular] * BEND_PAIRS + [straight(ROWS)] * SCALES)
    return upload(rows, device), upload(straight(COLUMNS).T.copy(), device)


@cache
def _shifts(device: torch.device) -> Tensor:
    """(turns, ROWS, ROWS): directions move by part of a row, which a Fourier series does without blurring them."""
    phases = np.exp(-1j * np.radians(TURNS)[:, None] * np.arange(ROWS // 2 + 1))
    shifts = np.fft.irfft(phases[..., None] * np.fft.rfft(np.eye(ROWS), axis=0), axis=1)
    return upload((np.rint(ONE**2 * shifts) / ONE**2).astype(np.float32), device)
