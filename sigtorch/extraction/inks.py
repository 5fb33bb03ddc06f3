"""A scan's cleaned ink, compact and lossless. Everything after cleaning starts from it."""

import struct
from dataclasses import dataclass, field
from typing import SupportsBytes

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.kernels.jit import bare_kernel, brief_kernel
from sigtorch.kernels.lanes import LANES, load, total

# Model files hold these bytes, so the layout is fixed: this header, the runs' lengths, and the inked pixels' levels.
_HEADER = struct.Struct("<4s32s4i3I")  # format, digest, box, height, width, number of runs
_FORMAT = b"ink1"
_LONGEST_RUN = 0xFFFF
_MAX_PIXELS = 80_000_000  # of any scan, and so of its crop


@dataclass(frozen=True, slots=True, eq=False)
class StoredInk:
    """Runs of paper and of ink alternate through the crop's rows. Ink that is all of one level stores it once."""

    digest: bytes  # of the scan's grey pixels
    box: tuple[int, int, int, int]  # x, y, width and height in the scan
    shape: tuple[int, int]
    content: SupportsBytes = field(repr=False)

    @staticmethod
    def of(pixels: np.ndarray, digest: bytes, box: tuple[int, int, int, int]) -> "StoredInk":
        lengths, levels = _runs_of(pixels.ravel())
        header = _HEADER.pack(_FORMAT, digest, *box, *pixels.shape, len(lengths))
        return StoredInk(digest, box, (len(pixels), pixels.shape[1]), header + lengths.tobytes() + levels.tobytes())

    @staticmethod
    def from_bytes(content: bytes) -> "StoredInk":
        """The inverse of `to_bytes`. The runs are checked when the pixels are asked for."""
        if len(content) < _HEADER.size or not content.startswith(_FORMAT):
            raise SigtorchError("stored ink is damaged, or of a later release")
        _, digest, *box, height, width, runs = _HEADER.unpack_from(content)
        if not 0 < height * width <= _MAX_PIXELS or _HEADER.size + 2 * runs > len(content):
            raise SigtorchError("stored ink is damaged")
        return StoredInk(digest, tuple(box), (height, width), content)

    def to_bytes(self) -> bytes:
        return bytes(self.content)

    @property
    def seed(self) -> int:
        """For whatever is drawn at random for this scan: it follows the pixels, not the name."""
        return int.from_bytes(self.digest)

    def pixels(self) -> np.ndarray:
        """The uint8 crop, as `Ink.pixels`."""
        pixels = np.zeros(self.shape, np.uint8)
        _paint(*self.runs(), pixels.ravel())
        return pixels

    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The lengths of the runs, paper first, and the levels of the ink."""
        content = self.to_bytes()
        lengths = np.frombuffer(content, "<u2", _HEADER.unpack_from(content)[-1], _HEADER.size)
        levels = np.frombuffer(content, np.uint8, offset=_HEADER.size + lengths.nbytes)
        pixels, inked = run_totals(lengths)
        if pixels != self.shape[0] * self.shape[1] or len(levels) not in (1, inked):
            raise SigtorchError("stored ink is damaged")
        return lengths, levels


@brief_kernel
def run_totals(lengths: np.ndarray) -> tuple[int, int]:
    """The number of pixels, and of the inked ones."""
    pixels = inked = 0
    for run in range(len(lengths)):
        pixels, inked = pixels + lengths[run], inked + run % 2 * lengths[run]
    return pixels, inked


@bare_kernel
def _paint(lengths: np.ndarray, levels: np.ndarray, pixels: np.ndarray) -> None:
    position = level = 0
    step = 1 if len(levels) > 1 else 0
    for run in range(1, len(lengths), 2):
        position += lengths[run - 1]
        for _ in range(lengths[run]):
            pixels[np.uint64(position)] = levels[np.uint64(level)]
            position, level = position + 1, level + step


def _runs_of(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths, levels = np.empty(len(pixels) + 3, "<u2"), np.empty_like(pixels)
    runs, inked = _encode(pixels, lengths, levels)
    return lengths[:runs], levels[:inked]


@bare_kernel
def _encode(pixels: np.ndarray, lengths: np.ndarray, levels: np.ndarray) -> tuple[int, int]:
    """Write and count the runs' lengths and the inked pixels' levels, which count as one if all are alike."""
    position = runs = inked = 0
    is_ink = False
    while position < len(pixels):
        start = position
        if is_ink:
            while position < len(pixels) and pixels[np.uint64(position)]:
                levels[np.uint64(inked)] = pixels[np.uint64(position)]
                position, inked = position + 1, inked + 1
        else:
            while position + LANES <= len(pixels) and not total(load(pixels, position)):
                position += LANES
            while position < len(pixels) and not pixels[np.uint64(position)]:
                position += 1
        length = position - start
        # A longer run than its two bytes can count goes on after an empty run of the other kind.
        while length > _LONGEST_RUN:
            lengths[runs], lengths[runs + 1] = _LONGEST_RUN, 0
            runs, length = runs + 2, length - _LONGEST_RUN
        lengths[runs] = length
        runs, is_ink = runs + 1, not is_ink
    for level in range(inked):
        if levels[level] != levels[0]:
            return runs, inked
    return runs, min(inked, 1)
