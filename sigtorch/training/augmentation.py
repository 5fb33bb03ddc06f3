"""New writers from old ones, and other pens and tilts. Chance is drawn on the host, the same for every device."""

import numpy as np
import torch
import torch.nn.functional as F
from kornia.geometry.transform import remap
from kornia.morphology import dilation, erosion
from torch import Tensor

from sigtorch.features.encoder import points
from sigtorch.features.strokes.planes import CELL
from sigtorch.kernels.transfer import upload

# What a writer's scans share, which makes a new writer. Distances are in canvas pixels.
STRETCH = np.array([[0.12, 0.12], [0.3, 0.12]])  # the most change to each term of a matrix on (row, column)
BEND = 5.0  # the most that a knot of the lattice moves
LATTICE = 4, 7
SHARED_DARKNESS = 0.3  # in natural logarithms
# What differs between scans. Slant and pen are cues too, so most scans change little, and a few change much.
OWN_DARKNESS = 0.05
SHIFT = 1.0
SLIGHT_TILT, TILT, TILTED_SHARE = 1.5, 12.0, 0.1  # degrees
OTHER_PEN_SHARE = 0.1
THINNEST = 0.6  # a thin stroke would not survive a whole erosion


def augment(canvas: Tensor, random: np.random.Generator, *, mirrored: float) -> tuple[Tensor, Tensor, Tensor]:
    """From (writers, scans, height, width) uint8: float canvases, their points, and where those lie without the tilt.

    The matcher undoes a scan's tilt in its positions alone, so the descriptors must bear it.
    `mirrored` is the chance that a writer is mirrored, along each axis.
    """
    writers, scans, *size = canvas.shape
    turns = _turns(writers * scans, random)
    knots = upload(_sources(writers, turns, size, mirrored, random).astype(np.float32), canvas.device)
    rows, columns = F.interpolate(knots, size, mode="bilinear", align_corners=True).unbind(1)
    warped = remap(canvas.flatten(0, 1)[:, None].float(), columns, rows, align_corners=True)
    darkness = SHARED_DARKNESS * random.uniform(-1, 1, (writers, 1)) + OWN_DARKNESS * random.uniform(
        -1, 1, (writers, scans)
    )
    gains = upload(np.exp(darkness).astype(np.float32).reshape(-1, 1, 1), canvas.device)
    altered = _other_pens(warped, random)[:, 0].mul_(gains).clamp_(max=255)

    cells, middle = points(altered), upload((np.array(size, np.float32) / CELL - 1) / 2, canvas.device)
    return altered, cells, (cells - middle) @ upload(turns.astype(np.float32), canvas.device).mT + middle


def _turns(count: int, random: np.random.Generator) -> np.ndarray:
    angles = np.radians(random.uniform(-1, 1, count) * np.where(random.random(count) < TILTED_SHARE, TILT, SLIGHT_TILT))
    return np.stack([np.cos(angles), -np.sin(angles), np.sin(angles), np.cos(angles)], 1).reshape(count, 2, 2)


def _sources(
    writers: int, turns: np.ndarray, size: list[int], mirrored: float, random: np.random.Generator
) -> np.ndarray:
    """(canvases, 2, *LATTICE): the row and column that each knot of a coarse lattice is taken from."""
    middle = (np.array(size)[:, None] - 1) / 2
    lattice = middle * np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in LATTICE), indexing="ij")).reshape(2, -1)
    mirrors = np.where(random.random((writers, 1, 2, 1)) < mirrored, -1, 1)
    matrices = mirrors * (np.eye(2) + STRETCH * random.uniform(-1, 1, (writers, 1, 2, 2)))
    bends = BEND * random.uniform(-1, 1, (writers, 1, *lattice.shape))
    knots = (matrices @ turns.reshape(writers, -1, 2, 2) @ lattice + bends).reshape(len(turns), 2, -1)
    return (knots + middle + SHIFT * random.uniform(-1, 1, (len(turns), 2, 1))).reshape(len(turns), 2, *LATTICE)


def _other_pens(canvas: Tensor, random: np.random.Generator) -> Tensor:
    """A few canvases go part of the way to strokes two pixels wider or narrower."""
    count, square = round(OTHER_PEN_SHARE * len(canvas)), canvas.new_ones(3, 3)
    if not count:
        return canvas
    chosen = upload(random.choice(len(canvas), count, replace=False), canvas.device)
    change = upload(random.uniform(-THINNEST, 1, (count, 1, 1, 1)).astype(np.float32), canvas.device)
    before = canvas[chosen]
    extreme = torch.where(change > 0, dilation(before, square), erosion(before, square))
    return canvas.index_copy_(0, chosen, before.lerp(extreme, change.abs()))
