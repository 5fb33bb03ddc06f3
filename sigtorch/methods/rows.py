"""Features as a method reads them: rows of tables that stay on the host, copied to the device a chunk at a time."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.features import Extractor
from sigtorch.kernels.transfer import upload
from sigtorch.models import Coding


@dataclass(frozen=True, eq=False)
class FeatureKind:
    name: str
    extractor: Extractor
    coding: Coding | None = None
    settings: dict[str, Any] | None = None  # what the extractor was built from, if it was built from settings
    coding_settings: dict[str, Any] | None = None

    @property
    def learns(self) -> bool:
        """Whether its coding depends on the rows that it is fitted on."""
        return self.coding is not None and not getattr(self.coding, "fixed", False)


class Memo(dict[Hashable, Any]):
    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self:
            self[key] = make()
        return self[key]


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows `indices` of `tables`, which are keyed by the names of their kinds; all rows if there are no indices.

    Methods that are given the same `Rows` share its codings. `shared` promises that references and probes are all rows
    of these same tables, so that a classifier can keep there what it works out about them.
    """

    tables: Mapping[str, np.ndarray]
    indices: np.ndarray | None = None
    shared: Memo | None = None
    memo: Memo = field(default_factory=Memo, init=False)

    def __len__(self) -> int:
        return len(next(iter(self.tables.values())) if self.indices is None else self.indices)

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each distinct row first occurs, and which of them each position holds: pairs name a row many times."""
        return np.unique(self.numbers(np.arange(len(self))), return_index=True, return_inverse=True)[1:]

    def select(self, positions: np.ndarray) -> "Rows":
        return Rows(self.tables, self.numbers(positions), self.shared)

    def numbers(self, positions: np.ndarray) -> np.ndarray:
        return positions if self.indices is None else self.indices[positions]

    def values(self, kind: FeatureKind, positions: np.ndarray, device: torch.device) -> Tensor:
        return upload(self.tables[kind.name][self.numbers(positions)], device)
