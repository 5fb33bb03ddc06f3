"""Gather inks into batches that keep the device busy and fit in its memory, whatever the number of threads."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sigtorch.extraction.inks import StoredInk

# On a CPU, what its caches hold. On a GPU, enough to pay for the launches: even the last batch has half as many.
BATCH_SIZES = {"cpu": 48, "cuda": 512}
BYTES_AT_ONCE = {"cpu": 256 << 20, "cuda": 3 << 30}
# An estimate of a batch's memory: the crops with their packed copies, and the scaled images with their views.
BYTES_A_PIXEL, BYTES_A_SCALED_PIXEL, USUAL_WIDTH = 4, 16, 384


@dataclass(frozen=True, slots=True)
class Task:
    """An ink, the row of the tables that it fills, and the names of the features that it still lacks."""

    row: int
    ink: StoredInk
    lacking: tuple[str, ...]


def gather(tasks: Iterable[Task], size: int, memory: int) -> Iterator[list[Task]]:
    """Batches of at most `size` tasks that lack the same features."""
    waiting: dict[tuple[str, ...], list[Task]] = defaultdict(list)
    for task in tasks:
        queue = waiting[task.lacking]
        queue.append(task)
        if len(queue) == 2 * size:  # half stay behind, so that the last few never make a batch alone
            yield from _fitting(queue[:size], memory)
            del queue[:size]
    for queue in waiting.values():
        half = math.ceil(len(queue) / 2)
        for batch in [queue] if len(queue) <= size else [queue[:half], queue[half:]]:
            yield from _fitting(batch, memory)


def _fitting(batch: list[Task], memory: int) -> Iterator[list[Task]]:
    """The batch, or parts of it that fit, with inks of like size together."""
    batch = sorted(batch, key=_bytes_needed)
    parts = np.cumsum([_bytes_needed(task) for task in batch]) // memory
    for part in np.unique(parts):
        yield [batch[index] for index in np.flatnonzero(parts == part)]


def _bytes_needed(task: Task) -> int:
    height, width = task.ink.shape
    return BYTES_A_PIXEL * height * width + BYTES_A_SCALED_PIXEL * USUAL_WIDTH**2 * height // width
