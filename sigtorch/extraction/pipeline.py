"""Stream samples through decoding and feature extraction on a pool of threads.

Each thread takes a chunk from files to features. Pillow, Numba and torch release the GIL, so on a CPU the threads run
side by side; with a GPU they take turns on the device while the others decode.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sigtorch.data.samples import Sample, Source, array_digest
from sigtorch.errors import SigtorchError, UnusableImage
from sigtorch.extraction.batching import batches, extract_batch
from sigtorch.extraction.cache import Cache
from sigtorch.extraction.fingerprint import engine_fingerprint, extractor_fingerprint
from sigtorch.extraction.scans import Facts
from sigtorch.features import Extractor
from sigtorch.imaging.frames import Frames
from sigtorch.imaging.ink import Cleaning, find_ink
from sigtorch.kernels.backend import Backend

BATCH_SIZES = {"cpu": 48, "cuda": 192}


class Request(NamedTuple):
    """One table of features. With `squeezed`, the samples chosen as framed are squeezed first."""

    name: str
    extractor: Extractor
    settings: object = None  # whatever the extractor was built from, for the cache's key
    squeezed: bool = False


@dataclass(frozen=True, kw_only=True)
class Options:
    backend: Backend
    cache: Path | None = None
    despeckle: bool = True
    frames: Frames = field(default_factory=Frames)
    batch_size: int | None = None


@dataclass(frozen=True)
class Extracted:
    """Everything is indexed by sample. A sample has either facts or a failure."""

    facts: dict[int, Facts] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    inks: dict = field(default_factory=dict)
    squeezed: set[int] = field(default_factory=set)
    tables: dict[tuple[str, bool], np.ndarray] = field(default_factory=dict)  # by a request's name and `squeezed`


def extract(
    samples: Sequence[Sample],
    requests: Sequence[Request],
    options: Options,
    advance: Callable[[int], object] = lambda count: None,
) -> Extracted:
    job, threads = _Job(samples, requests, options), torch.get_num_threads()
    chunks = list(job.chunks(threads))
    if len(chunks) == 1:
        advance(job.process(chunks[0]))
        return job.extracted
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for future in as_completed([pool.submit(job.process, chunk) for chunk in chunks]):
            advance(future.result())
    finally:
        job.stopped.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
    return job.extracted


class _Job:
    def __init__(self, samples: Sequence[Sample], requests: Sequence[Request], options: Options) -> None:
        self.samples, self.requests, self.options = samples, requests, options
        self.extracted, self.cache, self.stopped = Extracted(), Cache(options.cache), threading.Event()
        self.simulating = any(request.squeezed for request in requests)
        self.batch_size = options.batch_size or BATCH_SIZES[options.backend.device.type]
        self.table_lock = threading.Lock()
        self.device_turn = threading.Lock() if options.backend.device.type == "cuda" else nullcontext()
        self.extractors = {request.name: request.extractor for request in requests}
        backend = options.backend.device.type, options.backend.names, options.despeckle
        self.keys = {
            request.name: repr((extractor_fingerprint(request.extractor, request.settings), backend))
            for request in requests
            if options.cache
        }

    def chunks(self, threads: int) -> Iterator[list[list[int]]]:
        """Lists of groups. Frames are dealt within one writer and kind, so those samples stay together."""
        groups: dict[object, list[int]] = defaultdict(list)
        for index, sample in enumerate(self.samples):
            groups[(sample.writer, sample.kind) if self.simulating else index].append(index)
        chunk, size, left = [], 0, len(self.samples)
        for group in groups.values():
            chunk.append(group)
            size += len(group)
            # Chunks shrink towards the end, so that the threads finish together.
            if size >= min(self.batch_size, max(left / threads / 2, min(8, len(self.samples) / threads))):
                yield chunk
                chunk, size, left = [], 0, left - size
        if chunk:
            yield chunk

    def process(self, chunk: list[list[int]]) -> int:
        wanted: dict[tuple[str, ...], list[tuple[int, bool, np.ndarray]]] = defaultdict(list)
        for group in chunk:
            for index, scan in self._read(group).items():
                try:
                    for squeeze, names in self._missing(index).items():
                        ink = self.options.frames.squeeze(scan.ink(), scan.facts.digest) if squeeze else scan.ink()
                        wanted[names].append((index, squeeze, ink))
                except UnusableImage as error:
                    raise SigtorchError(f"{self.samples[index].key}: {error}") from None
        for names, jobs in wanted.items():
            self._compute(names, jobs)
        return sum(map(len, chunk))

    def _read(self, group: list[int]) -> dict[int, "Scan"]:
        scans = {}
        for index in group:
            if self.stopped.is_set():
                return {}
            try:
                scans[index] = Scan(self.samples[index].source, self.cache, despeckle=self.options.despeckle)
                self.extracted.facts[index] = scans[index].facts
            except UnusableImage as error:
                self.extracted.failures[index] = str(error)
        if self.simulating:
            framed = self.options.frames.choose({scan.facts.digest for scan in scans.values()})
            self.extracted.squeezed.update([index for index, scan in scans.items() if scan.facts.digest in framed])
        return scans

    def _missing(self, index: int) -> dict[bool, tuple[str, ...]]:
        """Take what the cache has. Returns the other features' names, by whether the ink must be squeezed."""
        missing: dict[bool, dict[str, None]] = defaultdict(dict)
        for request in self.requests:
            squeeze = self._squeezes(request, index)
            if (row := self.cache.read_array(*self._key(request.name, index, squeeze))) is None:
                missing[squeeze][request.name] = None
            else:
                self._table(request, row)[index] = row
        return {squeeze: tuple(names) for squeeze, names in missing.items()}

    def _compute(self, names: tuple[str, ...], jobs: list[tuple[int, bool, np.ndarray]]) -> None:
        inks, backend = [ink for _, _, ink in jobs], self.options.backend
        for batch in batches(inks, self.batch_size, backend.device):
            with self.device_turn:
                if self.stopped.is_set():
                    return
                extractors = {name: self.extractors[name] for name in names}
                tables = extract_batch([inks[position] for position in batch], extractors, backend)
            for name, rows in tables.items():
                for position, row in zip(batch, rows, strict=True):
                    index, squeeze, _ = jobs[position]
                    self.cache.write_array(row, *self._key(name, index, squeeze))
                    for request in self.requests:
                        if request.name == name and self._squeezes(request, index) == squeeze:
                            self._table(request, row)[index] = row

    def _squeezes(self, request: Request, index: int) -> bool:
        return request.squeezed and index in self.extracted.squeezed

    def _key(self, name: str, index: int, squeeze: bool) -> tuple[object, ...]:
        return self.keys.get(name), self.extracted.facts[index].digest, squeeze and self.options.frames

    def _table(self, request: Request, row: np.ndarray) -> np.ndarray:
        key = request.name, request.squeezed
        with self.table_lock:
            if key not in self.extracted.tables:
                self.extracted.tables[key] = np.zeros((len(self.samples), *row.shape), row.dtype)
        table = self.extracted.tables[key]
        if table.shape[1:] != row.shape:
            raise SigtorchError(
                f"features {request.name}: rows must have one shape; got {table.shape[1:]}, {row.shape}"
            )
        return table


class Scan:
    """Decodes its source only if the cache doesn't know the file, or when its ink is asked for."""

    def __init__(self, source: Source, cache: Cache, *, despeckle: bool) -> None:
        self._source, self._despeckle = source, despeckle
        self._ink: np.ndarray | None = None
        key = (engine_fingerprint(), despeckle, source.identity()) if cache.folder else ()
        if entry := cache.read(*key):
            self.facts = Facts(entry[:32], *json.loads(entry[32:]))
        else:
            self._ink, self.facts = self._read()
            cache.write(self.facts.digest + json.dumps(astuple(self.facts)[1:-1]).encode(), *key)

    def ink(self) -> np.ndarray:
        if self._ink is None:
            ink, facts = self._read()
            if facts != self.facts:
                raise UnusableImage("changed while it was being read")
            self._ink = ink
        return self._ink

    def _read(self) -> tuple[np.ndarray, Facts]:
        grey, stored_as = self._source.decode()
        ink = find_ink(grey, Cleaning(despeckle=self._despeckle))
        return ink.pixels, Facts(array_digest(grey), ink.paper, ink.contrast, grey.shape[1], len(grey), stored_as)
