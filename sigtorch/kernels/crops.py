"""Images of any sizes, laid end to end in one buffer so that a batch reaches the device in one copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

SPARE = 64  # bytes after the last image, so that a vector load may overrun its last row
PIXELS_AT_ONCE = 8 << 20  # of a padded stack: the plain forms need some tens of bytes for each


@dataclass(frozen=True)
class Crops:
    data: Tensor  # flat uint8, row by row
    table: Tensor  # (images, 3) beside `data`: each image's start, height and width
    shapes: np.ndarray  # (images, 2) on the host

    @staticmethod
    def pack(images: Sequence[np.ndarray], *, pinned: bool = False) -> "Crops":
        """On the host. From `pinned` memory, a GPU copies while the host goes on."""
        shapes = np.array([image.shape for image in images])
        sizes = shapes.prod(1)
        data = torch.empty(sizes.sum() + SPARE, dtype=torch.uint8, pin_memory=pinned)
        np.concatenate([*(image.ravel() for image in images), np.zeros(SPARE, np.uint8)], out=data.numpy())
        table = torch.from_numpy(np.column_stack([sizes.cumsum() - sizes, shapes]))
        return Crops(data, table.pin_memory() if pinned else table, shapes)

    def __len__(self) -> int:
        return len(self.shapes)

    def to(self, device: torch.device) -> "Crops":
        return Crops(self.data.to(device, non_blocking=True), self.table.to(device, non_blocking=True), self.shapes)

    def binarised(self) -> "Crops":
        """255 for levels of 128 or more, and 0 for the rest: a signed shift copies the top bit into the others."""
        return replace(self, data=(self.data.view(torch.int8) >> 7).view(torch.uint8))

    def arrays(self) -> list[np.ndarray]:
        """Views of each image, of crops on the host."""
        data = self.data.numpy()
        return [data[start : start + rows * width].reshape(rows, width) for start, rows, width in self.table.tolist()]

    def stacks(self) -> Iterator[tuple[slice, Tensor]]:
        """Runs of images, each as (images, height, width) with paper below and to the right."""
        for images, height, width in groups(self.shapes):
            starts, heights, widths = self.table[images].T[..., None, None]
            y, x = torch.arange(height, device=starts.device)[:, None], torch.arange(width, device=starts.device)
            inside = (y < heights) & (x < widths)
            yield images, self.data[(starts + y * widths + x) * inside] * inside


def groups(shapes: np.ndarray) -> Iterator[tuple[slice, int, int]]:
    """Runs of (height, width) shapes that fit in PIXELS_AT_ONCE when padded alike, each with that padded shape."""
    start = 0
    while start < len(shapes):
        padded = np.maximum.accumulate(shapes[start:])
        pixels = padded.prod(1) * np.arange(1, len(padded) + 1)
        count = max(1, int((pixels <= PIXELS_AT_ONCE).sum()))
        yield slice(start, start + count), int(padded[count - 1, 0]), int(padded[count - 1, 1])
        start += count
