"""Random orders that follow from the seed and a sample's pixels, never from names or positions."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def stream(*parts: object) -> int:
    """A 63-bit seed for the named purpose."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1


def identity(digest: bytes) -> int:
    return int.from_bytes(digest[:8])


def lottery(identities: np.ndarray, *purpose: object) -> np.ndarray:
    """A uniform uint64 ticket for each uint64 identity (SplitMix64's finaliser). Sorting by it shuffles."""
    tickets = identities ^ np.uint64(stream(*purpose))
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        tickets = (tickets ^ tickets >> np.uint64(shift)) * np.uint64(multiplier)
    return tickets ^ tickets >> np.uint64(31)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, which plug-ins draw from, and leave the caller's as they were."""
    import torch

    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []):
        torch.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed % 2**32)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
