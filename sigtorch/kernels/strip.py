"""A batch of images of one width and any heights, stacked top to bottom so that none is padded to another's size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.crops import groups
from sigtorch.kernels.transfer import upload

GAP = 2  # blank rows around each image, so that kernels read neighbours without bounds checks


@dataclass(frozen=True)
class Strip:
    """`data` holds uint8 grey levels, (rows, width), or int32 words of 32 pixels, lowest bit leftmost.

    A packed row is a whole number of 64-bit words and ends in at least one blank bit. `heights` is on the host.
    """

    data: Tensor
    heights: np.ndarray
    width: int

    @staticmethod
    def grey(heights: np.ndarray, width: int, device: torch.device) -> "Strip":
        return Strip(torch.zeros(_rows(heights), width, dtype=torch.uint8, device=device), heights, width)

    @staticmethod
    def packed(heights: np.ndarray, width: int, device: torch.device) -> "Strip":
        words = torch.zeros(_rows(heights), 2 * (width // 64 + 1), dtype=torch.int32, device=device)
        return Strip(words, heights, width)

    @staticmethod
    def of_masks(masks: list[Tensor]) -> "Strip":
        """Pack boolean images of one width."""
        strip = Strip.packed(np.array([len(mask) for mask in masks]), masks[0].shape[1], masks[0].device)
        for top, mask in zip(strip.tops, masks, strict=True):
            strip.data[top : top + len(mask)] = pack(mask, strip.data.shape[1])
        return strip

    def __len__(self) -> int:
        return len(self.heights)

    @cached_property
    def tops(self) -> np.ndarray:
        return np.cumsum(self.heights + GAP) - self.heights

    @cached_property
    def spans(self) -> Tensor:
        """(images, 2) on the device: each image's top row and height."""
        return upload(np.stack([self.tops, self.heights], 1), self.data.device)

    @cached_property
    def owners(self) -> Tensor:
        """(rows,) on the device: the image that each row belongs to. A gap belongs to the image below it."""
        rows = torch.arange(len(self.data), device=self.data.device)
        return torch.searchsorted(upload(self.tops[1:] - GAP, self.data.device), rows, right=True)

    @cached_property
    def ys(self) -> Tensor:
        """(rows,) on the device: each row's place in its image, which is negative in the gap above."""
        return torch.arange(len(self.data), device=self.data.device) - self.spans[self.owners, 0]

    def image(self, index: int) -> Tensor:
        """One image: grey levels, or booleans from a packed strip."""
        rows = self.data[self.tops[index] : self.tops[index] + self.heights[index]]
        return rows if rows.dtype == torch.uint8 else unpack(rows, self.width)

    def stacked(self) -> Tensor:
        """(images, height, width), of a grey strip whose images have one height."""
        return self.data[GAP:].view(len(self), -1, self.width)[:, :-GAP]

    def stacks(self) -> Iterator[tuple[slice, Tensor]]:
        """Runs of a packed strip's images, each as (images, height, width) booleans with blank rows below."""
        for images, height, _ in groups(np.stack([self.heights, np.full(len(self), self.width)], 1)):
            tops, heights = self.spans[images].T[..., None]
            rows = tops + torch.arange(height, device=tops.device).minimum(heights)  # past the image, its gap
            yield images, unpack(self.data[rows.flatten()], self.width).unflatten(0, rows.shape)

    def clone(self) -> "Strip":
        return replace(self, data=self.data.clone())


def _rows(heights: np.ndarray) -> int:
    return int(heights.sum()) + GAP * (len(heights) + 1)


def pack(mask: Tensor, words: int) -> Tensor:
    bits = torch.nn.functional.pad(mask.to(torch.uint8), (0, 32 * words - mask.shape[1])).unflatten(1, (-1, 8))
    return (bits << torch.arange(8, dtype=torch.uint8, device=mask.device)).sum(2, dtype=torch.uint8).view(torch.int32)


def unpack(words: Tensor, width: int) -> Tensor:
    bits = words.view(torch.uint8)[..., None] >> torch.arange(8, dtype=torch.uint8, device=words.device)
    return (bits & 1).flatten(1)[:, :width].view(torch.bool)
