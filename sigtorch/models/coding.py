"""Min-max scaling and vector quantisation, fitted on training samples."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.errors import require_choice, require_count
from sigtorch.models.kmeans import kmeans, nearest


@dataclass(frozen=True)
class MinMax:
    """Each value's training range becomes [0, 1]. A value that was constant in training becomes 0."""

    def fit(self, features: Tensor, seed: int = 0) -> Callable[[Tensor], Tensor]:
        low, high = features.flatten(1).amin(0).double(), features.flatten(1).amax(0).double()
        gain = torch.where(high > low, 1 / (high - low), 0)
        return lambda rows: (rows.flatten(1) - low).mul_(gain)


@dataclass(frozen=True, kw_only=True)
class Quantiser:
    """For (samples, codebooks, columns, values) counts: each vector becomes its nearest codeword, then min-max scaled.

    A vector is one of the grid's `columns`, or the `whole` signature's values; `none` only scales.
    """

    vectors: str = "columns"
    codewords: int = 50

    def __post_init__(self) -> None:
        require_choice("quantisation.vectors", self.vectors, "columns", "whole", "none")
        require_count("quantisation.codewords", self.codewords)

    def fit(self, features: Tensor, seed: int = 0) -> Callable[[Tensor], Tensor]:
        if self.vectors == "none":
            return MinMax().fit(features)
        codebooks = kmeans(self._vectors(features), self.codewords, torch.Generator().manual_seed(seed))
        first = self.codewords * torch.arange(len(codebooks), device=features.device)[:, None]

        def quantise(rows: Tensor) -> Tensor:
            words = (nearest(self._vectors(rows), codebooks) + first).view(len(codebooks), len(rows), -1)
            return codebooks.flatten(0, 1).index_select(0, words.transpose(0, 1).flatten()).view(len(rows), -1)

        scale = MinMax().fit(quantise(features))
        return lambda rows: scale(quantise(rows))

    def _vectors(self, rows: Tensor) -> Tensor:
        books = rows.transpose(0, 1)
        return (books.flatten(1, 2) if self.vectors == "columns" else books.flatten(2)).double()
