"""Files to ink, and ink to features, as a stream: worker threads read and compute, and the caller's keeps the books."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import torch

from sigtorch.data.samples import Sample
from sigtorch.extraction.batches import BATCH_SIZES, BYTES_AT_ONCE, Task, gather
from sigtorch.extraction.computing import Computer
from sigtorch.extraction.guarding import evaluating
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.scans import ScanReader
from sigtorch.extraction.spool import Spool
from sigtorch.extraction.store import Store
from sigtorch.extraction.tables import Tables
from sigtorch.extraction.work import Extracted, Features, Options, Request
from sigtorch.imaging.conditions import Condition
from sigtorch.imaging.ink import Cleaning
from sigtorch.threads import Workers, workers

Advance = Callable[[int], object]  # told how many more samples are done
LOOKED_UP_AT_ONCE = 48


def extract(
    samples: Sequence[Sample],
    requests: Sequence[Request],
    options: Options,
    *,
    cleaning: Cleaning = Cleaning(),
    advance: Advance = lambda count: None,
) -> Extracted:
    """Each sample's ink and features. With no requests, only the ink."""
    extracted, spool = Extracted(options=options), Spool()

    def inks(job: _Job) -> Iterator[tuple[int, StoredInk]]:
        scans = ScanReader(cleaning, job.store).read([sample.source for sample in samples], job.pool)
        for index, scan in enumerate(scans):
            if isinstance(scan, str):
                extracted.failures[index] = scan
                advance(1)
            else:
                extracted.facts[index], extracted.inks[index] = scan.facts, spool.keep(scan.ink)
                yield index, scan.ink

    with _job(requests, options, cleaning, advance) as job:
        extracted.tables.update(job.features(inks(job), len(samples), None).tables)
    return extracted


def features_of(
    inks: Sequence[StoredInk],
    requests: Sequence[Request],
    options: Options,
    *,
    condition: Condition | None = None,
    cleaning: Cleaning = Cleaning(),
    advance: Advance = lambda count: None,
) -> Features:
    """The features of each ink, as it is or under a condition, whose result is cleaned with `cleaning`."""
    with _job(requests, options, cleaning, advance) as job:
        return job.features(enumerate(inks), len(inks), condition)


@dataclass(frozen=True)
class _Job:
    requests: Sequence[Request]
    options: Options
    cleaning: Cleaning
    advance: Advance
    store: Store | None
    pool: Workers

    def features(self, inks: Iterable[tuple[int, StoredInk]], length: int, condition: Condition | None) -> Features:
        """Tables of `length` rows, from inks that come with their row numbers."""
        backend = self.options.backend
        any_such_device = replace(backend, device=torch.device(backend.device.type))
        context = any_such_device, condition, condition and self.cleaning
        tables = Tables(length, self.requests, self.store, context)
        batches = gather(self._tasks(iter(inks), tables), self._batch_size(length), BYTES_AT_ONCE[backend.device.type])
        for pieces in self.pool.map(Computer(self.requests, backend, condition, self.cleaning).compute, batches):
            for computed in pieces:
                tables.take_computed(computed)
                self.advance(len(computed.tasks) + len(computed.lost))
        return tables.features

    def _tasks(self, inks: Iterator[tuple[int, StoredInk]], tables: Tables) -> Iterator[Task]:
        while some := dict(islice(inks, LOOKED_UP_AT_ONCE)):
            tasks = tables.take_stored(some)
            self.advance(len(some) - len(tasks))
            yield from tasks

    def _batch_size(self, length: int) -> int:
        device = self.options.backend.device.type
        size = self.options.batch_size or BATCH_SIZES[device]
        return size if device == "cuda" else min(size, math.ceil(length / self.pool.count))  # work for every thread


@contextmanager
def _job(requests: Sequence[Request], options: Options, cleaning: Cleaning, advance: Advance) -> Iterator[_Job]:
    device = options.backend.device
    with (
        options.open_store() as store,
        evaluating([request.extractor for request in requests], device),
        workers(spare=1 if device.type == "cuda" else 0) as pool,
    ):
        yield _Job(requests, options, cleaning, advance, store, pool)
