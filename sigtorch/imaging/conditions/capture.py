"""Another pen, scanner or file format. Warps and morphology are batched on the device."""

import io
import math
from collections import defaultdict
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from sigtorch.imaging.conditions.base import PAPER, TONES_A_LEVEL, Rescan, on_paper
from sigtorch.imaging.levels import INK
from sigtorch.imaging.marks import stroke_width
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import upload

SIZE_STEP = 32  # pages are padded to a multiple of this, so that many share a batch and none depends on another's size
BATCH_PIXELS = 8_000_000  # a warp holds about 50 bytes a pixel
EROSION_GAIN = 0.7  # what is left of an erosion once cleaning has lowered its threshold to the paler stroke
THUMBNAIL_QUALITY = 60  # usual for messengers and web forms


class Pen(Rescan):
    name, unit, limits, standard = "pen", "times the stroke width", (0.3, 4), (0.7, 1.5, 2.0)

    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        change = self.strength - 1 if self.strength > 1 else (1 - self.strength) / EROSION_GAIN
        radii = [change * stroke_width(page >= INK // TONES_A_LEVEL) / 2 for page in pages]
        padded = [np.pad(page, math.ceil(radius)) for page, radius in zip(pages, radii, strict=True)]
        return _batched(padded, device, lambda batch, members: self._spread(batch, [radii[i] for i in members]))

    def _spread(self, batch: Tensor, radii: list[float]) -> Tensor:
        """Grey dilation or erosion a pixel at a time, the last step in part. Crosses and squares make an octagon."""
        extreme = torch.maximum if self.strength > 1 else torch.minimum
        remaining = upload(np.array(radii, np.float32), batch.device).view(-1, 1, 1, 1)
        for step in range(math.ceil(max(radii))):
            across = extreme(batch, extreme(batch.roll(1, -1), batch.roll(-1, -1)))
            source = across if step % 2 else batch
            spread = extreme(across, extreme(source.roll(1, -2), source.roll(-1, -2)))
            batch = batch.lerp(spread, (remaining - step).clamp(0, 1))
        return batch


class Resolution(Rescan):
    name, unit, limits = "resolution", "times the scan's", (0.1, 4)
    standard: ClassVar[tuple[float, ...]] = 0.4, 0.6, 1.5, 2.0

    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        return _batched(pages, device, lambda batch, _: self._resize(batch))

    def _resize(self, batch: Tensor) -> Tensor:
        return functional.interpolate(batch, scale_factor=self.strength, mode="bicubic", antialias=True)


class Tilt(Rescan):
    name, unit, limits, standard = "tilt", "degrees anticlockwise", (-180, 180), (-15.0, -12.0, -5.0, 9.0, 15.0)

    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        return _batched(pages, device, lambda batch, _: self._turn(batch))

    def _turn(self, batch: Tensor) -> Tensor:
        from kornia.geometry.transform import warp_affine  # slow to import

        cos, sin = math.cos(math.radians(self.strength)), math.sin(math.radians(self.strength))
        turn, size = np.array([[cos, sin], [-sin, cos]]), np.array(batch.shape[:1:-1])
        width, height = turned_size = np.ceil(abs(turn) @ size).astype(int)
        shift = (turned_size - 1) / 2 - turn @ (size - 1) / 2
        matrix = upload(np.column_stack([turn, shift]).astype(np.float32), batch.device)
        return warp_affine(batch, matrix.expand(len(batch), 2, 3), (int(height), int(width)))


class Compression(Rescan):
    name, unit, limits, standard = "compression", "JPEG quality", (1, 100), (75.0, 40.0, 15.0)

    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        return [_as_jpeg(on_paper(page), round(self.strength)) for page in pages]


class Thumbnail(Resolution):
    """Shrunk and then compressed."""

    name, unit, limits, standard = "thumbnail", "times the scan's resolution, as JPEG", (0.1, 1), (0.4, 0.6)

    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        return [_as_jpeg(scan, THUMBNAIL_QUALITY) for scan in super().alter(pages, randoms, device)]


class Noise(Rescan):
    """Drawn on the host, since a device's generator would give other pixels on each kind of device."""

    name, unit, limits, standard = "noise", "grey levels of standard deviation", (0, 64), (4.0, 8.0, 16.0)

    def alter(
        self, pages: list[np.ndarray], randoms: list[np.random.Generator], device: torch.device
    ) -> list[np.ndarray]:
        grains = (random.standard_normal(page.shape, np.float32) for page, random in zip(pages, randoms, strict=True))
        noisy = (on_paper(page) + self.strength * grain for page, grain in zip(pages, grains, strict=True))
        return [scan.round().clip(0, 255).astype(np.uint8) for scan in noisy]


def _batched(
    pages: list[np.ndarray], device: torch.device, change: Callable[[Tensor, list[int]], Tensor]
) -> list[np.ndarray]:
    """Grey scans, after `change` has had (pages, 1, height, width) float32 batches and their pages' indices."""
    by_size = defaultdict(list)
    for index, page in enumerate(pages):
        by_size[tuple(math.ceil(side / SIZE_STEP) * SIZE_STEP for side in page.shape)].append(index)
    scans: dict[int, np.ndarray] = {}
    for (height, width), indices in by_size.items():
        count = max(1, BATCH_PIXELS // (height * width))
        for start in range(0, len(indices), count):
            members = indices[start : start + count]
            batch = np.zeros((len(members), 1, height, width), np.uint8)
            for slot, index in zip(batch[:, 0], members, strict=True):
                slot[: len(pages[index]), : pages[index].shape[1]] = pages[index]
            with full_precision():  # kornia makes its sampling grid by a matrix product
                changed = change(upload(batch, device).float(), members)
            darkness = changed[:, 0].round().clamp(0, PAPER).byte().cpu().numpy()
            scans.update(zip(members, on_paper(darkness), strict=True))
    return [scans[index] for index in range(len(pages))]


def _as_jpeg(scan: np.ndarray, quality: int) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(scan).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))
