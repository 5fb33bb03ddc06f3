"""Whether a sheet lies on its side, and which way."""

import numpy as np

from sigtorch.sheets.finding import Holds, Sheet

_TALL = 1.25  # height over width, of the usual signature and of its cell
# A sideways sheet has its column of labels at the top or bottom, and its row of headings at one side.
_TURNS = {"bottom": 90, "top": 270, "left": 90, "right": 270}


def turn_needed(sheet: Sheet) -> int | None:
    """Degrees clockwise that bring its labels to the left or the top. None if it is sideways and has none."""
    signed = sheet.holding(Holds.SIGNATURE)
    if not signed:
        return 0
    for sizes in ([spot.size for spot in signed], [np.ptp(spot.outline, axis=0) + 1 for spot in signed]):
        if np.median([height / width for width, height in sizes]) < _TALL:
            return 0
    sides = label_sides(sheet)
    return next((turn for side, turn in _TURNS.items() if side in sides), None)


def label_sides(sheet: Sheet) -> set[str]:
    """The sides of the grid along which there are labels."""
    labels, signed = (
        np.array([spot.centre for spot in sheet.holding(what)]) for what in (Holds.LABEL, Holds.SIGNATURE)
    )
    if len(labels) < 2 or not len(signed):
        return set()
    # Each label lies beyond the nearest cell that is for signing, on one side of it.
    cells = np.array([spot.centre for spot in sheet.spots if spot.row])
    steps = labels - cells[np.linalg.norm(labels[:, None] - cells, axis=2).argmin(1)]
    sides = [("left", "right")[int(x > 0)] if abs(x) > abs(y) else ("top", "bottom")[int(y > 0)] for x, y in steps]
    rows, columns = (max(getattr(spot, line) for spot in sheet.spots) for line in ("row", "column"))
    lengths = {"left": rows, "right": rows, "top": columns, "bottom": columns}
    return {side for side, length in lengths.items() if sides.count(side) > length / 2}
