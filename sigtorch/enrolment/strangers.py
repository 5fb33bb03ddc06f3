"""One writer's references in groups, which shows a misfiled scan, or a second style."""

from dataclasses import dataclass

import numpy as np

from sigtorch.enrolment.gists import likeness
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.scans import Scans

# Set on the odd-numbered writers of the public sets; `python -m tests.benchmarks.decisions` measures what they yield.
ALIKE = 0.7  # the likeness of gists that joins two references with no closer look
STRANGER = -0.3  # the judge's score below which a group stands apart
STRANGER_TO_ONE = -0.5  # the same against a single reference, which says less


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
    joined = alike >= ALIKE
    joined[:trusted, :trusted] = True
    groups, apart = _connected(joined), []
    while len(groups) > 1:
        rows = [row for group in groups for row in group]
        # The smallest group that isn't trusted; among equals, the one that is least like the rest.
        bonds = [alike[np.ix_(group, np.setdiff1d(rows, group))].max() for group in groups]
        place = min(range(len(groups)), key=lambda at: (groups[at][0] < trusted, len(groups[at]), bonds[at]))
        group = groups.pop(place)
        others = [row for other in groups for row in other]
        nearest, neighbour = np.unravel_index(alike[np.ix_(group, others)].argmax(), (len(group), len(others)))
        score = judge.scores(scans.select([group[nearest]]), scans.select(others))[0]
        if score >= (STRANGER if len(others) > 1 else STRANGER_TO_ONE):
            next(other for other in groups if others[neighbour] in other).extend(group)
        else:
            apart.append(group)
    if apart and not trusted and len(groups[0]) == 1:
        return Grouped(scans, [], groups + apart)
    return Grouped(scans, groups[0], apart)


def _connected(joined: np.ndarray) -> list[list[int]]:
    """The connected components of a symmetric graph, each in ascending order."""
    labels = np.arange(len(joined))
    while not np.array_equal(labels, lowest := np.minimum(labels, np.where(joined, labels, len(labels)).min(1))):
        labels = lowest
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
