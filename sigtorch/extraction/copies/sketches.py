"""A sketch is a few bytes that copies of one signature nearly share, whatever their size, margins and slight tilt."""

from collections.abc import Sequence

import numpy as np

from sigtorch.extraction.copies.dots import Dots
from sigtorch.extraction.inks import StoredInk

ROWS, COLUMNS = 8, 16
SKETCH_SIZE = ROWS * COLUMNS
REACH = 2.0  # standard deviations of the ink, from its centre to the outermost cells
LENGTH = 512  # of a sketch as a vector, which keeps nearly every cell within a byte

_HALF_WIDTH, _HALF_HEIGHT = (COLUMNS - 1) / 2, (ROWS - 1) / 2
_ONTO_GRID = np.array([[_HALF_WIDTH / REACH, 0, _HALF_WIDTH], [0, _HALF_HEIGHT / REACH, _HALF_HEIGHT], [0, 0, 1]])


def sketch(ink: StoredInk) -> bytes:
    """The root of each cell's share of the ink, on a grid that follows the ink's centre, spread and slope."""
    dots = Dots.of(ink, across=4 * COLUMNS)
    masses = dots.on_grid(_ONTO_GRID @ dots.standardise, ROWS, COLUMNS)
    return np.minimum(np.sqrt(masses * (LENGTH**2 / max(masses.sum(), 1))) + 0.5, 255).astype(np.uint8).tobytes()


def as_table(sketches: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SKETCH_SIZE)
