"""Labelled samples, and where their pixels come from."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

import numpy as np

from sigtorch.data.boxes import Box, crop
from sigtorch.data.decode import decode
from sigtorch.data.pixels import check_size
from sigtorch.data.sharing import file_digest, shared_digest, shared_page


class Kind(StrEnum):
    GENUINE = "genuine"
    SKILLED = "skilled"
    SIMPLE = "simple"


class Source(Protocol):
    def identity(self) -> bytes:
        """Bytes that change whenever the pixels would, and cost less than decoding."""

    def decode(self) -> tuple[np.ndarray, str]:
        """Grey pixels, and how they were stored."""


@dataclass(frozen=True)
class FileSource:
    path: Path
    box: Box | None = None
    page: int | None = None  # from 1

    @property
    def part(self) -> str:
        """What follows the file's name in a sample's key: `[page 2][10,20,300,150]`, or nothing for a whole file."""
        page = f"[page {self.page}]" if self.page else ""
        return page + ("[{},{},{},{}]".format(*self.box) if self.box else "")

    def identity(self) -> bytes:
        if not self.part:
            return file_digest(self.path)
        return hashlib.sha256(shared_digest(self.path) + self.part.encode()).digest()

    def decode(self) -> tuple[np.ndarray, str]:
        if self.box is None:
            return decode(self.path, self.page)
        grey, stored_as = shared_page(self.path, self.page)
        return crop(grey, self.box), stored_as


@dataclass(frozen=True, eq=False)
class ArraySource:
    grey: np.ndarray

    def identity(self) -> bytes:
        return array_digest(self.grey)

    def decode(self) -> tuple[np.ndarray, str]:
        check_size(*self.grey.shape[::-1])
        return self.grey, "array"


def array_digest(values: np.ndarray) -> bytes:
    digest = hashlib.sha256(repr(values.shape).encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.digest()


@dataclass(frozen=True)
class Sample:
    key: str  # its name in reports, usually a relative path
    writer: str  # for a forgery, the victim
    kind: Kind
    source: Source
    framed: bool | None = None
    split: str | None = None  # train or test


def by_sheet(samples: list[Sample]) -> list[Sample]:
    """In order, but with the boxes of one page together, so that it is decoded once."""
    first: dict[object, int] = {}
    ranks = []
    for index, source in enumerate(sample.source for sample in samples):
        sheet = (source.path, source.page) if isinstance(source, FileSource) and source.box else index
        ranks.append(first.setdefault(sheet, index))
    return [samples[index] for index in np.argsort(ranks, kind="stable")]


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True)
class Dataset:
    name: str
    layout: str
    samples: list[Sample]
    left_out: list[Skipped] = field(default_factory=list)  # images that the layout has no use for
    embeddings: np.ndarray | None = None  # features computed elsewhere, a row a sample, in place of images
    pairs: np.ndarray | None = None  # of a pairs list, (pairs, 3): two samples' numbers, and 1 if genuine else 0
    notes: list[str] = field(default_factory=list)  # what the user should hear about how the labels were read

    @property
    def found(self) -> dict[str, int]:
        genuine = sum(sample.kind == Kind.GENUINE for sample in self.samples)
        writers = len({sample.writer for sample in self.samples})
        return {"writers": writers, "genuine": genuine, "forged": len(self.samples) - genuine}

    @property
    def records_frames(self) -> bool:
        return any(sample.framed is not None for sample in self.samples)
