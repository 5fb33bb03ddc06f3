"""The store of ink and features: shelves of packs in one private folder, within a size limit."""

import hashlib
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from sigtorch.extraction import packs
from sigtorch.extraction.upkeep import PACKS, make_room

log = logging.getLogger(__name__)

DEFAULT_LIMIT_GB = 10.0
PACK_BYTES = 16 << 20  # the grain of eviction
SAVE_SECONDS = 2.0  # the most work that a killed run loses


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "sigtorch"


def key_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[: packs.KEY_SIZE]


class Store:
    """One job's use of the store. What its shelves were given is saved on the way out, also after an error."""

    def __init__(self, cache: Path, limit_gb: float = DEFAULT_LIMIT_GB) -> None:
        self.folder, self.limit = cache / PACKS, limit_gb * 1e9
        # Never evicted by this job: a data set larger than the limit would push out each pack before its next use.
        self.used: set[Path] = set()
        self._shelves: list[Shelf] = []
        self._saving = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for shelf in self._shelves:
            shelf.save()
        if not make_room(self.folder, self.limit, sparing=self.used):  # the limit has been lowered
            make_room(self.folder, self.limit, sparing=set())

    def shelf(self, kind: str, fingerprint: str) -> "Shelf":
        """The entries that were made by the code and settings with this fingerprint."""
        self._shelves.append(Shelf(self, f"{kind}-{key_of(fingerprint.encode()).hex()}"))
        return self._shelves[-1]

    def note_use(self, pack: Path) -> None:
        if pack not in self.used:
            self.used.add(pack)
            with suppress(OSError):
                os.utime(pack)

    def save(self, shelf: str, contents: dict[bytes, bytes]) -> None:
        if not self._saving:
            return
        try:
            self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.folder.mkdir(0o700, exist_ok=True)
            if make_room(self.folder, self.limit - packs.pack_size(contents), sparing=self.used):
                pack = packs.new_pack(self.folder, shelf)
                packs.write_pack(pack, contents)
                self.used.add(pack)
            else:
                self._stop_saving(f"this run needs more than cache_limit_gb={self.limit / 1e9:g}")
        except OSError as error:
            self._stop_saving(f"cannot write to {self.folder.parent} ({error.strerror})")

    def _stop_saving(self, reason: str) -> None:
        self._saving = False
        log.warning("Going on without storing ink or features: %s", reason)


class Shelf:
    """Any thread may read. One thread adds."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._entries: dict[bytes, packs.Entry] = {}
        with suppress(OSError):
            for pack in sorted(store.folder.glob(f"{name}-*.pack")):
                self._entries.update(packs.read_index(pack))
        self._unsaved: dict[bytes, bytes] = {}
        self._unsaved_bytes, self._saved_at = 0, time.monotonic()

    def read(self, keys: Iterable[bytes]) -> dict[bytes, memoryview]:
        """The contents of those keys that are here and undamaged."""
        wanted: dict[Path, dict[bytes, packs.Entry]] = defaultdict(dict)
        for key in keys:
            if entry := self._entries.get(key):
                wanted[entry.pack][key] = entry
        found: dict[bytes, memoryview] = {}
        for pack, entries in wanted.items():
            with suppress(OSError), open(pack, "rb", buffering=0) as file:  # another job may have evicted it
                found.update(packs.read_entries(file, entries))
                self._store.note_use(pack)
        return found

    def add(self, key: bytes, content: bytes) -> None:
        self._unsaved[key] = content
        self._unsaved_bytes += len(content)
        full = self._unsaved_bytes >= min(PACK_BYTES, self._store.limit / 8)  # a small store also keeps what fits
        if full or time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._store.save(self._name, self._unsaved)
        self._unsaved, self._unsaved_bytes, self._saved_at = {}, 0, time.monotonic()
