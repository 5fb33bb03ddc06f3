"""The store's files. A pack holds many checksummed entries after an index, and never changes once it has its name.

So jobs share packs without locks, which a cluster's file system may not honour.
"""

import re
import secrets
import struct
import time
import zlib
from collections.abc import Iterator, Mapping
from io import RawIOBase
from pathlib import Path
from typing import NamedTuple

from sigtorch.storage import write_whole

KEY_SIZE = 16
_MAGIC = b"sigtorch pack 1\n"
_NAME = re.compile(r"(?P<stem>(?P<kind>[a-z]+)-[0-9a-f-]+)-(?P<checksum>[0-9a-f]{8})\.pack")
_HEAD = struct.Struct(f"<{len(_MAGIC)}sQ")  # and the number of entries
_INDEX_ROW = struct.Struct(f"<{KEY_SIZE}sII")  # key, size, checksum


class Entry(NamedTuple):
    pack: Path
    offset: int
    size: int
    checksum: int


def new_pack(folder: Path, shelf: str) -> Path:
    """Names sort by age, so that an entry made in place of a damaged one is the one found."""
    stem = f"{shelf}-{time.time_ns():016x}{secrets.token_hex(4)}"
    return folder / f"{stem}-{zlib.crc32(stem.encode()):08x}.pack"


def kind_of(name: str) -> str | None:
    """What a pack holds, or None if the name is no pack's. It ends in its own checksum, so it can be no accident."""
    found = _NAME.fullmatch(name)
    return found["kind"] if found and int(found["checksum"], 16) == zlib.crc32(found["stem"].encode()) else None


def pack_size(contents: Mapping[bytes, bytes]) -> int:
    return _HEAD.size + sum(_INDEX_ROW.size + len(content) for content in contents.values())


def write_pack(pack: Path, contents: Mapping[bytes, bytes]) -> None:
    index = [_INDEX_ROW.pack(key, len(content), _checksum(key, content)) for key, content in contents.items()]
    write_whole(pack, b"".join([_HEAD.pack(_MAGIC, len(contents)), *index, *contents.values()]), private=True)


def read_index(pack: Path) -> Iterator[tuple[bytes, Entry]]:
    """Each key with its entry, as far as the file is whole. Nothing, if it has gone."""
    try:
        with pack.open("rb") as file:
            length = pack.stat().st_size
            magic, count = _HEAD.unpack(file.read(_HEAD.size))
            offset = _HEAD.size + count * _INDEX_ROW.size
            if magic != _MAGIC or offset > length:
                return
            for key, size, checksum in _INDEX_ROW.iter_unpack(file.read(offset - _HEAD.size)):
                if offset + size <= length:
                    yield key, Entry(pack, offset, size, checksum)
                offset += size
    except (OSError, struct.error):
        return


def read_entries(file: RawIOBase, entries: Mapping[bytes, Entry]) -> Iterator[tuple[bytes, memoryview]]:
    """Each key with its content, unless that is damaged. Entries that follow one another take a single read."""
    ordered = sorted(entries.items(), key=lambda item: item[1].offset)
    ends = {entry.offset: entry.offset + entry.size for entry in entries.values() if entry.size}
    start = stop = 0
    span = memoryview(b"")
    for key, entry in ordered:
        if entry.offset >= stop:
            start = stop = file.seek(entry.offset)
            while stop in ends:
                stop = ends[stop]
            span = memoryview(file.read(stop - start))
        content = span[entry.offset - start :][: entry.size]
        if _checksum(key, content) == entry.checksum:
            yield key, content


def _checksum(key: bytes, content: bytes | memoryview) -> int:
    return zlib.crc32(content, zlib.crc32(key))
