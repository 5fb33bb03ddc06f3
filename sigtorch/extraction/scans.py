"""Files to ink. A file is decoded and cleaned only if the store doesn't know its content."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sigtorch.data.samples import Source, array_digest
from sigtorch.errors import UnusableImage
from sigtorch.extraction.copies.sketches import SKETCH_SIZE, sketch
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.keys import code_fingerprint
from sigtorch.extraction.store import Store, key_of
from sigtorch.imaging.ink import Cleaning, find_ink
from sigtorch.threads import Workers

CHUNK = 16  # files that a thread takes at once
PIXELS_AT_ONCE = 4 << 20  # that it decodes before it cleans them


@dataclass(frozen=True, slots=True)
class Facts:
    """The hash of a scan's grey pixels, and the trivia that no score may depend on."""

    digest: bytes
    paper: int = 0
    contrast: int = 0
    width: int = 0
    height: int = 0
    stored_as: str = ""
    sketch: bytes = b""  # for finding its copies


@dataclass(frozen=True, slots=True)
class Scan:
    facts: Facts
    ink: StoredInk


@dataclass(frozen=True, slots=True)
class Reading:
    outcome: Scan | str  # or why there is none
    new_key: bytes | None = None  # set if the store should have it and doesn't


class ScanReader:
    def __init__(self, cleaning: Cleaning, store: Store | None) -> None:
        self._cleaning = cleaning
        self._shelf = store.shelf("ink", f"{code_fingerprint()} {cleaning!r}") if store else None

    def read(self, sources: Sequence[Source], pool: Workers) -> Iterator[Scan | str]:
        """For each source in order, its scan or the reason that it has none."""
        size = max(1, min(CHUNK, len(sources) // (4 * pool.count)))  # a few large files still spread over the threads
        chunks = (sources[start : start + size] for start in range(0, len(sources), size))
        for readings in pool.map(self._read_chunk, chunks):
            for reading in readings:
                if self._shelf and reading.new_key:
                    self._shelf.add(reading.new_key, _to_entry(reading.outcome))
                yield reading.outcome

    def _read_chunk(self, sources: Sequence[Source]) -> list[Reading]:
        keys = [_key(source) if self._shelf else None for source in sources]
        stored = self._shelf.read(filter(None, keys)) if self._shelf else {}
        readings = {place: Reading(_from_entry(stored[key])) for place, key in enumerate(keys) if key in stored}
        # Several are decoded and then all cleaned: by turns, each step would drive the other out of the core's caches.
        waiting = deque(place for place in range(len(sources)) if place not in readings)
        while waiting:
            decoded: dict[int, tuple[np.ndarray, str]] = {}
            while waiting and sum(grey.size for grey, _ in decoded.values()) < PIXELS_AT_ONCE:
                place = waiting.popleft()
                try:
                    decoded[place] = sources[place].decode()
                except UnusableImage as error:
                    readings[place] = Reading(str(error))  # not stored: the cause may pass, as a lost mount does
            readings |= {place: self._clean(sources[place], keys[place], *scan) for place, scan in decoded.items()}
        return [readings[place] for place in range(len(sources))]

    def _clean(self, source: Source, key: bytes | None, grey: np.ndarray, stored_as: str) -> Reading:
        try:
            found = find_ink(grey, self._cleaning)
            ink = StoredInk.of(found.pixels, array_digest(grey), found.box)
            facts = Facts(ink.digest, found.paper, found.contrast, grey.shape[1], len(grey), stored_as, sketch(ink))
            reading = Reading(Scan(facts, ink))
        except UnusableImage as error:
            reading = Reading(str(error))
        # A file that changed after it was hashed would store its new ink under its old content.
        return replace(reading, new_key=key) if key and key == _key(source) else reading


def _key(source: Source) -> bytes | None:
    with suppress(UnusableImage):  # decoding will report it
        return key_of(source.identity())
    return None


def _to_entry(outcome: Scan | str) -> bytes:
    """A line of JSON, and then any sketch and ink."""
    if isinstance(outcome, str):
        return json.dumps(outcome).encode()
    facts = outcome.facts
    trivia = facts.paper, facts.contrast, facts.width, facts.height, facts.stored_as
    return b"".join([json.dumps(trivia).encode(), b"\n", facts.sketch, outcome.ink.to_bytes()])


def _from_entry(entry: memoryview) -> Scan | str:
    line, _, content = bytes(entry).partition(b"\n")
    if not content:
        return str(json.loads(line))
    ink = StoredInk.from_bytes(content[SKETCH_SIZE:])
    paper, contrast, width, height, stored_as = json.loads(line)
    return Scan(Facts(ink.digest, paper, contrast, width, height, stored_as, content[:SKETCH_SIZE]), ink)
