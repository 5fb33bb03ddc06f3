"""Fit a method on references, choose its threshold from them alone, and score probes in chunks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.curves import equal_error_threshold
from sigtorch.grouping import places
from sigtorch.methods import FeatureKind
from sigtorch.models import Classifier, Model
from sigtorch.seeding import stream

PROBES_AT_ONCE = 2048
THRESHOLD_RIVALS = 1000  # writers that a held-out sample is tried against; more would only cost memory


def fit_coding(kind: FeatureKind, references: Tensor, *, seed: int, repeat: int = 0) -> Callable[[Tensor], Tensor]:
    if kind.coding is None:
        return lambda rows: rows.flatten(1)
    return kind.coding.fit(references, stream("coding", kind.name, seed, repeat))


def join(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts), 1)


@dataclass(frozen=True)
class Rows:
    """Some rows of several tables, side by side. They are copied out a chunk at a time, since features can be large."""

    tables: Sequence[Tensor]
    indices: np.ndarray
    device: torch.device

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, chunk: slice | np.ndarray) -> Tensor:
        wanted = torch.from_numpy(self.indices[chunk])
        return join([table.index_select(0, wanted.to(table.device)).to(self.device) for table in self.tables])


def fit(classifier: Classifier, features: Tensor, writers: np.ndarray) -> Model:
    return classifier.fit(features, torch.from_numpy(writers).to(features.device))


def score_all(model: Model, features: Tensor | Rows, writers: int) -> np.ndarray:
    """(probes, writers) float32 on the host."""
    scores = np.empty((len(features), writers), np.float32)
    for start in range(0, len(features), PROBES_AT_ONCE):
        chunk = slice(start, start + PROBES_AT_ONCE)
        scores[chunk] = _checked(model, model.score(features[chunk]), scores[chunk].shape)
    return scores


def score_claims(model: Model, features: Tensor | Rows, claims: np.ndarray, writers: int) -> np.ndarray:
    """Each probe's score for the one writer that it claims to be."""
    scores, by_writer = np.empty(len(claims), np.float32), claims.argsort(stable=True)
    for start in range(0, len(claims), PROBES_AT_ONCE):
        chunk = by_writer[start : start + PROBES_AT_ONCE]  # few writers a chunk, since each has a fixed cost
        probes = features[chunk]
        if hasattr(model, "score_claims"):
            claimed = torch.from_numpy(claims[chunk]).to(features.device)
            scores[chunk] = _checked(model, model.score_claims(probes, claimed), claimed.shape)
        else:
            scores[chunk] = np.take_along_axis(score_all(model, probes, writers), claims[chunk, None], 1)[:, 0]
    return scores


def _checked(model: Model, scores: Tensor, shape: Sequence[int]) -> np.ndarray:
    values = torch.as_tensor(scores).detach().float().cpu().numpy()
    if values.shape != tuple(shape) or not np.isfinite(values).all():
        raise SigtorchError(
            f"{type(model).__name__} must give finite scores of shape {tuple(shape)}; got {values.shape}"
        )
    return values


def training_threshold(
    classifier: Classifier, features: Tensor, writers: np.ndarray, *, folds: int = 5, min_frr: float = 0
) -> float:
    """The classifier's own, or the equal-error point of out-of-fold scores. NaN if no writer has a sample to spare."""
    if hasattr(classifier, "threshold"):
        return float(np.float32(classifier.threshold))
    counts = np.bincount(writers)
    fold = np.where(counts[writers] > 1, places(writers, np.arange(len(writers))) % folds, -1)
    genuine, impostors = [], []
    for held in (fold == number for number in range(fold.max() + 1)):
        mask = torch.from_numpy(held).to(features.device)
        scores = score_all(fit(classifier, features[~mask], writers[~held]), features[mask], len(counts))
        own = writers[held, None] == np.arange(len(counts))
        genuine.append(scores[own])
        impostors.append(scores[:, :THRESHOLD_RIVALS][~own[:, :THRESHOLD_RIVALS]])
    if not genuine:
        return np.nan
    threshold = equal_error_threshold(np.concatenate(genuine), np.concatenate(impostors))
    return max(threshold, float(np.quantile(np.concatenate(genuine), min_frr))) if min_frr else threshold
