"""Matches between pairs of signatures. They don't depend on the split, so a sweep computes each one once."""

import hashlib

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes import parts
from sigtorch.kernels.matching import POINTS, STRIDE, match


class PairMemory:
    """Holds up to `capacity` pairs, at about 0.7 kB each, and starts afresh when full."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._slots: dict[int, int] = {}
        self._matches = torch.empty(0, POINTS // STRIDE, dtype=torch.int32)

    def matches(self, rows: Tensor, sources: np.ndarray, targets: np.ndarray) -> Tensor:
        """(*sources.shape, patches) matches, for indices into these stroke features."""
        shape, sources, targets = sources.shape, sources.ravel(), targets.ravel()
        if len(sources) > self._capacity:
            return _computed(rows, sources, targets).unflatten(0, shape)
        if len(self._slots) + len(sources) > self._capacity:
            self._slots.clear()
        names = _names(rows)
        keys, known = (names[sources] + names[targets] * np.uint64(0x9E3779B97F4A7C15)).tolist(), len(self._slots)
        slots = np.array([self._slots.setdefault(key, len(self._slots)) for key in keys])
        if not len(self._matches):
            self._matches = rows.new_empty(self._capacity, POINTS // STRIDE, dtype=torch.int32)
        if (new := slots >= known).any():
            self._matches[torch.from_numpy(slots[new])] = _computed(rows, sources[new], targets[new])
        return self._matches.index_select(0, torch.from_numpy(slots).to(rows.device)).unflatten(0, shape)


def _computed(rows: Tensor, sources: np.ndarray, targets: np.ndarray) -> Tensor:
    order = targets.argsort()
    return match(parts(rows).patches, sources[order], targets[order])[torch.from_numpy(order.argsort())]


def _names(rows: Tensor) -> np.ndarray:
    """A signature is known by a hash of all but its patches, which is a fraction of its row."""
    summaries = torch.cat(parts(rows)[1:], 1).cpu().numpy()
    return np.frombuffer(b"".join(hashlib.sha256(summary).digest()[:8] for summary in summaries), np.uint64)
