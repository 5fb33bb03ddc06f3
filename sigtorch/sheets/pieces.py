"""Connected pieces of ink, and what their shapes say: print, a ruled line or a hand's strokes."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sigtorch.sheets.page import EIGHT_WAYS

_TALLEST_LETTER = 0.02  # capitals of 24 points on A4
_WIDEST_LETTER = 2  # of its height: letters that have run together
_TEXT_ASPECT = 9
_LOWEST_LETTER, _PARAGRAPH = 0.003, 80  # no signature has so many pieces of this size
_MOSTLY = 0.8  # of the ink
_ALIGNED, _LEAST_SLACK = 0.07, 1.2  # of their height, and in pixels, by which letters may miss their line
_NEIGHBOURS = 4  # heights within which a letter has two more on its line
_ON_LINE = 0.6  # of the ink; the rest has descenders
_TILTS = np.linspace(-0.25, 0.25, 51)
_ROW_BIN = 0.005
_ENOUGH_POINTS = 20_000
_THINNEST = 0.0012  # the spread of ink across a line that is ruled


@dataclass(frozen=True)
class Pieces:
    points: np.ndarray  # (pixels of ink, 2): x and y
    piece: np.ndarray  # of each point, from 0
    areas: np.ndarray
    centres: np.ndarray
    starts: np.ndarray  # (pieces, 2): left and top
    sizes: np.ndarray  # (pieces, 2): width and height
    side: int  # the page's

    @classmethod
    def of(cls, ink: np.ndarray) -> "Pieces":
        labels, count = ndimage.label(ink, EIGHT_WAYS)
        points, piece = np.argwhere(ink)[:, ::-1], labels[ink] - 1
        areas = np.bincount(piece, minlength=count)
        centres = np.column_stack([np.bincount(piece, axis, count) for axis in points.T]) / areas[:, None]
        windows = [(xs.start, ys.start, xs.stop, ys.stop) for ys, xs in ndimage.find_objects(labels)]
        starts, stops = np.array(windows, int).reshape(-1, 2, 2).transpose(1, 0, 2)
        return cls(points, piece, areas, centres, starts, stops - starts, max(ink.shape))

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def is_small(self) -> np.ndarray:
        """No larger than a printed letter, whichever way up."""
        tallest = _TALLEST_LETTER * self.side
        return (self.sizes.min(1) <= tallest) & (self.sizes.max(1) <= _WIDEST_LETTER * tallest)

    def tilt(self) -> float:
        """The slope of the rows of a page without rules: the one along which its ink lines up best."""
        xs, ys = self.points[:: 1 + len(self.points) // _ENOUGH_POINTS].T
        rows = [np.unique((ys - slope * xs) // (_ROW_BIN * self.side), return_counts=True)[1] for slope in _TILTS]
        return float(_TILTS[np.argmax([counts @ counts for counts in rows])])

    def is_print(self, chosen: np.ndarray, tilt: float) -> bool:
        """Whether most of these points are in letters that stand on common lines, upright or sideways."""
        members, areas = np.unique(self.piece[chosen], return_counts=True)
        small = self.is_small[members]
        is_paragraph = (self.sizes[members].min(1) >= _LOWEST_LETTER * self.side).sum() > _PARAGRAPH
        if is_paragraph or self._is_line_of_text(chosen, tilt):
            return True
        if areas[small].sum() < _MOSTLY * areas.sum():
            return False
        letters = members[small]
        sizes, centres = self.sizes[letters], self.centres[letters]
        starts = self.starts[letters] + centres[:, ::-1] * (tilt, -tilt)
        least = 2 if len(letters) < 3 else 3
        for along, across, is_foot_at_end in ((0, 1, True), (1, 0, True), (1, 0, False)):
            heights = sizes[:, across]
            is_letter = (heights <= _TALLEST_LETTER * self.side) & (sizes[:, along] <= _WIDEST_LETTER * heights)
            feet = starts[:, across] + heights * is_foot_at_end
            in_line = abs(feet - feet[:, None]) <= np.maximum(_LEAST_SLACK, _ALIGNED * heights)[:, None]
            is_near = abs(centres[:, along] - centres[:, along, None]) <= _NEIGHBOURS * heights[:, None]
            fellows = (in_line & is_near & (heights >= heights[:, None] / 2)).sum(1)
            if self.areas[letters[is_letter & (fellows >= least)]].sum() >= _ON_LINE * areas.sum():
                return True
        return False

    def _is_line_of_text(self, chosen: np.ndarray, tilt: float) -> bool:
        """Blurred letters run together, but no signature is as low and as long as a printed line."""
        xs, ys = self.points[chosen].T
        height = np.ptp(ys - tilt * xs)
        return bool(height <= _TALLEST_LETTER * self.side and np.ptp(xs) >= _TEXT_ASPECT * height)

    def is_ruled(self, chosen: np.ndarray) -> bool:
        """Whether these points lie along one straight line, such as a line to sign on."""
        return len(chosen) < 3 or np.linalg.eigvalsh(np.cov(self.points[chosen].T))[0] < (_THINNEST * self.side) ** 2
