"""A pixel's neighbourhood code has a bit for each of `rules.NEIGHBOURS`. What depends on it alone is a table."""

from sigtorch.kernels.rules import NEIGHBOURS

CODES = range(256)
# (3, 3): what each neighbour adds to the code.
CODE_WEIGHTS = tuple(
    tuple(1 << NEIGHBOURS.index((dy, dx)) if dy or dx else 0 for dx in (-1, 0, 1)) for dy in (-1, 0, 1)
)


def has_neighbour(code: int, dy: int, dx: int) -> bool:
    return bool(code & CODE_WEIGHTS[1 + dy][1 + dx])


NEIGHBOUR_IS_INK = tuple(tuple(has_neighbour(code, *step) for code in CODES) for step in NEIGHBOURS)
DEGREES = tuple(code.bit_count() for code in CODES)
