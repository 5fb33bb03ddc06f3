"""Writers from the links of a pairs list, where its paths name none."""

from collections import defaultdict

import numpy as np

from sigtorch.data.layouts import Place
from sigtorch.data.samples import Kind


def contradictions(links: np.ndarray, genuine: np.ndarray) -> int:
    """How many pairs aren't genuine, though a chain of genuine pairs joins their scans."""
    groups = _groups(links, genuine)[links[~genuine]]
    return int((groups[:, 0] == groups[:, 1]).sum())


def places_from_links(links: np.ndarray, genuine: np.ndarray, marked: np.ndarray) -> list[Place]:
    """Scans that genuine pairs join are one writer's.

    A scan in no genuine pair is a forgery of the one writer that it is set against. Set against several, it is a
    stranger's own signature, unless its path is `marked` as a forgery's.
    """
    groups = _groups(links, genuine)
    signed = np.isin(np.arange(len(marked)), links[genuine])
    claimed = defaultdict(list)
    for first, second in links[~genuine].tolist():
        for probe, reference in ((second, first), (first, second)):
            if not signed[probe] and (signed[reference] or (marked[probe] and not marked[reference])):
                claimed[probe].append(groups[reference])
    writers = {group: f"writer {number}" for number, group in enumerate(np.unique(groups).tolist(), 1)}
    places = []
    for scan in range(len(marked)):
        forged = len(set(claimed[scan])) == 1 or bool(marked[scan] and not signed[scan])
        group = claimed[scan][0] if forged and claimed[scan] else groups[scan]
        places.append(Place(writers[group], Kind.SKILLED if forged else Kind.GENUINE))
    return places


def _groups(links: np.ndarray, genuine: np.ndarray) -> np.ndarray:
    """A number for each scan, shared by those that genuine pairs join."""
    from scipy.sparse import coo_array, csgraph

    scans = int(links.max()) + 1
    graph = coo_array((np.ones(genuine.sum()), tuple(links[genuine].T)), shape=(scans, scans))
    return csgraph.connected_components(graph, directed=False)[1]
