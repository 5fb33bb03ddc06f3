"""Whoever watches a sweep: a terminal, a caller who wants the scores, or nobody."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sigtorch.data.samples import Skipped

if TYPE_CHECKING:
    from sigtorch.evaluation.scores import Scores


class Watcher:
    """Told what happens, as it happens. This one only keeps the time."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start

    @contextmanager
    def progress(self, description: str, total: int) -> Iterator[Callable[[int], object]]:
        yield lambda count: None

    def skipped(self, files: Sequence[Skipped]) -> None:
        pass

    def scored(self, row: str, repeat: int, scores: "Scores") -> None:
        """`row` is a name that no other row of the sweep has."""

    def scores_file(self, row: str) -> str:
        return ""

    def finished(self, rows: Sequence[str]) -> None:
        """One data set's rows, in the order of its results."""
