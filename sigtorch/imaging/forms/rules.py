"""Which lines are a form's: the quite straight ones, and those bent as in a photograph that keep a rule's company."""

import numpy as np

from sigtorch.imaging.forms.lines import Line, Search, find_lines
from sigtorch.imaging.forms.straightness import LEVEL, PHOTO_WOBBLE, PIXEL_STEPS, is_flat, is_smooth, is_straight
from sigtorch.imaging.marks import Marks

COLUMNS = 64  # sampled along the longer side of all ink
LEAST_COLUMNS = 20  # of those; the signature may hide a rule in the others
SHORTEST = 0.4  # of that side, for a rule that stands alone
BENT_LENGTH = 0.7  # and for one that is bent too
FINE_COLUMNS, LEAST_FINE_COLUMNS, SHORTEST_SIDE = 192, 10, 0.06  # the same, for the rest of a form that has been found
SQUARE = 0.07  # the slope by which those may differ from its direction, as in a photograph
SIDE_WOBBLE = 0.003  # and the share of their length by which they may wobble

OVERHANG = 0.05  # of its length, by which a rule outreaches the signature at both ends
MEETING = 0.02  # of the ink's longer side: an end this near a corner or the scan's border meets it
FULL_LENGTH, APART, ABREAST = 0.85, 0.1, 0.04  # of the ink's longer side: the opposite sides of a box
MOST_COLUMNS = 6  # between closer rules than a table's, any stroke ends on one
RULED_PAPER = 3  # so many smooth lines side by side


def find_rules(marks: Marks) -> list[Line]:
    size = marks.size
    lines: list[Line] = []
    for upright in (False, True):
        bent = min(BENT_LENGTH * size, FULL_LENGTH * marks.grey.shape[not upright])
        search = Search(max(1, size // COLUMNS), LEAST_COLUMNS, SHORTEST * size, bent)
        lines += find_lines(marks, search, upright=upright)
    rules = [line for line in lines if is_straight(line, size) or _has_company(line, lines, marks, size)]
    return rules + _rest_of_form(rules, marks, size) if rules else []


def _has_company(line: Line, lines: list[Line], marks: Marks, size: int) -> bool:
    """It runs past the signature or across the scan, or is one of a box's sides, or one of many."""
    near, is_level = MEETING * size, abs(line.slope) <= SQUARE
    alongside = [other for other in lines if other.upright == line.upright and abs(other.slope - line.slope) < SQUARE]
    crosses_scan = is_level and _crosses_scan(line, marks, near)
    if is_smooth(line, PHOTO_WOBBLE) and (
        (crosses_scan and (_runs_past(line, marks) or _lines_border(line, marks, near)))
        or any(_are_opposite(line, other, size) for other in alongside)
    ):
        return True
    overhangs = is_level and not line.upright and line.overhang >= OVERHANG * len(line)
    return is_smooth(line) and (
        ((overhangs or crosses_scan) and is_flat(line))
        or sum(is_smooth(other) and _are_alike(line, other) for other in alongside) >= RULED_PAPER
        or _makes_corner(line, [other for other in lines if is_smooth(other)], near)
    )


def _runs_past(line: Line, marks: Marks) -> bool:
    """In a scan that was cropped to its ink the longest stroke reaches both borders too, so more is asked there."""
    top, bottom, left, right = marks.spread
    is_cropped = min(bottom - top, right - left) >= FULL_LENGTH * min(marks.grey.shape)
    return line.overhang >= OVERHANG * marks.size and (not is_cropped or line.bend <= PHOTO_WOBBLE * len(line))


def _lines_border(line: Line, marks: Marks, near: float) -> bool:
    """It runs the length of one side of the scan, as the edge of a cell that was cut from a sheet does."""
    depth, length = marks.grey.shape[::-1] if line.upright else marks.grey.shape
    return len(line) >= FULL_LENGTH * length and (line.centres.max() <= near or line.centres.min() >= depth - near)


def _are_alike(line: Line, other: Line) -> bool:
    lengths = len(line), len(other)
    return min(lengths) >= FULL_LENGTH * max(lengths) and abs(line.slope - other.slope) <= LEVEL


def _are_opposite(line: Line, other: Line, size: int) -> bool:
    """As two sides of a box are: full length, well apart, and with their middles abreast."""
    apart = abs(line.centres.mean() - other.centres.mean())
    shift = abs(line.start + len(line) / 2 - other.start - len(other) / 2)
    is_abreast = shift <= ABREAST * size + abs(line.slope * apart)
    is_full = min(len(line), len(other)) >= FULL_LENGTH * size
    return is_full and is_abreast and apart >= APART * size and is_smooth(other, PHOTO_WOBBLE)


def _crosses_scan(line: Line, marks: Marks, near: float) -> bool:
    """Both ends lie at the scan's border."""
    to_border = np.minimum(line.ends, marks.grey.shape[::-1] - line.ends).min(1)
    return bool(to_border.max() <= near + line.thickness)


def _makes_corner(line: Line, others: list[Line], near: float) -> bool:
    return any(
        abs(line.ends[:, None] - other.ends).max(2).min() <= near + line.thickness + other.thickness
        for other in others
        if other.upright != line.upright and abs(other.slope + line.slope) < SQUARE
    )


def _divides(line: Line, others: list[Line], near: float) -> bool:
    """Both ends lie on rules that run across it, as in a table."""
    across = [other for other in others if other.upright != line.upright]
    ends = line.ends if line.upright else line.ends[:, ::-1]
    meets = (any(abs(other.at(x) - y) <= near + other.thickness for other in across) for x, y in ends)
    return len(across) <= MOST_COLUMNS and all(meets)


def _rest_of_form(rules: list[Line], marks: Marks, size: int) -> list[Line]:
    """Shorter and rougher lines that are square with the longest rule: a box's sides, and what a crop left of one."""
    longest, near = max(rules, key=len), MEETING * size
    search = Search(max(1, size // FINE_COLUMNS), LEAST_FINE_COLUMNS, SHORTEST_SIDE * size)
    waiting = []
    for upright in (False, True):
        slope = longest.slope if upright == longest.upright else -longest.slope
        square = search._replace(slopes=(slope - SQUARE, slope + SQUARE))
        lines = find_lines(marks, square, upright=upright, known=rules)
        waiting += [line for line in lines if line.wobble <= max(PIXEL_STEPS, SIDE_WOBBLE * len(line))]
    found: list[Line] = []
    while joining := [
        line for line in waiting if _crosses_scan(line, marks, near) or _makes_corner(line, rules + found, near)
    ]:
        found += joining
        waiting = [line for line in waiting if line not in joining]
    dividers = [line for line in waiting if len(line) >= SHORTEST * size and _divides(line, rules + found, near)]
    return found + [line for line in waiting if is_straight(line, size) or (line in dividers and not line.upright)]
