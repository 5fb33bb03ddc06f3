"""The 80x160 skeleton, cut into square blocks, that Fannas and Ben Sasi's features share."""

from dataclasses import dataclass

from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.imaging.batch import Batch, require_side
from sigtorch.imaging.skeletons import Skeletons, tally
from sigtorch.kernels.transfer import upload

_UNIT = 2**40  # sums are taken in fixed point, so their order doesn't matter


@dataclass(frozen=True, kw_only=True)
class BlockFeatures:
    block: int
    height: int = 80
    width: int = 160

    def __post_init__(self) -> None:
        for key in ("block", "height", "width"):
            require_side(key, getattr(self, key))
        if self.height % self.block or self.width % self.block:
            raise SigtorchError(f"block={self.block} must divide the canvas, {self.height}x{self.width}")

    def __call__(self, batch: Batch) -> Tensor:
        return self.measure(batch.scaled(width=self.width, height=self.height).skeletons)

    def measure(self, points: Skeletons) -> Tensor:
        raise NotImplementedError

    def block_sums(self, points: Skeletons, weights: Tensor) -> list[Tensor]:
        """For each (block, block) plane of `weights`, its float64 sum over each block's ink."""
        shape = len(points), self.height // self.block, self.width // self.block
        blocks = points.image, points.y // self.block, points.x // self.block
        planes = upload((weights * _UNIT).round().long(), points.x.device)
        values = planes[:, points.y % self.block, points.x % self.block]
        return [tally(shape, *blocks, weights=plane).double() / _UNIT for plane in values]
