"""Whose each bit of ink is: a cell's, even where a stroke has left it, or a group's on blank paper."""

from itertools import groupby, pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sigtorch.sheets.cells import Cells
from sigtorch.sheets.pieces import Pieces

_BODY = 0.25  # of a usual cell's ink; so much of one piece, well inside a cell, is that cell's own signature
_WELL_INSIDE = 0.7  # of the way from a cell's centre to its wall
_REACHES_IN = 0.2  # of a piece; with less in any cell it is the page's, such as a heading that touches the table
_DETAIL = 0.15  # of a usual cell's ink: a dot, an accent or a short dash
_CLOSE = 0.01  # a detail this close to a signature, and far closer than to its own cell's, is that signature's
_FAR_CLOSER = 3
_SAME_PLACE = 0.08  # in a cell's half-widths
_SAME_HEIGHT = 2.5  # pixels
_REPEATED, _LEAST_REPEATS = 0.6, 4  # cells with such print: a share of the signed ones, and a count
_MARGIN = 0.45  # of the way to a cell's top or foot, beyond which captions and numbers are printed

_COARSE = 4  # groups are found on a copy this many times smaller
_GAPS = np.geomspace(0.02, 0.09, 10)  # between the words of one signature: 6 to 27 mm on A4
_LINE_GAP = 0.4  # of such a gap, between parts that lie one above the other
_LARGEST = 0.4  # a signature's longer side: 12 cm on A4
_SIZEABLE = 0.05  # of a usual group's ink

_MAJOR = 0.1  # of the largest piece: part of the signature wherever it lies
_NEAR = 0.3  # of the signature's longer side, for the rest
_DUST = 0.0015  # of its ink


def by_cell(pieces: Pieces, cells: Cells) -> np.ndarray:
    """For each point of ink the cell whose signature it belongs to, from 1; 0 for none, and -1 for the form's print."""
    lies_in = cells.numbers[pieces.points[:, 1], pieces.points[:, 0]]
    if not lies_in.any():
        return lies_in
    inks = np.bincount(lies_in)[1:]
    usual = usual_size(inks)
    owners = np.zeros_like(lies_in)
    for members in members_of(pieces.piece, len(pieces)):
        owners[members] = _owners_of_piece(pieces.points[members], lies_in[members], cells, usual)
    owners[_is_caption(pieces, cells, int((inks >= _BODY * usual).sum()))[pieces.piece]] = -1
    return _with_details(pieces, owners, usual)


def by_nearness(pieces: Pieces, chosen: np.ndarray) -> list[np.ndarray]:
    """The chosen points in groups, at the gap over whose widest range the number of groups stays the same."""
    if not len(chosen):
        return []
    xs, ys = pieces.points[chosen].T // _COARSE
    ink = np.zeros((ys.max() + 1, xs.max() + 1), bool)
    is_dust = pieces.sizes[pieces.piece[chosen]].max(1) < _CLOSE * pieces.side / 2  # it must not bridge a gap
    ink[ys[~is_dust], xs[~is_dust]] = True
    distances = ndimage.distance_transform_edt(~ink, sampling=(_COARSE / _LINE_GAP, _COARSE))
    tries = [ndimage.label(distances <= gap * pieces.side / 2)[0][ys, xs] for gap in _GAPS]

    runs = [list(run) for _, run in groupby(tries, _sizeable)]
    groups = max(runs, key=lambda run: len(run) * _share_that_fits(pieces, chosen, run[0]))[-1]
    return [chosen[members] for members in members_of(groups, groups.max() + 1)[1:] if len(members)]


def without_strays(pieces: Pieces, chosen: np.ndarray) -> np.ndarray:
    """The points of a signature's main pieces, and of those near them that are more than dust."""
    members, of_point, areas = np.unique(pieces.piece[chosen], return_inverse=True, return_counts=True)
    is_major = areas >= _MAJOR * areas.max()
    body = pieces.points[chosen[is_major[of_point]]]
    gaps = KDTree(body).query(pieces.centres[members])[0]
    is_near = (gaps <= _NEAR * np.ptp(body, axis=0).max()) & (areas >= _DUST * areas.sum())
    return chosen[(is_major | is_near)[of_point]]


