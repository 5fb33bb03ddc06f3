"""Per-pixel rules, written once. Torch calls them as they are; Numba and Triton compile them."""

from typing import Any

Plane = Any  # a tensor of pixels, or a machine word of them

# (dy, dx) of bit 0 to bit 7 of a neighbourhood code: east first, then anticlockwise.
NEIGHBOURS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
WEIGHT_BITS = 11  # resampling weights are integers that sum to 2**11, so every device gets the same pixels
FRACTION_BITS = 16  # of a view's source coordinates
ONE = 1 << FRACTION_BITS


def deletable(e: Plane, ne: Plane, n: Plane, nw: Plane, w: Plane, sw: Plane, s: Plane, se: Plane) -> Plane:
    """Guo and Hall's first subiteration, bit by bit. The second turns the neighbours by half a circle."""
    a0, a1, a2, a3 = e | ne, n | nw, w | sw, s | se
    b0, b1, b2, b3 = ne | n, nw | w, sw | s, se | e
    c0, c1, c2, c3 = ~e & b0, ~n & b1, ~w & b2, ~s & b3
    one_crossing = (c0 ^ c1 ^ c2 ^ c3) & ~((c0 & c1) | (c2 & c3))
    two_of_a = (a0 & a1) | (a2 & a3) | ((a0 | a1) & (a2 | a3))
    two_of_b = (b0 & b1) | (b2 & b3) | ((b0 | b1) & (b2 | b3))
    surrounded = a0 & a1 & a2 & a3 & b0 & b1 & b2 & b3
    return one_crossing & two_of_a & two_of_b & ~surrounded & ~((b0 | ~se) & e)


def inked(nw: Plane, ne: Plane, sw: Plane, se: Plane, x: Plane, y: Plane, threshold: Plane) -> Plane:
    """Whether the bilinear sample between four pixels, at 16.16 fixed-point (x, y), rounds to above `threshold`."""
    across, down = (x >> 8) & 255, (y >> 8) & 255
    upper = (nw << 8) + (ne - nw) * across
    lower = (sw << 8) + (se - sw) * across
    return (upper << 8) + (lower - upper) * down >= (threshold << 16) + 32768


def cubic(distance: Plane) -> Plane:
    """Keys' cubic with a = -0.5, at distances from 0 to 2. The comparisons pick a branch in all three engines."""
    near = (1.5 * distance - 2.5) * distance * distance + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    return near * (distance < 1) + far * (distance >= 1)
