"""Which pairs deserve the careful check: those whose sketches are unusually close. The work grows as n log n."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from sigtorch.extraction.copies.sketches import LENGTH

# Distances between sketches, as shares of their length. Re-saved and resized copies lie within NEAR. Those that gained
# or lost some ink reach FAR, but so do second signatures, so between the two a pair must also stand out.
NEAR, FAR = 0.08, 0.5
STANDING_OUT = 0.6  # times the distance to the last of the NEIGHBOURS nearest
LEADING = 0.8  # or, for the nearest of all, times the distance to the second
NEIGHBOURS = 12
FEW = 8  # so few are no crowd to stand out from, and each one's nearest is always checked
LEAF = 512  # the most sketches that are all compared with one another
TREES = 3  # a close pair that one tree parts nearly always shares a leaf of another

Found = dict[tuple[int, int], float]  # pairs of rows, and their distances


def candidate_pairs(sketches: np.ndarray, writers: Sequence[str]) -> list[tuple[int, int]]:
    """Rows of the (n, SKETCH_SIZE) table, the closest pair first."""
    found = _within_writers(sketches, writers) | _between_writers(sketches, writers)
    return sorted(found, key=lambda pair: (found[pair], pair))


def distances(first: np.ndarray, second: np.ndarray) -> torch.Tensor:
    """Between every row of one table and of the other. Up to the root it is in whole numbers, and so exact."""
    one, other = (torch.tensor(table, dtype=torch.float32) for table in (first, second))
    return torch.addmm(one.square().sum(1, True) + other.square().sum(1), one, other.T, alpha=-2).sqrt_().div_(LENGTH)


def _within_writers(sketches: np.ndarray, writers: Sequence[str]) -> Found:
    rows_of = defaultdict(list)
    for row, writer in enumerate(writers):
        rows_of[writer].append(row)
    found: Found = {}
    for rows in rows_of.values():
        for block in _blocks(sketches, np.array(rows)):
            found |= _close_pairs(sketches, block)
    return found


def _between_writers(sketches: np.ndarray, writers: Sequence[str]) -> Found:
    found: Found = {}
    for block in _blocks(sketches, np.arange(len(sketches))):
        close = _close_pairs(sketches, block)
        found |= {pair: distance for pair, distance in close.items() if writers[pair[0]] != writers[pair[1]]}
    return found


def _blocks(sketches: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The leaves of random projection trees, or the rows themselves if they fit in one."""
    for tree in range(TREES if len(rows) > LEAF else 1):
        yield from _leaves(sketches, rows, np.random.default_rng(tree))


def _leaves(sketches: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    if len(rows) <= LEAF:
        yield np.sort(rows)
        return
    # Along the line between two members, on which the others spread far more than on a line drawn at random.
    ends = sketches[random.choice(rows, 2, replace=False)].astype(np.int32)
    order = np.einsum("rc,c->r", sketches[rows], ends[0] - ends[1]).argsort(stable=True)
    for half in np.array_split(rows[order], 2):
        yield from _leaves(sketches, half, random)


def _close_pairs(sketches: np.ndarray, rows: np.ndarray) -> Found:
    if len(rows) < 2:
        return {}
    apart = distances(sketches[rows], sketches[rows]).fill_diagonal_(torch.inf)
    nearest, neighbours = (part.numpy() for part in apart.topk(min(NEIGHBOURS, len(rows) - 1), largest=False))
    close = nearest <= (STANDING_OUT * nearest[:, -1:]).clip(NEAR, FAR)
    close[:, 0] |= nearest[:, 0] <= (FAR if len(rows) <= FEW else np.minimum(LEADING * nearest[:, 1], FAR))
    pairs = np.sort([rows[close.nonzero()[0]], rows[neighbours[close]]], axis=0)
    return dict(zip(zip(*pairs.tolist(), strict=True), nearest[close].tolist(), strict=True))
