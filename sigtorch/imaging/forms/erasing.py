"""Erase a line from a scan, and leave whole the strokes that cross or touch it."""

import numpy as np

from sigtorch.imaging.forms.hidden import crossing_strokes, touching_strokes
from sigtorch.imaging.forms.lines import Line, straightened
from sigtorch.imaging.levels import Levels
from sigtorch.imaging.marks import Marks
from sigtorch.kernels.lines import CENTRE, THICKNESS, X, crossings

PEN_COLUMNS = 128
PEN_QUANTILE = 0.3  # most strokes cross a column at a slant, which makes them look thicker
WIDEST_PEN = 0.03  # of the ink's longer side
END = 3  # thicknesses erased beyond a line's ends, where its corners lie
BLUR = 1.5, 0.25  # pixels, and share of its thickness, that a line's blurred edge adds on each side
PHASES = 3  # the line's profile is known to this part of a pixel
USUAL = 0.7  # the quantile that stands for the line's own darkness; strokes cover fewer columns than the rest
USUAL_DOT = 0.93  # the same for a line that is mostly gaps
DARKER = 0.25  # of the line's darkness; a pixel that is so much darker than usual holds the pen's ink too


def erase_lines(marks: Marks, lines: list[Line]) -> np.ndarray:
    """The scan without these lines. Where two cross, the first spares the second as it would a stroke."""
    grey, pen = marks.grey.copy(), _pen_width(marks, lines)
    for line in lines:
        _erase_line(grey.T if line.upright else grey, marks.levels, line, pen)
    return grey


def _pen_width(marks: Marks, lines: list[Line]) -> float:
    step = max(1, marks.size // PEN_COLUMNS)
    points = crossings(marks.grey, marks.spread, step, False, marks.levels.paper, marks.levels.faint)
    for line in lines:
        if not line.upright:
            points = points[~line.covers(points[:, X], points[:, CENTRE])]
    return min(float(np.quantile(points[:, THICKNESS], PEN_QUANTILE)), WIDEST_PEN * marks.size) if len(points) else 1


def _erase_line(grey: np.ndarray, levels: Levels, line: Line, pen: float) -> None:
    beyond = int(END * line.thickness + pen) + 2
    start = max(0, line.start - beyond)
    centres = line.at(np.arange(start, min(grey.shape[1], line.start + len(line) + beyond)))
    half = line.thickness / 2 + BLUR[0] + BLUR[1] * line.thickness
    reach = int(half + pen) + 2
    darkness = levels.paper - straightened(grey, levels.paper, start, centres, reach).astype(np.int16)
    rows = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)[:, None]
    offsets = rows - centres
    usual = _usual_darkness(darkness, offsets, half, USUAL_DOT if line.dotted else USUAL)
    is_line = (abs(offsets) <= half) & (darkness <= usual + max(levels.faint, DARKER * usual.max()))
    visible = np.where(is_line, 0, darkness)
    core = int(np.ceil(abs(offsets[usual >= levels.faint]).max(initial=0)))
    crossing = crossing_strokes(visible, core + 1, pen)
    hidden = np.maximum(crossing, touching_strokes(visible, is_line, levels.faint, pen))
    y, x = np.nonzero(is_line & (rows >= 0) & (rows < len(grey)))
    grey[rows[y, x], start + x] = levels.paper - np.minimum(darkness[y, x], hidden[y, x]).clip(0)


def _usual_darkness(darkness: np.ndarray, offsets: np.ndarray, half: float, quantile: float) -> np.ndarray:
    """For each pixel, how dark the line alone is at that distance from its centre, or a little nearer."""
    bins = np.rint((offsets - offsets.min()) * PHASES).astype(int)
    counts = np.bincount((bins * 256 + darkness.clip(0)).ravel(), minlength=(bins.max() + 1) * 256).reshape(-1, 256)
    running = counts.cumsum(1)
    profile = np.pad((running < quantile * running[:, -1:]).sum(1), 1)
    profile = np.maximum(profile[1:-1], np.maximum(profile[:-2], profile[2:]))
    return np.where(abs(offsets) <= half, profile[bins], 0)
