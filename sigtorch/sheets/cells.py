"""The cells that a page's rules enclose, and the rows and columns that things on a page form."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sigtorch.sheets.rules import band
from sigtorch.sheets.traces import Trace

_NARROWEST = 0.015  # less is the gap of a double rule
_ROOM_TO_SIGN = 0.05  # the longer side of a cell; squared paper has none so large
_LARGEST = 0.45  # of the page's area; more is its border
_FILLED = 0.85  # of the four-sided figure between its corners
_DRAWN = 0.3  # of the middle third of each side; the gutter between two boxes has two open sides
_OFF_ROW = 0.35  # of the distance between rows, by which a low signature may lie above or below its neighbour
_OVERHANG = 0.04  # rules that run this far past the last one across them belong to a table without a border


@dataclass(frozen=True)
class Cells:
    numbers: np.ndarray  # each pixel's cell, from 1; 0 outside any
    corners: np.ndarray  # (cells, 4, 2): x and y, clockwise from the top left

    def __len__(self) -> int:
        return len(self.corners)

    @property
    def centres(self) -> np.ndarray:
        return self.corners.mean(1)

    @property
    def sizes(self) -> np.ndarray:
        """(cells, 2): width and height."""
        sides = np.linalg.norm(self.corners - np.roll(self.corners, -1, axis=1), axis=2)
        return (sides[:, :2] + sides[:, 2:]) / 2

    def offsets(self, points: np.ndarray, cells: np.ndarray | int) -> np.ndarray:
        """Where each point lies in its cell (from 0): across and down, from -1 to 1."""
        first, second, third, fourth = np.moveaxis(self.corners[cells], -2, 0)
        axes = np.stack([second + third - first - fourth, third + fourth - first - second], axis=-1) / 4
        return np.linalg.solve(axes, (points - self.centres[cells])[..., None])[..., 0]


def find_cells(ink: np.ndarray, rules: list[Trace]) -> Cells:
    side = max(ink.shape)
    walls, drawn = np.zeros_like(ink), np.zeros_like(ink)
    for rule in rules:
        rows, columns = band(rule, ink)
        rule.view(walls)[rows[len(rows) // 2], columns] = True
        rule.view(drawn)[rows, columns] |= rule.view(ink)[rows, columns].any(0)
    for border in _missing_borders(ink, rules):
        rows, columns = band(border, ink)
        border.view(walls)[rows[len(rows) // 2], columns] = border.view(drawn)[rows, columns] = True
    regions, count = ndimage.label(~walls)
    margins = {*np.unique(regions[[0, -1]]), *np.unique(regions[:, [0, -1]])}
    numbers, corners = np.zeros(count + 1, np.int32), []
    for region, window in enumerate(ndimage.find_objects(regions), 1):
        height, width = regions[window].shape
        if region in margins or min(height, width) < _NARROWEST * side or height * width > _LARGEST * ink.size:
            continue
        found = _corners(regions[window] == region, drawn[window])
        if found is not None:
            corners.append(found + np.array([window[1].start, window[0].start]))
            numbers[region] = len(corners)
    cells = Cells(numbers[regions], np.array(corners).reshape(-1, 4, 2))
    if len(cells) and np.quantile(cells.sizes.max(1), 0.75) < _ROOM_TO_SIGN * side:
        return Cells(np.zeros_like(regions), cells.corners[:0])
    return cells


def levelled(points: np.ndarray, tilt: float) -> np.ndarray:
    """x and y on a page turned so that rows of this slope are level."""
    return points @ np.array([[1, -tilt], [tilt, 1]])


def line_up(centres: np.ndarray, sizes: np.ndarray, tilt: float) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each thing, from 1. Neighbour is linked to neighbour, so rows may bend or fan out."""
    if not len(centres):
        return np.zeros(0, int), np.zeros(0, int)
    level = levelled(centres, tilt)
    return _rows(level, sizes), _rows(level[:, ::-1], sizes[:, ::-1])


def _rows(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    across, down = (centres - centres[:, None]).transpose(2, 0, 1)
    widths, heights = np.maximum(sizes, sizes[:, None]).transpose(2, 0, 1)
    to_next_row = np.where((down > 0) & (abs(across) < widths / 2), down, np.inf).min(1)
    pitch = np.median(to_next_row[np.isfinite(to_next_row)]) if np.isfinite(to_next_row).any() else 0
    beside = (across > 0) & (abs(down) < np.maximum(heights / 2, _OFF_ROW * pitch))
    distances = np.where(beside, across, np.inf)
    count, rows = connected_components(beside & (distances == distances.min(1, keepdims=True)), directed=False)
    return np.argsort(np.argsort(ndimage.mean(centres[:, 1], rows, np.arange(count))))[rows] + 1


def _corners(region: np.ndarray, drawn: np.ndarray) -> np.ndarray | None:
    """None unless the region has four sides, and one of each opposite two is drawn."""
    outline = np.argwhere(region & ~ndimage.binary_erosion(region))[:, ::-1]
    corners = outline[(outline @ np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])).argmax(0)]
    (ax, ay), (bx, by) = corners[2] - corners[0], corners[3] - corners[1]
    area = abs(ax * by - ay * bx) / 2
    if not _FILLED * area <= region.sum() <= area / _FILLED:
        return None
    middles = corners + np.linspace(1 / 3, 2 / 3, 30)[:, None, None] * (np.roll(corners, -1, axis=0) - corners)
    xs, ys = outline[KDTree(outline).query(middles)[1]].T
    is_drawn = drawn[ys, xs].mean(1) >= _DRAWN
    return corners.astype(float) if (is_drawn[:2] | is_drawn[2:]).all() else None


def _missing_borders(ink: np.ndarray, rules: list[Trace]) -> list[Trace]:
    """Where a table has no outer rule, or a photograph has lost it: a line through the ends that overhang."""
    borders, overhang = [], _OVERHANG * max(ink.shape)
    for upright in (False, True):
        own = [rule for rule in rules if rule.upright == upright]
        across = [rule for rule in rules if rule.upright != upright]
        gaps = np.diff(np.sort([rule.centres.mean() for rule in own]))
        if len(gaps) and np.median(gaps) < overhang:  # a notebook's lines, and its margin
            return []
        for end, outwards in ((0, -1), (-1, 1)):
            loose = [rule for rule in own if _overhang(rule, across, end, outwards) > overhang]
            if len(loose) <= len(own) / 3:
                continue
            xs, ys = np.array(sorted((rule.centres[end], rule.xs[end] - 2 * outwards) for rule in loose)).T
            # Long enough to meet the other borders, however the table is tilted.
            span = np.arange(across[0].view(ink).shape[1])
            centres = np.interp(span, xs, ys) + across[0].slope * (span - span.clip(xs[0], xs[-1]))
            borders.append(Trace(not upright, 0, centres, 1))
    return borders


def _overhang(rule: Trace, across: list[Trace], end: int, outwards: int) -> float:
    x, y = rule.xs[end], rule.centres[end]
    crossing = [other for other in across if other.xs[0] - other.thickness <= y <= other.xs[-1] + other.thickness]
    return min((outwards * (x - float(other.at(y))) for other in crossing), default=0)
