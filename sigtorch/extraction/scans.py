"""What is known of each scan, and reading it no more often than needed."""

import json
from dataclasses import astuple, dataclass

import numpy as np

from sigtorch.data.samples import Source, array_digest
from sigtorch.errors import UnusableImage
from sigtorch.extraction.cache import Cache
from sigtorch.extraction.fingerprint import engine_fingerprint
from sigtorch.imaging.ink import find_ink


@dataclass(frozen=True)
class Facts:
    """The hash of a scan's grey pixels, and the trivia that no score may depend on."""

    digest: bytes
    paper: int = 0
    contrast: int = 0
    width: int = 0
    height: int = 0
    stored_as: str = ""


class Scan:
    """Decodes its source only if the cache doesn't know the file, or when its ink is asked for."""

    def __init__(self, source: Source, cache: Cache, *, despeckle: bool) -> None:
        self._source, self._despeckle = source, despeckle
        self._ink: np.ndarray | None = None
        key = (engine_fingerprint(), despeckle, source.identity()) if cache.folder else ()
        if entry := cache.read(*key):
            self.facts = Facts(entry[:32], *json.loads(entry[32:]))
        else:
            self._ink, self.facts = self._read()
            cache.write(self.facts.digest + json.dumps(astuple(self.facts)[1:]).encode(), *key)

    def ink(self) -> np.ndarray:
        if self._ink is None:
            ink, facts = self._read()
            if facts != self.facts:
                raise UnusableImage("changed while it was being read")
            self._ink = ink
        return self._ink

    def _read(self) -> tuple[np.ndarray, Facts]:
        grey, stored_as = self._source.decode()
        ink = find_ink(grey, despeckle=self._despeckle)
        return ink.pixels, Facts(array_digest(grey), ink.paper, ink.contrast, grey.shape[1], len(grey), stored_as)
