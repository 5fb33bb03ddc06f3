"""Feature extractors. Each is a callable from a `Batch` to a tensor with one row a signature."""

from collections.abc import Callable

from torch import Tensor

from sigtorch.imaging.batch import Batch

Extractor = Callable[[Batch], Tensor]
