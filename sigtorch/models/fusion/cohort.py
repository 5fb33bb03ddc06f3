"""What sets a writer's style apart from the other enrolled writers'. A forger copies shape, but not style.

Each writer has a ridge regression: 1 for their references, 0 for a cohort of bounded size. The cohort's part of the
system is solved once, and what is left for a writer has a row for each of their own references.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import upload
from sigtorch.models.fusion.gallery import Gallery

# Many writers with few scans each teach the most, and a larger cohort than this adds only time.
MOST_WRITERS, MOST_ROWS, MOST_EACH = 64, 192, 8
LEAST_WRITERS = 5  # with the claimed one
RIDGES = {"edges": 4000.0, "grain": 500.0}  # a twentieth of the squared distance between two signatures by one hand
FREE_CONSTANT = 1e3  # in ridges: added to every product, it lets the regression have any constant term
WEIGHTS_LENGTH = 8192  # rounded at this length, weights lose nothing that matters and fit 16 bits
SETS_AT_ONCE = {"cpu": 32, "cuda": 2048}
ABSENT = -1


class Portraits(NamedTuple):
    """A row a set of references. A style scores its product with the weights, times the gain, plus the offset."""

    weights: Tensor  # int16 on the device, each kind of style's after the other
    figures: Tensor  # (sets, styles, 3) on the host: the gain, the offset, and a held-out reference's usual score


class Styles(NamedTuple):
    """By kind of style, a value for each claim. Scores are about 1 for the writer and 0 for others."""

    scores: dict[str, np.ndarray]
    usual: dict[str, np.ndarray]
    others: np.ndarray  # writers in the cohort


class Cohort:
    """Of the first writers among some genuine `rows`, the first rows of each. Its members are those `writers`."""

    @full_precision()
    def __init__(self, gallery: Gallery, rows: np.ndarray, writers: np.ndarray) -> None:
        self.writers = writers[np.sort(np.unique(writers, return_index=True)[1])][:MOST_WRITERS]
        own = [rows[writers == writer][:MOST_EACH] for writer in self.writers]
        held = np.arange(MOST_EACH)[:, None] < [len(each) for each in own]  # (rank, member)
        held &= held.cumsum().reshape(held.shape) <= MOST_ROWS
        self._own_rows = np.where(held, held.cumsum().reshape(held.shape) - 1, ABSENT).T
        styles = gallery.styles(np.array([own[member][rank] for rank, member in np.argwhere(held)]))
        self._middles = {kind: values.sum(0) // len(values) for kind, values in styles.items()}
        self._styles = {kind: values - self._middles[kind] for kind, values in styles.items()}
        self._doubles = {kind: styles.double() for kind, styles in self._styles.items()}
        self._inverses = {
            kind: torch.linalg.inv_ex(_with_ridge(_products(styles, styles, kind))).inverse
            for kind, styles in self._styles.items()
        }

    @full_precision()
    def portraits(self, gallery: Gallery, references: np.ndarray, writers: np.ndarray) -> Portraits:
        """For (sets, k) references. Each set's writer, if a member, is left out of the cohort."""
        member = writers[:, None] == self.writers
        own_rows = np.where(member.any(1)[:, None], self._own_rows[member.argmax(1)], ABSENT)
        styles = gallery.styles(references)

        def portray(sets: np.ndarray) -> Portraits:
            part, rows = slice(sets[0], sets[-1] + 1), upload(own_rows[sets], gallery.backend.device)
            weights, figures = zip(*(self._regress(styles[kind][part], rows, kind) for kind in RIDGES), strict=True)
            return Portraits(torch.cat(weights, 1), torch.stack(figures, 1).cpu())

        chunks = gallery.in_chunks(portray, np.arange(len(references)), SETS_AT_ONCE)
        return Portraits(*map(torch.cat, zip(*chunks, strict=True)))

    def _regress(self, references: Tensor, own_rows: Tensor, kind: str) -> tuple[Tensor, Tensor]:
        """The cohort explains what it can of each reference. The writer's weights fit what is left."""
        references = references - self._middles[kind]
        towards = _products(references, self._styles[kind], kind)
        explained = _without(towards @ self._inverses[kind], self._inverses[kind], own_rows)
        left = _products(references, references, kind) - explained @ towards.mT
        inverse = torch.linalg.inv_ex(_with_ridge(left)).inverse
        shares = inverse.sum(2)
        usual = 1 - (shares / inverse.diagonal(dim1=1, dim2=2)).mean(1)

        own = references.double()
        weights = (shares[:, None] @ own)[:, 0] - (shares[:, None] @ explained)[:, 0] @ self._doubles[kind]
        step = weights.norm(dim=1, keepdim=True).clamp_(min=1e-9) / WEIGHTS_LENGTH
        weights, gain = weights.div_(step).round_(), step[:, 0] / RIDGES[kind]
        mean = own.mean(1) + self._middles[kind]
        offset = 1 - shares.mean(1) - gain * (weights * mean).sum(1)  # so the rounding leaves the mean's score alone
        return weights.short(), torch.stack([gain, offset, usual], 1)

    def styles(
        self, gallery: Gallery, probes: np.ndarray, turns: np.ndarray, portraits: Portraits, rows: np.ndarray
    ) -> Styles:
        """Of each probe at its turn, by its row of the portraits."""
        products = gallery.style_products(probes, turns, portraits.weights, rows)
        gains, offsets, usual = portraits.figures.numpy()[rows].T
        scores = dict(zip(RIDGES, gains * products + offsets, strict=True))
        return Styles(scores, dict(zip(RIDGES, usual, strict=True)), np.full(len(probes), len(self.writers)))


def _products(first: Tensor, second: Tensor, kind: str) -> Tensor:
    """In ridges. They are exact in float32."""
    return (first @ second.mT).double().div_(RIDGES[kind]).add_(FREE_CONSTANT)


def _with_ridge(products: Tensor) -> Tensor:
    products.diagonal(dim1=-2, dim2=-1).add_(1)
    return products


def _without(solutions: Tensor, inverse: Tensor, rows: Tensor) -> Tensor:
    """(sets, k, cohort) solutions by `inverse`, as they would be if the cohort lacked each set's `rows`."""
    present, rows = rows != ABSENT, rows.clamp(min=0)
    among = inverse[rows[:, :, None], rows[:, None]] * (present[:, :, None] & present[:, None])
    among.diagonal(dim1=1, dim2=2).add_(~present)
    theirs = solutions.take_along_dim(rows[:, None], 2) * present[:, None]
    return solutions - theirs @ torch.linalg.inv_ex(among).inverse @ inverse[rows]
