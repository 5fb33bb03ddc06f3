"""Whoever watches a sweep: a terminal, a caller who wants the scores, or nobody."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from sigtorch.data.samples import Dataset, Skipped
from sigtorch.evaluation.scores import Scores


class Watcher:
    """Told what happens, as it happens. This one only keeps the time, and passes scores on.

    Each of `listeners` gets every repeat's scores, under a name that no other row of the sweep has.
    """

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.rows: list[str] = []  # the names of the finished rows, in order
        self.listeners: list[Callable[[str, int, Scores], object]] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start

    def progress(self, description: str, total: int) -> AbstractContextManager[Callable[[int], object]]:
        return nullcontext(lambda count: None)

    def found(self, dataset: Dataset) -> None:
        pass

    def skipped(self, files: Sequence[Skipped]) -> None:
        pass
