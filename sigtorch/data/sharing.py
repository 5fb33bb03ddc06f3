"""A sheet is hashed and decoded once for all of its boxes, whichever threads ask for them."""

import hashlib
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from sigtorch.data.decode import decode
from sigtorch.data.pixels import reading
from sigtorch.errors import UnusableImage

_PAGES_KEPT = 4  # a data set lists a page's boxes together, so threads are never far apart
_DIGESTS_KEPT = 1024
_LOOKING_UP = threading.Lock()


class _Once[T]:
    """Work that the first caller does while the others wait."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work, self._lock = work, threading.Lock()
        self._done: list[T] = []

    def result(self) -> T:
        with self._lock:
            if not self._done:
                self._done.append(self._work())
            return self._done[0]


def file_digest(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise UnusableImage(f"cannot be read: {error.strerror}") from None


def shared_digest(path: Path) -> bytes:
    with _LOOKING_UP:
        digest = _digest(path, _version(path))
    return digest.result()


def shared_page(path: Path, page: int | None) -> tuple[np.ndarray, str]:
    with _LOOKING_UP:
        pixels = _page(path, _version(path), page)
    return pixels.result()


def _version(path: Path) -> tuple[int, ...]:
    with reading():
        status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(_DIGESTS_KEPT)
def _digest(path: Path, version: tuple[int, ...]) -> _Once[bytes]:
    return _Once(lambda: file_digest(path))


@lru_cache(_PAGES_KEPT)
def _page(path: Path, version: tuple[int, ...], page: int | None) -> _Once[tuple[np.ndarray, str]]:
    return _Once(lambda: decode(path, page))
