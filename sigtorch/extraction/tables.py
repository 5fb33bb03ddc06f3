"""The tables of features, filled from the store where it has the rows and from batches where it hasn't."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from sigtorch.extraction.batches import Task
from sigtorch.extraction.computing import Computed
from sigtorch.extraction.guarding import wrong_output
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.keys import feature_fingerprint
from sigtorch.extraction.store import Shelf, Store, key_of
from sigtorch.extraction.work import Features, Request

# Rows that are computed faster than a modest disk or a network would give them back are not worth their space.
READ_BYTES_A_SECOND = 100e6
LOST = "no signature was left under the condition"


class Tables:
    """`context` is all else that the rows depend on, beside a request and an ink."""

    def __init__(self, length: int, requests: Sequence[Request], store: Store | None, context: object) -> None:
        self.features = Features()
        self._length, self._requests = length, {request.name: request for request in requests}
        self._shelves: dict[str, Shelf] = {
            request.name: store.shelf("features", fingerprint)
            for request in requests
            if store and (fingerprint := feature_fingerprint(request.extractor, request.settings, context))
        }

    def take_stored(self, inks: Mapping[int, StoredInk]) -> list[Task]:
        """Fill in those of these rows that the store has, and return what is left to do."""
        keys = {row: key_of(ink.to_bytes()) for row, ink in inks.items()} if self._shelves else {}
        stored = {name: shelf.read(keys.values()) for name, shelf in self._shelves.items()}
        tasks = []
        for row, ink in inks.items():
            lacking = []
            for name in self._requests:
                if name in stored and keys[row] in stored[name]:
                    values = _from_entry(stored[name][keys[row]])
                    self._table(name, values)[row] = values
                else:
                    lacking.append(name)
            if lacking:
                tasks.append(Task(row, ink, tuple(lacking)))
        return tasks

    def take_computed(self, computed: Computed) -> None:
        self.features.failures.update({task.row: LOST for task in computed.lost})
        for name, rows in computed.rows.items():
            self._table(name, rows[0])[[task.row for task in computed.tasks]] = rows
        seconds_to_read = sum(rows.nbytes for rows in computed.rows.values()) / READ_BYTES_A_SECOND
        if self._shelves and computed.seconds > seconds_to_read:
            keys = [key_of(task.ink.to_bytes()) for task in computed.tasks]
            for name in computed.rows.keys() & self._shelves.keys():
                for key, values in zip(keys, computed.rows[name], strict=True):
                    self._shelves[name].add(key, _to_entry(values))

    def _table(self, name: str, row: np.ndarray) -> np.ndarray:
        if name not in self.features.tables:
            self.features.tables[name] = np.zeros((self._length, *row.shape), row.dtype)
        table = self.features.tables[name]
        if (table.shape[1:], table.dtype) != (row.shape, row.dtype):
            forms = f"{table.shape[1:]} {table.dtype}, then {row.shape} {row.dtype}"
            raise wrong_output(self._requests[name], f"rows must have one shape and type; got {forms}")
        return table


def _to_entry(row: np.ndarray) -> bytes:
    """The length of its form, the form (type and shape) as text, and the values."""
    form = " ".join([row.dtype.str, *map(str, row.shape)]).encode()
    return bytes([len(form)]) + form + row.tobytes()


def _from_entry(entry: memoryview) -> np.ndarray:
    start = 1 + entry[0]
    dtype, shape = _form(bytes(entry[1:start]))
    return np.ndarray(shape, dtype, entry, start)


@lru_cache
def _form(text: bytes) -> tuple[np.dtype, tuple[int, ...]]:
    dtype, *shape = text.decode().split()
    return np.dtype(dtype), tuple(map(int, shape))
