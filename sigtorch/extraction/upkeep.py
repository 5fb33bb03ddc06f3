"""What the store holds, and deleting it. Any other file in its folder is left alone."""

import os
import re
import stat
import time
import zlib
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sigtorch.extraction import packs
from sigtorch.storage import PARTIAL

PACKS = "packs"  # the folder, within the cache's
UNFINISHED, OLD = "unfinished", "old"  # kinds of file, beside the shelves' own
ABANDONED_SECONDS = 3600  # a pack takes far less to write, even between nodes whose clocks differ
_OLD_FOLDER, _OLD_ENTRY = re.compile("[0-9a-f]{2}"), re.compile("[0-9a-f]{40}")


@dataclass(frozen=True)
class Held:
    path: Path
    kind: str
    size: int
    last_used: float


def contents(cache: Path) -> list[Held]:
    return [*_pack_files(cache / PACKS), *_old_entries(cache)]


def clear(cache: Path) -> list[Held]:
    """Delete all of `contents`, and return it."""
    held = contents(cache)
    for file in held:
        file.path.unlink(missing_ok=True)
    for folder in {file.path.parent for file in held}:
        with suppress(OSError):  # it stays if anything else is in it
            folder.rmdir()
    return held


def make_room(folder: Path, limit: float, *, sparing: Set[Path]) -> bool:
    """Delete the least recently used packs until the rest fit in `limit` bytes. False, and none goes, if they can't."""
    files = []
    for file in _pack_files(folder):
        if file.kind != UNFINISHED:
            files.append(file)
        elif time.time() - file.last_used > ABANDONED_SECONDS:
            _evict(file)
    if sum(file.size for file in files if file.path in sparing) > limit:
        return False
    excess = sum(file.size for file in files) - limit
    for file in sorted(files, key=lambda file: file.last_used):
        if excess > 0 and file.path not in sparing:
            _evict(file)
            excess -= file.size
    return True


def _evict(file: Held) -> None:
    with suppress(OSError):  # another job was quicker, or the store is read-only
        file.path.unlink()


def _pack_files(folder: Path) -> Iterator[Held]:
    for name in _names(folder):
        if kind := packs.kind_of(name):
            yield from _held(folder / name, kind)
        elif PARTIAL.fullmatch(name):
            yield from _held(folder / name, UNFINISHED)


def _old_entries(cache: Path) -> Iterator[Held]:
    """Release 0.1.0 kept a file an entry, which began with a checksum of its name and the rest."""
    for prefix in filter(_OLD_FOLDER.fullmatch, _names(cache)):
        for name in _names(cache / prefix):
            if PARTIAL.fullmatch(name):
                yield from _held(cache / prefix / name, OLD)
            elif _OLD_ENTRY.fullmatch(name) and name.startswith(prefix):
                yield from (file for file in _held(cache / prefix / name, OLD) if _has_old_checksum(file.path))


def _has_old_checksum(path: Path) -> bool:
    with suppress(OSError):
        entry = path.read_bytes()
        return entry[:4] == zlib.crc32(entry[4:], zlib.crc32(path.name.encode())).to_bytes(4)
    return False


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _held(path: Path, kind: str) -> list[Held]:
    """The file, unless it has gone or is no plain file."""
    with suppress(OSError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode):
            return [Held(path, kind, status.st_size, status.st_mtime)]
    return []
