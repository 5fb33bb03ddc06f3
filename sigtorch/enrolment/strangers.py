"""One writer's references in groups, which shows a misfiled scan, or a second style."""

from dataclasses import dataclass, replace

import numpy as np

from sigtorch.enrolment.gists import likeness
from sigtorch.enrolment.resemblance import WIDE, Judge
from sigtorch.enrolment.scans import Scans

# For the last two of more scans, none of which had a fellow: that is oftener a variable hand than several people.
WIDEST = replace(WIDE, distance_to_one=1.4)
NEIGHBOURS = 12  # of the other references, that a group is held against


@dataclass(frozen=True)
class Grouped:
    """Rows of `scans`. There is no `main` group if no two are alike, since any of them might then be the writer's."""

    scans: Scans
    main: list[int]
    apart: list[list[int]]


def group_by_hand(scans: Scans, trusted: int, judge: Judge) -> Grouped:
    """The first `trusted` scans are enrolled already, and so belong to the main group."""
    if len(scans.inked) < len(scans):  # one without ink may be what the others resemble
        return Grouped(scans, list(range(len(scans))), [])
    alike = likeness(scans.gists, scans.gists)
    joined = alike >= WIDE.likeness
    joined[:trusted, :trusted] = True
    labels = _connected(joined)
    apart: list[list[int]] = []
    rows = np.arange(len(scans))  # not yet set apart
    while len(np.unique(labels[rows])) > 1:
        across = np.where(labels[rows, None] == labels[rows], -np.inf, alike[np.ix_(rows, rows)])
        label = _most_doubtful(labels[rows], across.max(1), trusted)
        inside = labels[rows] == label
        closest = across[inside].max(1).argmax()
        neighbours = rows[~inside][np.argsort(-across[inside][closest, ~inside], stable=True)[:NEIGHBOURS]]
        if judge.far(scans.select([rows[inside][closest]]), scans.select(neighbours), WIDEST if apart else WIDE)[0]:
            apart.append(rows[inside].tolist())
            rows = rows[~inside]
        else:
            labels[labels == label] = labels[neighbours[0]]
    if apart and not trusted and len(rows) == 1:
        return Grouped(scans, [], [rows.tolist(), *apart])
    return Grouped(scans, rows.tolist(), apart)


def _connected(joined: np.ndarray) -> np.ndarray:
    """For each node of a symmetric graph, the lowest node that it is connected to."""
    labels = np.arange(len(joined))
    while not np.array_equal(labels, lowest := np.minimum(labels, np.where(joined, labels, len(labels)).min(1))):
        labels = lowest
    return labels


def _most_doubtful(labels: np.ndarray, bonds: np.ndarray, trusted: int) -> int:
    """The smallest group that isn't trusted. Among equals, the one whose strongest bond to the others is weakest."""
    groups, sizes = np.unique(labels, return_counts=True)
    strongest = [bonds[labels == group].max() for group in groups]
    return groups[np.lexsort((strongest, sizes, groups < trusted))[0]]
