"""The strokes that a line hides, judged by what shows of them. `visible` is the int16 darkness round the level line."""

import numpy as np

from sigtorch.kernels.jit import bare_kernel

SLANTS = np.tan(np.radians([-82, -78, -73, -66, -57, -45, -31, -16, 0, 16, 31, 45, 57, 66, 73, 78, 82]))  # x for each y


def crossing_strokes(visible: np.ndarray, edge: int, pen: float) -> np.ndarray:
    """The darkness of straight strokes that show on both sides of the line, from `edge` rows off its centre on."""
    reach, width = len(visible) // 2, visible.shape[1]
    # A steep stroke is followed for a pen's width. A shallow one goes as far within fewer rows.
    outer = np.minimum(reach, edge + np.rint(pen / np.hypot(1, SLANTS)).clip(1)).astype(int)
    below = np.column_stack([np.full_like(outer, edge), (edge + outer) // 2, outer])
    shifts = np.rint(SLANTS[:, None] * np.arange(-reach, reach + 1)).astype(int)
    margin = int(shifts.max())
    padded, strokes = np.zeros((len(visible), width + 4 * margin), np.int16), np.zeros(visible.shape, np.int16)
    padded[:, 2 * margin : 2 * margin + width] = visible
    through = np.empty(width + 2 * margin, np.int16)
    _crossing_strokes(padded, reach + np.hstack([-below, below]), shifts, margin, min(edge, reach), through, strokes)
    return strokes


@bare_kernel
def _crossing_strokes(
    padded: np.ndarray,
    probes: np.ndarray,
    shifts: np.ndarray,
    margin: int,
    edge: int,
    through: np.ndarray,
    strokes: np.ndarray,
) -> None:
    """At each slant, `through` is the palest of the rows `probes`, each shifted to where it meets the line's centre."""
    reach = len(strokes) // 2
    for slant in range(len(shifts)):
        for number in range(probes.shape[1]):
            row = probes[slant, number]
            source = padded[row][margin + shifts[slant, row] :]
            for x in range(len(through)):
                through[x] = min(through[x], source[x]) if number else source[x]
        for row in range(reach - edge, reach + edge + 1):
            source, target = through[margin - shifts[slant, row] :], strokes[row]
            for x in range(len(target)):
                target[x] = max(target[x], source[x])


def touching_strokes(visible: np.ndarray, is_line: np.ndarray, faint: int, pen: float) -> np.ndarray:
    """A stroke that runs along the line shows less than a pen's width of itself: the rest lies under the line."""
    strokes = np.zeros(visible.shape, np.int16)
    _touching_strokes(np.ascontiguousarray(visible), np.ascontiguousarray(is_line), faint, float(pen), strokes)
    return strokes


@bare_kernel
def _touching_strokes(visible: np.ndarray, is_line: np.ndarray, faint: int, pen: float, strokes: np.ndarray) -> None:
    for x in range(visible.shape[1]):
        for first, stop, step in ((0, len(visible), 1), (len(visible) - 1, -1, -1)):
            shown = depth = 0
            for row in range(first, stop, step):
                goes_on = is_line[row, x] and 0 < shown < pen and shown >= pen / 3
                if visible[row, x] >= faint or goes_on:
                    shown, depth = shown + 1, max(depth, visible[row, x])
                    strokes[row, x] = max(strokes[row, x], depth)
                else:
                    shown = depth = 0
