"""What a feature extractor is given: a batch of signatures, and the normalised forms that it can ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.geometry import cubic_taps, rotated_views, unchanged_views
from sigtorch.kernels.strip import Strip

MIN_HEIGHT = 8


def otsu(histograms: Tensor) -> Tensor:
    """For (images, 256) histograms, the level that ink lies above. Ties go to the lowest."""
    counts = histograms.cumsum(1)
    sums = (histograms * torch.arange(256, device=histograms.device)).cumsum(1)
    separation = (sums[:, -1:] * counts - sums * counts[:, -1:]).double() ** 2
    return (separation / (counts * (counts[:, -1:] - counts)).clamp(min=1)).argmax(1)


@dataclass(frozen=True)
class Scaled:
    """Signatures at one width, with the Otsu threshold of each one's own pixels."""

    grey: Strip
    thresholds: Tensor
    backend: Backend

    @cached_property
    def ink(self) -> Strip:
        return self._render(unchanged_views(len(self.grey)), self.grey.heights)

    @cached_property
    def skeletons(self) -> Skeletons:
        strip = self.backend.thin(self.ink.clone())
        return Skeletons(strip, *self.backend.kernels.points(strip))

    def rotated(self, degrees: Sequence[float]) -> Strip:
        """Packed ink of each signature at each anticlockwise angle (the faster axis), cropped and scaled anew."""
        ink = self.ink
        maps, heights = rotated_views(ink.host_words(), ink.tops, ink.heights, ink.width, np.array(degrees, float))
        return self._render(maps, heights.ravel())

    def _render(self, maps: np.ndarray, heights: np.ndarray) -> Strip:
        views = Strip.packed(heights, self.grey.width, self.backend.device)
        self.backend.kernels.render(self.grey, self.thresholds, maps, views)
        return views


class Batch:
    """`inks` are despeckled uint8 crops of any sizes, on the host: 0 is paper, and 128 or more is ink."""

    def __init__(self, inks: Sequence[np.ndarray], backend: Backend) -> None:
        self.inks = inks
        self.backend = backend
        self.device = backend.device
        self._scaled: dict[tuple[int, int | None], Scaled] = {}

    def __len__(self) -> int:
        return len(self.inks)

    def scaled(self, *, width: int, height: int | None = None) -> Scaled:
        """Bicubic and antialiased, to `width`; each keeps its aspect ratio unless `height` is given."""
        if (width, height) not in self._scaled:
            heights = [height or max(MIN_HEIGHT, round(len(ink) * width / ink.shape[1])) for ink in self.inks]
            grey = Strip.grey(np.array(heights), width, self.device)
            downs = [cubic_taps(len(ink), rows) for ink, rows in zip(self.inks, heights, strict=True)]
            acrosses = [cubic_taps(ink.shape[1], width) for ink in self.inks]
            histograms = self.backend.kernels.resize(self.inks, downs, acrosses, grey)
            self._scaled[width, height] = Scaled(grey, otsu(histograms), self.backend)
        return self._scaled[width, height]

    def images(self, height: int, width: int) -> Tensor:
        """(signatures, 1, height, width) float32 on the device, stretched to fit: 0 is paper and 1 is ink."""
        return self.scaled(width=width, height=height).grey.stacked()[:, None] / 255
