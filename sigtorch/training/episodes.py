"""Which writers teach the encoder, and which of their scans make up a step."""

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.models.development import Development
from sigtorch.seeding import stream

GENUINE, FORGED = 3, 3  # scans of each writer in a step
HELD_OUT_EVERY = 5


def held_out(development: Development) -> np.ndarray:
    """A mask of the rows of every fifth writer. On the writers that it has learnt, the encoder looks too good.

    Each data set gives its share, and so do the writers with forgeries, and those with enough genuine scans.
    """
    writers, count = development.writers, development.writers.max() + 1
    forged = np.bincount(writers[~development.genuine], minlength=count) > 0
    scarce = np.bincount(writers[development.genuine], minlength=count) < GENUINE
    sets = development.sets[np.unique(writers, return_index=True)[1]]
    drawn = np.random.default_rng(stream("held out", development.seed)).permutation(count)
    return np.isin(writers, np.lexsort((drawn, sets, ~forged, scarce))[::HELD_OUT_EVERY])


class Episodes:
    """Draws from the rows of a mask. Where a writer has no forgeries, other writers' scans stand in for them."""

    def __init__(self, development: Development, rows: np.ndarray) -> None:
        self._rows, self._writers = np.flatnonzero(rows), development.writers
        order = self._rows[self._writers[self._rows].argsort(kind="stable")]
        groups = np.split(order, np.flatnonzero(np.diff(self._writers[order])) + 1)
        kinds = [(own[development.genuine[own]], own[~development.genuine[own]]) for own in groups]
        self._usable = [(genuine, forged) for genuine, forged in kinds if len(genuine) >= GENUINE]
        if len(self._usable) < 2:
            raise SigtorchError(
                f"The encoder needs at least {HELD_OUT_EVERY + 1} writers with {GENUINE} or more genuine signatures "
                f"each, since it holds a fifth of them out; {development.name} has too few."
            )

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """(count, GENUINE + FORGED) rows, a writer's genuine scans first."""
        writers = np.resize(random.permutation(len(self._usable)), count)
        return np.stack([self._episode(*self._usable[writer], random) for writer in writers])

    def _episode(self, genuine: np.ndarray, forged: np.ndarray, random: np.random.Generator) -> np.ndarray:
        if not len(forged):
            forged = self._rows[self._writers[self._rows] != self._writers[genuine[0]]]
        negatives = random.choice(forged, FORGED, replace=len(forged) < FORGED)
        return np.concatenate([random.choice(genuine, GENUINE, replace=False), negatives])
