"""What extraction is asked for, and what it gives back."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.scans import Facts
from sigtorch.extraction.store import DEFAULT_LIMIT_GB, Store
from sigtorch.features import Extractor
from sigtorch.kernels.backend import Backend


@dataclass(frozen=True)
class Request:
    """One table of features."""

    name: str
    extractor: Extractor
    settings: object = None  # whatever the extractor was built from, for the store's key


@dataclass(frozen=True, kw_only=True)
class Options:
    backend: Backend
    cache: Path | None = None  # the store's folder; with none, nothing is kept
    cache_limit_gb: float = DEFAULT_LIMIT_GB
    batch_size: int | None = None  # the most in a batch; by default, what suits the device

    def __post_init__(self) -> None:
        limit = self.cache_limit_gb
        if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit > 0:
            raise SigtorchError(f"cache_limit_gb must be a number above 0; got {limit!r}. To keep nothing: cache=false")

    def open_store(self) -> AbstractContextManager[Store | None]:
        return Store(self.cache, self.cache_limit_gb) if self.cache else nullcontext()


@dataclass(frozen=True)
class Features:
    """A table a request, with a row an ink. An ink that a condition left no signature in has a failure, and zeros."""

    tables: dict[str, np.ndarray] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Extracted:
    """Everything is indexed by sample. A sample has either facts and ink, or a failure and rows of zeros."""

    facts: dict[int, Facts] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    inks: dict[int, StoredInk] = field(default_factory=dict)
    tables: dict[str, np.ndarray] = field(default_factory=dict)
    options: Options | None = None  # that it was made with, so that screening uses the same store
