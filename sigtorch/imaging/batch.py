"""What a feature extractor is given: a batch of signatures, and the normalised forms that it can ask for."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError, require_count
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.imaging.views import rotated_views
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.crops import Crops
from sigtorch.kernels.strip import Strip
from sigtorch.kernels.taps import cubic_taps

MIN_HEIGHT = 8
MAX_SIDE = 4096  # of a scaled image: finer than any scan of a signature, so a larger one only wastes memory


def require_side(key: str, value: int, least: int = 1) -> None:
    require_count(key, value, least)
    if value > MAX_SIDE:
        raise SigtorchError(f"{key} must be at most {MAX_SIDE}; got {value}")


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
        ink = Strip.packed(self.grey.heights, self.grey.width, self.backend.device)
        self.backend.kernels.binarise(self.grey, self.thresholds, ink)
        return ink

    @cached_property
    def skeletons(self) -> Skeletons:
        return Skeletons(self.backend.thin(self.ink.clone()), self.backend)

    def rotated(self, degrees: Sequence[float]) -> Strip:
        """Packed ink of each signature at each anticlockwise angle (the faster axis), cropped and scaled anew."""
        maps, heights = rotated_views(self.ink, degrees, self.backend)
        views = Strip.packed(heights, self.grey.width, self.backend.device)
        self.backend.kernels.render(self.grey, self.thresholds, maps, views)
        return views


class Batch:
    """`inks` are despeckled uint8 crops of any sizes, on the host: 0 is paper, and 128 or more is ink.

    Making a batch packs them and leaves the device alone, so host threads can make the next while it works.
    """

    def __init__(self, inks: Sequence[np.ndarray], backend: Backend) -> None:
        self.inks = inks
        self.backend = backend
        self.device = backend.device
        self._packed = Crops.pack(inks, pinned=self.device.type == "cuda")
        self._scaled: dict[tuple[int, int | None], Scaled] = {}

    def __len__(self) -> int:
        return len(self.inks)

    @cached_property
    def crops(self) -> Crops:
        """The inks, on the device."""
        return self._packed.to(self.device)

    def scaled(self, *, width: int, height: int | None = None) -> Scaled:
        """Bicubic and antialiased, to `width`; each keeps its aspect ratio unless `height` is given."""
        if (width, height) not in self._scaled:
            self._scaled[width, height] = self._scale(width, height)
        return self._scaled[width, height]

    def _scale(self, width: int, height: int | None) -> Scaled:
        for key, side in (("width", width), ("height", MIN_HEIGHT if height is None else height)):
            require_side(key, operator.index(side))
        rows, columns = self.crops.shapes.T
        in_proportion = np.rint(rows * width / columns).astype(np.int64).clip(MIN_HEIGHT)
        grey = Strip.grey(np.full(len(self), height) if height else in_proportion, width, self.device)
        down = cubic_taps(rows, grey.heights, self.device)
        across = cubic_taps(columns, np.full(len(self), width), self.device)
        return Scaled(grey, otsu(self.backend.kernels.resize(self.crops, down, across, grey)), self.backend)

    def images(self, height: int, width: int) -> Tensor:
        """(signatures, 1, height, width) float32 on the device, stretched to fit: 0 is paper and 1 is ink."""
        return self.scaled(width=width, height=height).grey.stacked()[:, None] / 255
