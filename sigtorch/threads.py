"""How many cores to use, and how to use them on a machine that is shared.

PyTorch splits each operation among threads that spin until the slowest is done, so one busy core stalls them all. Here
an operation runs on one thread, and whole pieces of work run side by side. Torch, Numba and Pillow release the GIL.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import torch

_chosen: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The count of the enclosing `using_threads`, or else torch's, within what the process may use. 1 in a worker."""
    return _chosen.get() or min(torch.get_num_threads(), usable_cores())


@contextmanager
def using_threads(count: int | None = None) -> Iterator[int]:
    """Within it each torch operation runs on one thread, and `parallel_map` on `count`."""
    count, torch_threads = count or thread_count(), torch.get_num_threads()
    token = _chosen.set(count)
    torch.set_num_threads(1)
    try:
        yield count
    finally:
        torch.set_num_threads(torch_threads)
        _chosen.reset(token)


def parallel_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in order. Items should be worth a millisecond or more each. Nested calls run in their caller."""
    with workers() as pool:
        return list(pool.map(function, items))


@dataclass(frozen=True)
class Workers:
    count: int
    executor: ThreadPoolExecutor

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Lazily and in order, with only enough items in flight to keep every thread busy."""
        if self.count == 1:
            yield from map(function, items)
            return
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self.executor.submit(function, item))
            while running and (running[0].done() or len(running) > 2 * self.count):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def workers(*, spare: int = 0) -> Iterator[Workers]:
    """A pool that several maps can share. `spare` threads are for work that waits on a device and uses no core."""
    with using_threads() as count:
        executor = ThreadPoolExecutor(count + spare, initializer=_start_worker, initargs=(torch.is_grad_enabled(),))
        try:
            yield Workers(count + spare, executor)
        finally:
            executor.shutdown(cancel_futures=True)


def _start_worker(grad_enabled: bool) -> None:
    _chosen.set(1)
    torch.set_num_threads(1)
    torch.set_grad_enabled(grad_enabled)


def usable_cores(root: Path = Path("/")) -> int:
    """The cores of the process's affinity, or its container's CPU limit if that is lower."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for group in _control_groups(root) if (quota := _quota(group)))])


def _control_groups(root: Path) -> Iterator[Path]:
    """The folders of the process's CPU control group and of those above it, any of which may set a limit."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):  # version 2 names no controllers
            group = Path(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / level for level in (group, *group.parents))


def _quota(group: Path) -> float | None:
    """In cores. No limit is written as `max` in version 2, and as -1 in version 1."""
    text = _text(group / "cpu.max") or f"{_text(group / 'cpu.cfs_quota_us')} {_text(group / 'cpu.cfs_period_us')}"
    match text.split():
        case [quota, period] if quota.isdigit():
            return int(quota) / int(period)
    return None


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
