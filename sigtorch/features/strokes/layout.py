"""Where each part lies in a row of stroke features."""

from typing import NamedTuple

from torch import Tensor

from sigtorch.features.strokes import edges, habits, measures, outline, patches, patterns, upright_outline
from sigtorch.features.strokes.turning import TURNS, UNTURNED
from sigtorch.kernels.matching import POINTS_UNIT

UPRIGHT_SIZES = [patches.UPRIGHT_SIZE, habits.SIZE, upright_outline.SIZE, patterns.GRAIN_SIZE]
SIZES = [
    patches.SIZE,
    habits.SIZE,
    len(TURNS) * outline.SIZE,
    patterns.SIZE,
    patterns.GRAIN_SIZE,
    edges.SIZE,
    measures.SIZE,
]


class Parts(NamedTuple):
    """Views of a table of stroke features."""

    patches: Tensor  # (signatures, POINTS, DEPTH + 2)
    habits: Tensor
    outlines: Tensor  # (signatures, turns, values); upright rows have one turn
    patterns: Tensor
    grain: Tensor  # empty in upright rows, whose patterns are this; so are the next two
    edges: Tensor
    measures: Tensor  # for `measures.read`
    learnt: Tensor  # the encoder's patches, if its bytes follow the row's own

    @property
    def outline(self) -> Tensor:
        return self.outlines[:, UNTURNED if self.outlines.shape[1] > 1 else 0]


def is_upright(rows: Tensor) -> bool:
    return rows.shape[1] == sum(UPRIGHT_SIZES)


def is_turnable(rows: Tensor) -> bool:
    """Whatever follows a row's own bytes must be patches that the matcher can take."""
    beyond = rows.shape[1] - sum(SIZES)
    return beyond >= 0 and beyond % (POINTS_UNIT * patches.POINT_SIZE) == 0


def parts(rows: Tensor) -> Parts:
    sizes, turns = ([*UPRIGHT_SIZES, 0, 0, 0], 1) if is_upright(rows) else (SIZES, len(TURNS))
    stored = Parts._make(rows.split([*sizes, rows.shape[1] - sum(sizes)], 1))
    return stored._replace(
        patches=_by_point(stored.patches),
        outlines=stored.outlines.unflatten(1, (turns, -1)),
        learnt=_by_point(stored.learnt),
    )


def _by_point(values: Tensor) -> Tensor:
    return values.unflatten(1, (values.shape[1] // patches.POINT_SIZE, patches.POINT_SIZE))
