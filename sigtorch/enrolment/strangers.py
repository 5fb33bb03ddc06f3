"""One writer's references in groups, which shows a misfiled scan, or a second style."""

from dataclasses import dataclass, replace

import numpy as np

from sigtorch.enrolment.gists import likeness
from sigtorch.enrolment.resemblance import WIDE, Judge
from sigtorch.enrolment.scans import Scans

# For the last two of more scans, none of which had a fellow: that is oftener a variable hand than several people.
WIDEST = replace(WIDE, distance_to_one=1.4)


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
    groups = _connected(joined)
    apart: list[list[int]] = []
    while len(groups) > 1:
        rows = [row for group in groups for row in group]
        # The smallest group that isn't trusted; among equals, the one that is least like the rest.
        bonds = [alike[group][:, np.setdiff1d(rows, group)].max() for group in groups]
        place = min(range(len(groups)), key=lambda at: (groups[at][0] < trusted, len(groups[at]), bonds[at]))
        group = groups.pop(place)
        others = [row for other in groups for row in other]
        nearest, neighbour = np.unravel_index(alike[group][:, others].argmax(), (len(group), len(others)))
        if judge.far(scans.select([group[nearest]]), scans.select(others), WIDEST if apart else WIDE)[0]:
            apart.append(group)
        else:
            next(other for other in groups if others[neighbour] in other).extend(group)
    if apart and not trusted and len(groups[0]) == 1:
        return Grouped(scans, [], groups + apart)
    return Grouped(scans, groups[0], apart)


def _connected(joined: np.ndarray) -> list[list[int]]:
    """The connected components of a symmetric graph, each in ascending order."""
    labels = np.arange(len(joined))
    while not np.array_equal(labels, lowest := np.minimum(labels, np.where(joined, labels, len(labels)).min(1))):
        labels = lowest
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
