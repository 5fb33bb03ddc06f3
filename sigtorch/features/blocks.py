"""The 80x160 skeleton, cut into square blocks, that Fannas and Ben Sasi's features share."""

from dataclasses import dataclass

from torch import Tensor

from sigtorch.errors import SigtorchError, require_count
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.skeletons import Skeletons, tally

_UNIT = 2**40  # sums are taken in fixed point, so their order doesn't matter


@dataclass(frozen=True, kw_only=True)
class BlockFeatures:
    block: int
    height: int = 80
    width: int = 160

    def __post_init__(self) -> None:
        for key in ("block", "height", "width"):
            require_count(key, getattr(self, key))
        if self.height % self.block or self.width % self.block:
            raise SigtorchError(f"block={self.block} must divide the canvas, {self.height}x{self.width}")

    def __call__(self, batch: Batch) -> Tensor:
        return self.measure(batch.scaled(width=self.width, height=self.height).skeletons)

    def measure(self, points: Skeletons) -> Tensor:
        raise NotImplementedError

    def block_sums(self, points: Skeletons, weights: Tensor) -> list[Tensor]:
        """For each (block, block) plane of `weights`, its float64 sum over each block's ink."""
        rows, columns = self.height // self.block, self.width // self.block
        bins = (points.image * rows + points.y // self.block) * columns + points.x // self.block
        within = points.y % self.block * self.block + points.x % self.block
        planes = (weights * _UNIT).round().long().flatten(1).to(bins.device)
        return [tally(bins, len(points), rows, columns, weights=plane[within]).double() / _UNIT for plane in planes]
