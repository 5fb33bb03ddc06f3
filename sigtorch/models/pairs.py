"""Work that doesn't depend on the split, such as matching two signatures, kept so that a sweep does it once."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

GROWTH = 8  # rows that are never written cost a host nothing, and copying into new ones is slow


class Memory:
    """Tensors with a row for each key. They grow as needed, and start afresh rather than pass `capacity` rows."""

    def __init__(self, capacity: int) -> None:
        self.columns: list[Tensor] = []
        self._capacity = capacity
        self._keys, self._slots = np.empty(0, np.int64), np.empty(0, np.int64)

    def slots(self, keys: np.ndarray, compute: Callable[[np.ndarray], Sequence[Tensor]]) -> np.ndarray:
        """The keys' rows in `columns`, until the next call. `compute` gives the columns of some sorted, new keys."""
        places = self._keys.searchsorted(keys)
        known = self._keys.take(places, mode="clip") == keys if len(self._keys) else np.zeros(keys.shape, bool)
        if known.all():
            return self._slots[places]
        new = np.unique(keys[~known])
        if len(self._keys) + len(new) > self._capacity:
            self._keys, self._slots, new = self._keys[:0], self._slots[:0], np.unique(keys)
        self._append(new, compute(new))
        return self._slots[self._keys.searchsorted(keys)]

    def _append(self, keys: np.ndarray, values: Sequence[Tensor]) -> None:
        start, stop = len(self._keys), len(self._keys) + len(keys)
        if not self.columns or stop > len(self.columns[0]):
            rows = max(stop, min(GROWTH * stop, self._capacity))
            grown = [value.new_empty(rows, *value.shape[1:]) for value in values]
            for larger, column in zip(grown, self.columns, strict=False):
                larger[:start] = column[:start]
            self.columns = grown
        for column, value in zip(self.columns, values, strict=True):
            column[start:stop] = value
        places = self._keys.searchsorted(keys)
        self._keys = np.insert(self._keys, places, keys)
        self._slots = np.insert(self._slots, places, np.arange(start, stop))
