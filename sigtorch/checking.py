"""The same work on two backends, compared and timed: what `sigtorch check` reports."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from sigtorch.data.samples import Dataset, Kind, Sample
from sigtorch.errors import SigtorchError
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.streaming import extract, features_of
from sigtorch.extraction.work import Options
from sigtorch.kernels.backend import Backend
from sigtorch.launching.methods import make_method
from sigtorch.methods import Method, Rows

Tables = dict[str, np.ndarray]

METHODS = make_method, partial(make_method, "azzopardi", features="global+grid+texture"), partial(make_method, "fannas")
USUAL_A_WRITER = 8  # more are taken only when the writers run out
FEATURE_ROUNDING = 1e-5  # of a float feature's range. A byte may round the other way, and so differ by 1.
SCORE_ROUNDING = 1e-2  # of the scores' range: a feature's last digit can move a sample to another codeword


@dataclass(frozen=True)
class Comparison:
    """Times are for one scan."""

    work: str
    seconds: float
    reference_seconds: float
    agrees: bool
    result: str


def reference_for(backend: Backend) -> Backend:
    """The CPU's usual kernels, unless those are what is checked: then their definitions."""
    return Backend.choose("cpu", kernels="torch" if backend.family == "numba" else "auto")


def describe(backend: Backend) -> str:
    name = torch.cuda.get_device_name(backend.device) if backend.device.type == "cuda" else "the CPU"
    return f"{name} ({backend.family} kernels)"


@dataclass(frozen=True)
class Trial:
    inks: list[StoredInk]
    writers: np.ndarray
    reading: float  # seconds a scan
    backend: Backend
    reference: Backend

    @staticmethod
    def read(dataset: Dataset, scans: int, backend: Backend, reference: Backend) -> "Trial":
        if dataset.embeddings is not None:
            raise SigtorchError(f"{dataset.name} holds embeddings, and a check needs scans")
        samples, options = _some_genuine(dataset, scans), Options(backend=Backend.choose("cpu"))
        extract(samples[:2], [], options)  # compiles
        extracted, seconds = _timed(lambda: extract(samples, [], options))
        read = sorted(extracted.inks)
        writers = np.unique([samples[index].writer for index in read], return_inverse=True)[1]
        if (np.bincount(writers) > 2).sum() < 2:
            raise SigtorchError(f"{dataset.name}: a check needs two writers with three readable genuine scans each")
        return Trial([extracted.inks[index] for index in read], writers, seconds / len(samples), backend, reference)

    def comparisons(self) -> Iterator[Comparison]:
        """For each method: its features, and then its scores from the reference's features."""
        for make in METHODS:
            method = make()
            found, expected, times = self._on_both(self._features, make)
            yield _compared(f"ink to {method.features_name}", found, expected, times, FEATURE_ROUNDING)
            found, expected, times = self._on_both(partial(self._scores, expected), make)
            yield _compared(f"fit and score {method.classifier_name}", found, expected, times, SCORE_ROUNDING)

    def _on_both(
        self, work: Callable[[Method, Backend], Tables], make: Callable[[], Method]
    ) -> tuple[Tables, Tables, list[float]]:
        """Each run has a new method, which remembers nothing from the last."""
        results, times = [], []
        for backend in (self.backend, self.reference):
            if backend.family != "torch" or backend.device.type == "cuda":
                work(make(), backend)  # compiles kernels, and lets CUDA's libraries start
            result, seconds = _timed(partial(work, make(), backend))
            results.append(result)
            times.append(seconds / len(self.inks))
        return results[0], results[1], times

    def _features(self, method: Method, backend: Backend) -> Tables:
        return features_of(self.inks, method.requests, Options(backend=backend)).tables

    def _scores(self, tables: Tables, method: Method, backend: Backend) -> Tables:
        """Each writer's last scan is scored against every writer, whose other scans are the references."""
        is_probe = (np.diff(self.writers, append=-1) != 0) & (np.bincount(self.writers)[self.writers] > 1)
        fitted = method.fit(Rows(tables, np.flatnonzero(~is_probe)), self.writers[~is_probe], backend)
        return {"scores": fitted.score_all(Rows(tables, np.flatnonzero(is_probe)))}


def _some_genuine(dataset: Dataset, scans: int) -> list[Sample]:
    """Writer by writer, and of several writers even if few scans are wanted."""
    by_writer = defaultdict(list)
    for sample in dataset.samples:
        if sample.kind == Kind.GENUINE:
            by_writer[sample.writer].append(sample)
    each = max(min(USUAL_A_WRITER, scans // 2), math.ceil(scans / max(1, len(by_writer))))
    return [sample for own in by_writer.values() for sample in own[:each]][:scans]


def _timed[T](work: Callable[[], T]) -> tuple[T, float]:
    """Results come back to the host, so the device has finished too."""
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def _compared(work: str, found: Tables, expected: Tables, times: list[float], rounding: float) -> Comparison:
    largest, beyond = 0.0, []
    for name, values in expected.items():
        apart = float(np.abs(found[name].astype(np.float64) - values).max())
        allowed = rounding * float(np.ptp(values)) if values.dtype.kind == "f" else 1
        largest = max(largest, apart)
        if not apart <= allowed:
            beyond.append(f"{name} by up to {apart:.3g}")
    result = f"DIFFERENT: {', '.join(beyond)}" if beyond else f"within {largest:.2g}" if largest else "identical"
    return Comparison(work, times[0], times[1], not beyond, result)
