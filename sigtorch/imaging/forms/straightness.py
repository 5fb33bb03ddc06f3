"""How straight a line is. A hand can't draw as straight as a printer, but a quick stroke can come close."""

from sigtorch.imaging.forms.lines import Line

# How far a line leaves a straight one (its bend) or a parabola (its wobble), as shares of its length.
# The strokes of the public sets rarely get below 0.0015 and 0.0007.
RULER_BEND = 0.0002
COPIED_BEND = 0.0004  # a photocopied or faxed line
FLAT_BEND = 0.001  # paper that lay nearly flat
SMOOTH_WOBBLE = 0.0006  # paper that was curved
PHOTO_WOBBLE = 0.0015  # paper that was creased, or a line that the border cuts

MEASURING_ERROR = 0.07  # pixels
PIXEL_STEPS = 0.33  # pixels; a level line without grey edges leaves its true course by this much
EVEN_INK = 0.02  # a pen's ink varies more along a stroke
LEVEL = 0.03  # the slope of a page that was fed askew
SHORTEST_STRAIGHT = 60  # pixels; a shorter stroke may be straight by chance
LONG = 0.75  # of the ink's longer side; the bar over a word of Devanagari is shorter


def is_straight(line: Line, size: int) -> bool:
    """Whether it is printed, by its own looks alone. `size` is the longer side of all ink."""
    if len(line) < SHORTEST_STRAIGHT:
        return False
    is_even, sticks_out = line.unevenness <= EVEN_INK, line.overhang > 0
    is_ruled = line.bend <= max(RULER_BEND * len(line), MEASURING_ERROR)
    # Downstrokes are a hand's straightest, so an upright line is given less benefit throughout.
    if is_ruled and (sticks_out or (is_even and not line.upright)):
        return True
    is_stepped = is_even and line.bend <= PIXEL_STEPS
    is_copied = not line.upright and line.bend <= COPIED_BEND * len(line)
    is_long = len(line) >= LONG * size or (sticks_out and not line.upright)
    return abs(line.slope) <= LEVEL and is_long and (is_stepped or is_copied)


def is_flat(line: Line) -> bool:
    return line.bend <= max(FLAT_BEND * len(line), 2 * MEASURING_ERROR)


def is_smooth(line: Line, wobble: float = SMOOTH_WOBBLE) -> bool:
    is_stepped = line.unevenness <= EVEN_INK and line.wobble <= PIXEL_STEPS
    return is_stepped or line.wobble <= max(wobble * len(line), MEASURING_ERROR)
