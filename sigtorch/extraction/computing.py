"""One batch from ink to rows. Host threads unpack and pack side by side, and take turns on a GPU."""

import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.extraction.batches import Task
from sigtorch.extraction.guarding import call, wrong_output
from sigtorch.extraction.work import Request
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.conditions import Condition
from sigtorch.imaging.ink import Cleaning
from sigtorch.kernels.backend import Backend


@dataclass(frozen=True)
class Computed:
    """Each table of `rows` has a row for each of `tasks`. The condition left no signature in those `lost`."""

    tasks: list[Task]
    lost: list[Task]
    rows: dict[str, np.ndarray] = field(default_factory=dict)
    seconds: float = 0.0


class Computer:
    def __init__(
        self, requests: Sequence[Request], backend: Backend, condition: Condition | None, cleaning: Cleaning
    ) -> None:
        self._requests = {request.name: request for request in requests}
        self._backend, self._condition, self._cleaning = backend, condition, cleaning
        on_gpu = backend.device.type == "cuda"
        self._device_turn: AbstractContextManager[object] = threading.Lock() if on_gpu else nullcontext()

    def compute(self, tasks: list[Task]) -> list[Computed]:
        """In one piece, or in halves if the device runs out of memory."""
        try:
            with torch.no_grad():
                return [self._compute(tasks)]
        except torch.OutOfMemoryError:
            if len(tasks) == 1:
                raise SigtorchError(f"{self._backend.device} has too little free memory for one signature") from None
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        return self.compute(tasks[: len(tasks) // 2]) + self.compute(tasks[len(tasks) // 2 :])

    def _compute(self, tasks: list[Task]) -> Computed:
        started = time.perf_counter()
        inks = self._pixels(tasks)
        kept = [task for task, ink in zip(tasks, inks, strict=True) if ink is not None]
        lost = [task for task, ink in zip(tasks, inks, strict=True) if ink is None]
        if not kept:
            return Computed(kept, lost)
        batch = Batch([ink for ink in inks if ink is not None], self._backend)
        seconds = time.perf_counter() - started
        with self._device_turn:
            started = time.perf_counter()
            rows = _to_host({name: call(self._requests[name], batch) for name in tasks[0].lacking})
            del batch  # its tensors would crowd the next one
            seconds += time.perf_counter() - started
        for name, values in rows.items():
            if values.dtype.kind == "f" and not np.isfinite(values).all():
                raise wrong_output(self._requests[name], "the extractor returned NaN or infinity")
        return Computed(kept, lost, rows, seconds)

    def _pixels(self, tasks: list[Task]) -> Sequence[np.ndarray | None]:
        inks = [task.ink.pixels() for task in tasks]
        if self._condition is None:
            return inks
        return self._condition(inks, [task.ink.seed for task in tasks], self._backend.device, self._cleaning)


def _to_host(tables: dict[str, Tensor]) -> dict[str, np.ndarray]:
    """Whatever is on a GPU comes back in one copy, since each waits for the device."""
    away = {name: table for name, table in tables.items() if table.device.type != "cpu"}
    if away:
        as_bytes = [table.contiguous().view(-1).view(torch.uint8) for table in away.values()]
        pieces = torch.cat(as_bytes).cpu().split([len(piece) for piece in as_bytes])
        tables = tables | {
            name: piece.clone().view(table.dtype).view(table.shape)  # a clone, because a wider type must be aligned
            for (name, table), piece in zip(away.items(), pieces, strict=True)
        }
    return {name: table.numpy() for name, table in tables.items()}
