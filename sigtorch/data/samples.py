"""Labelled samples, and where their pixels come from."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

import numpy as np

from sigtorch.data.decode import check_size, decode
from sigtorch.errors import UnusableImage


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
    box: tuple[int, int, int, int] | None = None  # x, y, width and height, in the pixels of the upright image
    page: int | None = None  # from 1

    def identity(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        except OSError as error:
            raise UnusableImage(f"cannot be read: {error.strerror}") from None
        if self.box or self.page:
            digest.update(repr((self.box, self.page)).encode())
        return digest.digest()

    def decode(self) -> tuple[np.ndarray, str]:
        grey, stored_as = decode(self.path)
        if self.box:
            x, y, width, height = self.box
            grey = grey[y : y + height, x : x + width].copy()
        return grey, stored_as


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
