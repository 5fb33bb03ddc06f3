"""Find the signatures on a sheet, each with its row and column, and tell them from labels and empty cells."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from scipy import ndimage

from sigtorch.sheets.cells import Cells, find_cells, levelled, line_up
from sigtorch.sheets.owners import by_cell, by_nearness, members_of, without_strays
from sigtorch.sheets.page import Page, read_page
from sigtorch.sheets.pieces import Pieces
from sigtorch.sheets.rules import find_rules, lift_rules, tilt_of
from sigtorch.sheets.traces import Trace

_SMALLEST = 0.02  # the longer side of a signature: 6 mm on A4
_SPECK = 0.006
_SMALL = 0.3  # of the usual signature's longer side: a number, a tick or a stray stroke
_NARROW = 0.65  # of the usual cell, and of the usual signature: a row or column for labels
_LOW = 0.4  # of the usual signature's height
_FULL_GRID = 0.5  # of the page's area; around such a grid there are only headings
_LEAST_FREE = 3  # signatures beside a grid, where fewer are a name and a date
_LIKE_THE_FRAMED = 0.5  # of their height
_ALIKE = 1.5  # the ratio of sizes within which a person signs
_EDGE = 0.004  # ink this near to the sheet's edge is its shadow, a staple or a thumb


class Holds(StrEnum):
    SIGNATURE = "signature"
    LABEL = "label"
    EMPTY = "empty"
    CUT_OFF = "cut-off"  # part of a signature, whose rest is beyond the image
    OTHER = "other"  # ink outside the grid, or on blank paper, that is no signature


@dataclass(frozen=True, eq=False)
class Spot:
    """A cell, or a group of ink on blank paper. Positions are at working size."""

    holds: Holds
    points: np.ndarray  # of its ink: x and y
    corners: np.ndarray | None = None  # of its cell
    row: int = 0
    column: int = 0

    @property
    def size(self) -> np.ndarray:
        return self.size_at(0)

    def size_at(self, tilt: float) -> np.ndarray:
        """The width and height of its ink, on a page whose rows have this slope."""
        return np.ptp(levelled(self.points, tilt), axis=0) + 1 if len(self.points) else np.zeros(2)

    @property
    def outline(self) -> np.ndarray:
        return self.points if self.corners is None else self.corners

    @property
    def centre(self) -> np.ndarray:
        return (self.outline.min(0) + self.outline.max(0)) / 2


@dataclass(frozen=True)
class Sheet:
    page: Page
    spots: list[Spot]
    rules: list[Trace]
    strokes: np.ndarray  # the ink without the rules

    def holding(self, holds: Holds) -> list[Spot]:
        return [spot for spot in self.spots if spot.holds == holds]


def find_signatures(grey: np.ndarray) -> Sheet:
    page = read_page(grey)
    rules = find_rules(page.ink)
    cells = find_cells(page.ink, rules)
    strokes = lift_rules(page, rules)
    pieces = Pieces.of(strokes)
    tilt = tilt_of(rules) if rules else pieces.tilt()
    owners = by_cell(pieces, cells)
    outside, *inside = members_of(owners, len(cells) + 1)
    framed = [_spot(pieces, chosen, tilt, corners) for chosen, corners in zip(inside, cells.corners, strict=True)]
    framed = [replace(spot, holds=Holds.CUT_OFF) if _is_cut_off(spot, page) else spot for spot in framed]
    framed = _without_small(_with_labels(_without_small(framed, Holds.LABEL), cells, tilt), Holds.EMPTY)
    free = [_spot(pieces, chosen, tilt) for chosen in by_nearness(pieces, _on_the_sheet(page, pieces, outside))]
    free = _beside_grid(_without_small(_with_look_alikes(free), Holds.OTHER), framed, cells)
    spots = [*framed, *(spot for spot in free if spot.holds != Holds.EMPTY)]
    return Sheet(page, _numbered(spots, tilt), rules, strokes)


def _spot(pieces: Pieces, chosen: np.ndarray, tilt: float, corners: np.ndarray | None = None) -> Spot:
    chosen = without_strays(pieces, chosen) if len(chosen) else chosen
    spot = Spot(Holds.SIGNATURE, pieces.points[chosen], corners)
    # Specks far apart span as much as a signature, but none of them is a stroke.
    if pieces.sizes[pieces.piece[chosen]].max(initial=0) < _SPECK * pieces.side or pieces.is_ruled(chosen):
        return replace(spot, holds=Holds.EMPTY)
    if spot.size.max() < _SMALLEST * pieces.side or pieces.is_print(chosen, tilt):
        return replace(spot, holds=Holds.OTHER if corners is None else Holds.LABEL)
    return spot


def _signed(spots: list[Spot]) -> list[Spot]:
    return [spot for spot in spots if spot.holds == Holds.SIGNATURE]


def _without_small(spots: list[Spot], holds: Holds) -> list[Spot]:
    if not (signed := _signed(spots)):
        return spots
    least = _SMALL * np.quantile([spot.size.max() for spot in signed], 0.6)
    return [replace(spot, holds=holds) if spot in signed and spot.size.max() < least else spot for spot in spots]


def _with_labels(spots: list[Spot], cells: Cells, tilt: float) -> list[Spot]:
    """Labels come in whole rows and columns: mostly print, or at the grid's edge, narrow and written small.

    Elsewhere a neat small signature may pass for print, and is taken back unless it is far lower than all others.
    """
    holds = np.array([spot.holds for spot in spots])
    is_signed, is_written = holds == Holds.SIGNATURE, np.isin(holds, (Holds.SIGNATURE, Holds.LABEL))
    if not is_signed.any():
        return spots
    inks = np.array([spot.size_at(tilt) for spot in spots])
    is_label = np.zeros(len(spots), bool)
    for lines, axis in zip(line_up(cells.centres, cells.sizes, tilt), (1, 0), strict=True):
        for number in np.unique(lines[is_written]):
            line, at_edge = lines == number, number in (1, lines.max())
            written, others = line & is_written, is_signed & ~line
            if not others.any() or written.sum() <= line.sum() / 2:  # an unsigned row has its label too
                continue
            cell, ink = (np.median(size[written, axis]) / np.median(size[others, axis]) for size in (cells.sizes, inks))
            printed = 1 - is_signed[written].mean()
            # Blurred print has no letters to tell it by, but a column of names is far lower than the signatures.
            is_low = axis == 0 and np.median(inks[written, 1]) < _LOW * np.median(inks[others, 1])
            is_label |= line & (printed == 1 or (at_edge and (printed > 1 / 2 or max(cell, ink) < _NARROW or is_low)))
    is_tall_enough = inks[:, 1] >= _NARROW * inks[is_signed, 1].min()
    holds = np.select(
        [is_label, is_written & is_tall_enough, is_written], [Holds.LABEL, Holds.SIGNATURE, Holds.EMPTY], holds
    )
    return [replace(spot, holds=Holds(what)) for spot, what in zip(spots, holds, strict=True)]


def _with_look_alikes(free: list[Spot]) -> list[Spot]:
    """What passed for print is a neat signature if it lies in a row with one of its own size."""

    def has_fellow(spot: Spot) -> bool:
        fellows = (other for other in _signed(free) if (abs(np.log(other.size / spot.size)) < np.log(_ALIKE)).all())
        return any(abs(other.centre[1] - spot.centre[1]) < _ALIKE * spot.size[1] for other in fellows)

    return [replace(s, holds=Holds.SIGNATURE) if s.holds == Holds.OTHER and has_fellow(s) else s for s in free]


def _is_cut_off(spot: Spot, page: Page) -> bool:
    last = np.array(page.ink.shape[::-1]) - 1
    return spot.holds == Holds.SIGNATURE and bool(((spot.points == 0) | (spot.points == last)).any())


def _on_the_sheet(page: Page, pieces: Pieces, chosen: np.ndarray) -> np.ndarray:
    inner = ndimage.minimum_filter(page.sheet, 2 * round(_EDGE * page.side) + 1, mode="constant")
    at_edge = pieces.piece[~inner[pieces.points[:, 1], pieces.points[:, 0]]]
    return chosen[~np.isin(pieces.piece[chosen], at_edge)]


def _beside_grid(free: list[Spot], framed: list[Spot], cells: Cells) -> list[Spot]:
    """A form may have blank paper to sign on as well as boxes, but what surrounds a full grid is never a signature."""
    is_full = cells.sizes.prod(1).sum() > _FULL_GRID * cells.numbers.size
    if not _signed(framed) and not is_full:
        return free
    least = _LIKE_THE_FRAMED * np.median([spot.size.min() for spot in _signed(framed)] or [0])
    alike = [spot for spot in _signed(free) if spot.size.min() >= least]
    kept = [] if is_full or len(alike) < _LEAST_FREE else alike
    return [replace(spot, holds=Holds.OTHER) if spot in _signed(free) and spot not in kept else spot for spot in free]


def _numbered(spots: list[Spot], tilt: float) -> list[Spot]:
    """In reading order. Empty cells count, so that a row keeps its number on every sheet of a form."""
    counted = [spot for spot in spots if spot.holds in (Holds.SIGNATURE, Holds.EMPTY, Holds.CUT_OFF)]
    centres = np.array([spot.centre for spot in counted])
    rows, columns = line_up(centres, np.array([np.ptp(spot.outline, axis=0) for spot in counted]), tilt)
    numbered = [
        replace(spot, row=int(row), column=int(column))
        for spot, row, column in zip(counted, rows, columns, strict=True)
    ]
    return sorted(numbered, key=lambda spot: (spot.row, spot.column)) + [spot for spot in spots if spot not in counted]
