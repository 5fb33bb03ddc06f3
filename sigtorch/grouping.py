"""Counting within groups, such as a writer's samples."""

import numpy as np


def places(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each item's position within its group, counting from 0 in ascending `order`."""
    by_group = np.lexsort((order, groups))
    positions = np.empty(len(groups), np.int64)
    positions[by_group] = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    return positions
