"""The enrolled writers, each packed apart, so that work on one of them never opens the others."""

import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from safetensors.numpy import load, save

from sigtorch.data.names import find_writer
from sigtorch.enrolment.container import Part
from sigtorch.enrolment.gists import GIST_SIZE
from sigtorch.enrolment.recomputing import recomputed
from sigtorch.enrolment.scans import Reader, Scans
from sigtorch.errors import SigtorchError
from sigtorch.extraction.inks import StoredInk

DIGEST_SIZE = 32
NAMES_SHOWN = 10  # in a message
QUICK_DEFLATE = 1  # higher levels take several times as long, for a tenth less


@dataclass(frozen=True)
class Writer:
    count: int  # of references
    person: int  # names that look like one person share this number
    summary: Part  # digests, then gists: all that a search across writers needs
    details: Part  # features, inks and file names

    @staticmethod
    def pack(references: Scans, person: int) -> "Writer":
        references = references.select(references.training_order)
        tensors = {f"features.{name}": np.ascontiguousarray(table) for name, table in references.features.items()}
        for row, ink in references.inked.items():
            tensors[f"ink.{row}"] = np.frombuffer(zlib.compress(ink.to_bytes(), QUICK_DEFLATE), np.uint8)
        tensors["names"] = np.frombuffer(json.dumps(references.names).encode(), np.uint8)
        summary = b"".join(references.digests) + references.gists.tobytes()
        return Writer(len(references), person, Part.of(summary), Part.of(save(tensors)))

    def digests(self) -> list[bytes]:
        summary = self.summary.read()
        return [summary[start : start + DIGEST_SIZE] for start in range(0, DIGEST_SIZE * self.count, DIGEST_SIZE)]

    def gists(self) -> np.ndarray:
        return np.frombuffer(self.summary.read(), np.int8, offset=DIGEST_SIZE * self.count).reshape(-1, GIST_SIZE)

    def unpack(self) -> Scans:
        tensors = load(self.details.read())
        packed = [tensors.get(f"ink.{row}") for row in range(self.count)]
        inks = [None if ink is None else StoredInk.from_bytes(zlib.decompress(ink.tobytes())) for ink in packed]
        features = {key.partition(".")[2]: table for key, table in tensors.items() if key.startswith("features.")}
        return Scans(json.loads(tensors["names"].tobytes()), self.digests(), inks, self.gists(), features)


@dataclass(frozen=True)
class Roster:
    """Writers in the order of enrolling. The features of the `stale` ones are recomputed when first needed."""

    reader: Reader
    writers: Mapping[str, Writer] = field(default_factory=dict)
    stale: frozenset[str] = frozenset()

    def current(self, name: str) -> Writer:
        writer = self.writers[name]
        if name in self.stale and name not in self._renewed:
            self._renewed[name] = Writer.pack(recomputed(writer.unpack(), self.reader), writer.person)
        return self._renewed.get(name, writer)

    @cached_property
    def _renewed(self) -> dict[str, Writer]:
        return {}

    def references(self, name: str) -> Scans:
        return self.current(name).unpack()

    @cached_property
    def gists(self) -> dict[str, np.ndarray]:
        return {name: self.current(name).gists() for name in self.writers}

    @cached_property
    def people(self) -> dict[int, list[str]]:
        """Each person's names, the first enrolled first."""
        people: dict[int, list[str]] = {}
        for name, writer in self.writers.items():
            people.setdefault(writer.person, []).append(name)
        return people

    def known(self, name: object) -> str:
        """The name as it is enrolled: Alice for alice, but never 001 for 1."""
        if str(name) not in self.writers:
            with suppress(SigtorchError):
                if (spelling := find_writer(name, self.writers)) in self.writers:
                    return spelling
            shown = [*islice(sorted(self.writers), NAMES_SHOWN), *(["..."] if len(self.writers) > NAMES_SHOWN else [])]
            raise SigtorchError(f"Writer {name} is not enrolled. The model has: {', '.join(shown)}")
        return str(name)

    def updated(self, writers: Mapping[str, Writer]) -> "Roster":
        changed = {**self._renewed, **writers}
        return replace(self, writers={**self.writers, **changed}, stale=self.stale.difference(changed))

    def without(self, name: str) -> "Roster":
        others = {other: writer for other, writer in self.writers.items() if other != name}
        return replace(self, writers=others, stale=self.stale - {name})
