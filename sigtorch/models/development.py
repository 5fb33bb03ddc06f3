"""Development writers: those that a method may learn from, forgeries and all, and is then never tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.streaming import features_of
from sigtorch.extraction.work import Options, Request
from sigtorch.imaging.conditions import Condition
from sigtorch.imaging.ink import Cleaning
from sigtorch.kernels.backend import Backend


@dataclass(frozen=True, kw_only=True, eq=False)
class Development:
    """A row a scan, each set's in the order of their pixels' hashes. A forgery's writer is its victim."""

    name: str
    inks: Sequence[StoredInk]
    writers: np.ndarray  # numbered from 0, across all sets
    genuine: np.ndarray
    sets: np.ndarray  # which data set each scan is from, numbered from 0
    identities: np.ndarray
    fresh: np.ndarray  # the rows that no extractor has been trained on
    options: Options
    seed: int = 0
    cleaning: Cleaning = field(default_factory=Cleaning)
    requests: tuple[Request, ...] = ()  # set by the method that trains

    def __len__(self) -> int:
        return len(self.inks)

    @property
    def backend(self) -> Backend:
        return self.options.backend

    def subset(self, rows: np.ndarray) -> "Development":
        """The rows of a mask, or at some indices, with their writers numbered anew."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            inks=[self.inks[row] for row in rows],
            writers=np.unique(self.writers[rows], return_inverse=True)[1],
            genuine=self.genuine[rows],
            sets=self.sets[rows],
            identities=self.identities[rows],
            fresh=self.fresh[rows],
        )

    def features(self, rows: np.ndarray, condition: Condition | None = None) -> tuple[Tensor, np.ndarray]:
        """These rows' features side by side, on the host, and a mask of those that the condition left usable."""
        inks = [self.inks[row] for row in rows]
        found = features_of(inks, self.requests, self.options, condition=condition, cleaning=self.cleaning)
        table = torch.cat([torch.from_numpy(found.tables[request.name]).flatten(1) for request in self.requests], 1)
        return table, ~np.isin(np.arange(len(inks)), list(found.failures))
