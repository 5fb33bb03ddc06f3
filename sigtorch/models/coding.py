"""Min-max scaling, vector quantisation and PCA, fitted on training samples."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.errors import SigtorchError, require_choice, require_count
from sigtorch.models import Coding
from sigtorch.models.kmeans import kmeans, nearest

CODEBOOK_SIZES = (8, 16, 32, 64, 128, 256)  # what `auto` chooses from
LOST_VARIANCE = 0.2  # and the share of the training vectors' variance that it lets quantising lose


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

    A vector is one of the grid's `columns`, or the `whole` signature's values; `none` only scales. With
    `codewords="auto"` the codebooks are the smallest that describe the training vectors well.
    """

    vectors: str = "columns"
    codewords: int | str = 50

    def __post_init__(self) -> None:
        require_choice("quantisation.vectors", self.vectors, "columns", "whole", "none")
        if self.codewords != "auto":
            require_count("quantisation.codewords, unless it is auto,", self.codewords)

    def fit(self, features: Tensor, seed: int = 0) -> Callable[[Tensor], Tensor]:
        if self.vectors == "none":
            return MinMax().fit(features)
        codebooks = self._codebooks(self._vectors(features), seed)
        first = codebooks.shape[1] * torch.arange(len(codebooks), device=features.device)[:, None]

        def quantise(rows: Tensor) -> Tensor:
            words = (nearest(self._vectors(rows), codebooks) + first).view(len(codebooks), len(rows), -1)
            return codebooks.flatten(0, 1).index_select(0, words.transpose(0, 1).flatten()).view(len(rows), -1)

        scale = MinMax().fit(quantise(features))
        return lambda rows: scale(quantise(rows))

    def _codebooks(self, vectors: Tensor, seed: int) -> Tensor:
        sizes = CODEBOOK_SIZES if isinstance(self.codewords, str) else (self.codewords,)
        for size in sizes:
            codebooks = kmeans(vectors, size, torch.Generator().manual_seed(seed))
            if size == sizes[-1] or _lost_variance(vectors, codebooks) <= LOST_VARIANCE:
                break
        return codebooks

    def _vectors(self, rows: Tensor) -> Tensor:
        books = rows.transpose(0, 1)
        return (books.flatten(1, 2) if self.vectors == "columns" else books.flatten(2)).double()


def _lost_variance(vectors: Tensor, codebooks: Tensor) -> float:
    """The share that lies between vectors and their codewords, averaged over the codebooks."""
    words = codebooks.gather(1, nearest(vectors, codebooks)[..., None].expand_as(vectors))
    total = (vectors - vectors.mean(1, keepdim=True)).square().sum((1, 2))
    return float(((vectors - words).square().sum((1, 2)) / total.clamp(min=1)).mean())


@dataclass(frozen=True, kw_only=True)
class Pca:
    """The training rows' principal components, after the coding `first`: so many, or a share of the variance."""

    components: int | float
    first: Coding | None = None

    def __post_init__(self) -> None:
        is_share = isinstance(self.components, float) and 0 < self.components < 1
        if not (is_share or (type(self.components) is int and self.components > 0)):
            raise SigtorchError(f"pca must be a number of components, or a share below 1; got {self.components!r}")

    def fit(self, features: Tensor, seed: int = 0) -> Callable[[Tensor], Tensor]:
        code = self.first.fit(features, seed) if self.first else lambda rows: rows.flatten(1)
        values = code(features).double()
        mean = values.mean(0)
        _, singular, axes = torch.linalg.svd(values - mean, full_matrices=False)
        explained = singular.square().cumsum(0)
        count = self.components if self.components >= 1 else 1 + (explained < self.components * explained[-1]).sum()
        kept = axes[: int(count)]
        kept = kept * kept.gather(1, kept.abs().argmax(1, keepdim=True)).sign()  # solvers differ in their signs
        return lambda rows: (code(rows).double() - mean) @ kept.T