def members_of(groups: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions that hold each number from 0 to `count` - 1."""
    order = np.argsort(groups, kind="stable")
    ends = groups[order].searchsorted(np.arange(count + 1))
    return [order[start:stop] for start, stop in pairwise(ends)]


def usual_size(areas: np.ndarray) -> float:
    """The area of the thing that the median pixel of ink is in: specks and empty cells have no say."""
    ordered = np.sort(areas)
    return float(ordered[ordered.cumsum().searchsorted(ordered.sum() / 2)])


def _sizeable(groups: np.ndarray) -> int:
    areas = np.bincount(groups)[1:]
    return int((areas >= _SIZEABLE * usual_size(areas)).sum()) if areas.any() else 0


def _share_that_fits(pieces: Pieces, chosen: np.ndarray, groups: np.ndarray) -> float:
    """Of the ink, in groups no larger than a signature. Whole rows are stable groups too."""
    members = [chosen[group] for group in members_of(groups, groups.max() + 1)[1:] if len(group)]
    fitting = [len(group) for group in members if np.ptp(pieces.points[group], axis=0).max() <= _LARGEST * pieces.side]
    return (1 + sum(fitting)) / len(chosen)


def _owners_of_piece(points: np.ndarray, lies_in: np.ndarray, cells: Cells, usual: float) -> np.ndarray | int:
    """One cell's, unless two signatures have run into each other: those are parted at the wall between them."""
    counts = np.bincount(lies_in, minlength=2)
    if counts.max() == len(points) or counts[1:].max() < _REACHES_IN * len(points):
        return int(counts.argmax())
    bodies = [
        cell
        for cell in (np.flatnonzero(counts[1:] >= _BODY * usual) + 1).tolist()
        if abs(cells.offsets(points[lies_in == cell].mean(0), cell - 1)).max() <= _WELL_INSIDE
    ]
    if len(bodies) < 2:
        return bodies[0] if bodies else int(counts[1:].argmax()) + 1
    at_home = np.isin(lies_in, bodies)
    return lies_in[at_home][KDTree(points[at_home]).query(points)[1]]


def _is_caption(pieces: Pieces, cells: Cells, signed: int) -> np.ndarray:
    """Letters at the top or foot of a cell, which other cells have in the same place and of the same height."""
    xs, ys = np.rint(pieces.centres).astype(int).T
    small = np.flatnonzero(pieces.is_small & (cells.numbers[ys, xs] > 0))
    homes = cells.numbers[ys[small], xs[small]] - 1
    offsets = cells.offsets(pieces.centres[small], homes)
    looks = np.column_stack([offsets / _SAME_PLACE, pieces.sizes[small, 1] / _SAME_HEIGHT])
    repeats = np.array([len(set(homes[alike])) for alike in KDTree(looks).query_ball_point(looks, 1, p=np.inf)])
    is_caption = np.zeros(len(pieces), bool)
    is_caption[small] = (repeats >= max(_LEAST_REPEATS, _REPEATED * signed)) & (abs(offsets[:, 1]) >= _MARGIN)
    return is_caption


def _with_details(pieces: Pieces, owners: np.ndarray, usual: float) -> np.ndarray:
    """A dot or a dash beyond the wall goes with the signature that it is close to."""
    is_detail = pieces.areas < _DETAIL * usual
    is_body = ~is_detail[pieces.piece] & (owners > 0)
    if not is_body.any():
        return owners
    bodies, body_owners = pieces.points[is_body], owners[is_body]
    gaps, nearest = KDTree(bodies).query(pieces.centres)
    members = members_of(pieces.piece, len(pieces))
    for piece in np.flatnonzero(is_detail & (gaps <= _CLOSE * pieces.side)):
        owner, neighbour = owners[members[piece][0]], body_owners[nearest[piece]]
        if owner in (-1, neighbour):
            continue
        own_gap = np.linalg.norm(bodies[body_owners == owner] - pieces.centres[piece], axis=1).min(initial=np.inf)
        if own_gap > _FAR_CLOSER * gaps[piece]:
            owners[members[piece]] = neighbour
    return owners
