"""The simulated device's books: where each tensor lives, and what was launched, copied and waited for."""

import sys
import threading
import weakref
from collections import Counter
from pathlib import Path

import torch

import sigtorch

PINNED = "pinned"
PACKAGE = f"{Path(sigtorch.__file__).parent}/"
STAGES = {
    **dict.fromkeys(("extraction", "imaging", "features"), "extract"),
    **dict.fromkeys(("evaluation", "models", "enrolment"), "evaluate"),
    "training": "train",
}

_places = {}  # by storage, so that views follow; and for the process, because caches outlive one simulation


def _storage(tensor):
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage()


def place_of(tensor):
    """A CUDA device, PINNED, or None for ordinary host memory."""
    return _places.get(_storage(tensor)._cdata)


def device_of(tensor):
    place = place_of(tensor)
    return place if isinstance(place, torch.device) else None


def _caller():
    """The stage that is running, and the innermost line of sigtorch."""
    frame, site = sys._getframe(), None
    while frame := frame.f_back:
        if (path := frame.f_code.co_filename).startswith(PACKAGE):
            path = path.removeprefix(PACKAGE)
            site = site or f"{path}:{frame.f_lineno}"
            if stage := STAGES.get(path.partition("/")[0]):
                return stage, site
    return "other", site


class Log:
    """Counts of launch, triton, blocking, upload, download, upload_bytes, download_bytes and out_of_memory.

    A torch operator counts as one launch, though a few, such as sorts, take several. A blocking call makes the host
    wait for the device: that is every copy but a `non_blocking` one to or from pinned memory, and every value read.
    """

    def __init__(self, memory):
        self.memory, self.live_bytes, self.peak_bytes = memory, 0, 0
        self.triton_launches = {}  # the last of each kernel, by its name and its boolean arguments
        self._counts, self._failures, self._lock = Counter(), {}, threading.RLock()

    def count(self, what, stage=None):
        """In one stage (extract, evaluate, train or other), or in all."""
        return sum(count for key, count in self._counts.items() if key[0] == what and stage in (None, key[1]))

    def busiest(self, what, lines=10):
        """The lines of sigtorch that did most of it."""
        return Counter({key[1:]: count for key, count in self._counts.items() if key[0] == what}).most_common(lines)

    def clear(self):
        self._counts.clear()

    def run_out_of_memory(self, stage, *, after=0, times=1):
        """Let `after` more launches of a stage pass, and fail the `times` that follow."""
        self._failures[stage] = [False] * after + [True] * times

    def add(self, what, amount=1):
        stage, site = _caller()
        with self._lock:
            self._counts[what, stage, site] += amount
        return stage

    def launch(self, count=1):
        failures = self._failures.get(self.add("launch", count))
        if failures and failures.pop(0):
            self._fail()

    def copy(self, source, target, non_blocking):
        direction = "upload" if device_of(target) else "download"
        self.add(direction)
        self.add(f"{direction}_bytes", source.nbytes)
        if not (non_blocking and place_of(source) and place_of(target)):
            self.add("blocking")

    def place(self, tensor, place):
        storage = _storage(tensor)
        if place and storage._cdata not in _places:
            size = 0 if place == PINNED else storage.nbytes()
            with self._lock:
                if self.live_bytes + size > self.memory:
                    self._fail()
                self.live_bytes += size
                self.peak_bytes = max(self.peak_bytes, self.live_bytes)
            _places[storage._cdata] = place
            weakref.finalize(storage, self._free, storage._cdata, size)
        return tensor

    def _free(self, key, size):
        del _places[key]
        with self._lock:
            self.live_bytes -= size

    def _fail(self):
        self.add("out_of_memory")
        raise torch.OutOfMemoryError("CUDA out of memory (simulated)")
