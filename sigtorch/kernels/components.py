"""Connected components of horizontal runs. Ink is sparse, so this beats labelling pixels on any device."""

import numpy as np

from sigtorch.kernels.jit import bare_kernel, helper


@helper
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


def label_runs(rows: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """For runs in raster order (`stops` exclusive), the index of the first run of each one's 8-connected component."""
    parents = np.arange(len(rows))
    _join(*(np.ascontiguousarray(values, np.int32) for values in (rows, starts, stops)), parents)
    return parents


@bare_kernel
def _join(rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, parents: np.ndarray) -> None:
    above = 0
    for run in range(len(rows)):
        if run and rows[run - 1] == rows[run] and stops[run - 1] == starts[run]:
            parents[run] = _root(parents, run - 1)
        while rows[above] < rows[run] - 1 or (rows[above] == rows[run] - 1 and stops[above] < starts[run]):
            above += 1
        other = above
        while rows[other] == rows[run] - 1 and starts[other] <= stops[run]:
            first, second = _root(parents, other), _root(parents, run)
            parents[max(first, second)] = min(first, second)
            other += 1
    for run in range(len(rows)):
        parents[run] = parents[parents[run]]
