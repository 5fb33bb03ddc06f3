"""The feature cache: one checksummed file an entry, renamed into place, so jobs can share it without locks."""

import hashlib
import logging
import os
import zlib
from pathlib import Path

import numpy as np

from sigtorch.storage import write_whole

log = logging.getLogger(__name__)


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sigtorch"


class Cache:
    """With no folder, nothing is kept. A missing, damaged or misplaced entry reads as None."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._writable = folder is not None

    def read(self, *key: object) -> bytes | None:
        if self.folder is None:
            return None
        name = _name(key)
        try:
            with open(f"{self.folder}/{name[:2]}/{name}", "rb", buffering=0) as file:
                entry = file.read()
        except OSError:
            return None
        return entry[4:] if entry[:4] == _checksum(name, entry[4:]) else None

    def write(self, content: bytes, *key: object) -> None:
        if self.folder is not None and self._writable:
            name = _name(key)
            try:
                write_whole(self.folder / name[:2] / name, _checksum(name, content) + content)
            except OSError as error:
                self._writable = False
                log.warning("Going on without saving features: cannot write to %s (%s)", self.folder, error.strerror)

    def read_array(self, *key: object) -> np.ndarray | None:
        if (content := self.read(*key)) is None:
            return None
        header, _, values = content.partition(b"\n")
        dtype, *shape = header.decode().split()
        return np.frombuffer(values, dtype).reshape([int(size) for size in shape])

    def write_array(self, values: np.ndarray, *key: object) -> None:
        if self._writable:
            self.write(f"{values.dtype.str} {' '.join(map(str, values.shape))}\n".encode() + values.tobytes(), *key)


def _name(key: tuple[object, ...]) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:40]


def _checksum(name: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4)
