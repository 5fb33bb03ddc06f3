"""Keeps a large data set's ink out of memory, in a private file that has no name and goes when its ink does."""

import tempfile
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO

from sigtorch.extraction.inks import StoredInk

BYTES_IN_MEMORY = 128 << 20  # about 10,000 scans at 300 dpi


class Spool:
    def __init__(self) -> None:
        self._room = BYTES_IN_MEMORY
        self._lock = threading.Lock()

    def keep(self, ink: StoredInk) -> StoredInk:
        """The same ink, which past the first `BYTES_IN_MEMORY` is read from the file at each use."""
        content = ink.to_bytes()
        self._room -= len(content)
        if self._room < 0:
            with suppress(OSError), self._lock:  # with no room on disk, it stays in memory
                offset = self._file.seek(0, 2)
                if self._file.write(content) == len(content):
                    return replace(ink, content=_Spooled(self, offset, len(content)))
        return ink

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the spool)
        weakref.finalize(self, file.close)
        return file


@dataclass(frozen=True, slots=True)
class _Spooled:
    spool: Spool
    offset: int
    size: int

    def __bytes__(self) -> bytes:
        return self.spool.read(self.offset, self.size)
