"""How far a signature lies from a set of references, for both classifiers of stroke features."""

import numpy as np
import torch
from torch import Tensor

from sigtorch.kernels.backend import Backend
from sigtorch.kernels.matching import match, mean_distances
from sigtorch.kernels.transfer import upload

NEAREST_PART = 3  # a writer may sign in several ways, so only the nearest third of the references count


def match_both_ways(
    patches: Tensor, probes: np.ndarray, references: np.ndarray, backend: Backend | None = None
) -> tuple[Tensor, Tensor]:
    """For each pair: the probe's matches in the reference, and the mean distance of the reference's in the probe."""
    sources, targets = np.concatenate([probes, references]), np.concatenate([references, probes])
    distinct, places = np.unique(targets * len(patches) + sources, return_inverse=True)  # and in order of target
    found = match(patches, distinct % len(patches), distinct // len(patches), backend)
    ahead, behind = upload(places, patches.device).chunk(2)
    return found.index_select(0, ahead), mean_distances(found)[behind]


def backward_distance(means: np.ndarray) -> np.ndarray:
    """From (claims, k): how well the nearest references are found in the probe, which shows strokes that it lacks."""
    return np.sort(means)[:, : -(-means.shape[1] // NEAREST_PART)].mean(1)


def discounted_distance(among: np.ndarray, towards: np.ndarray, sets: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """The distance from the references' mean, discounting the directions in which they vary themselves.

    Takes squared distances: (sets, ..., k, k) `among` each set's references, and (claims, ..., k) `towards` those of
    the claim's set. A direction is half discounted where the references' scatter along it equals the set's `ridge`.
    """
    means = among.mean(-1)
    centre = means.mean(-1, keepdims=True)
    scatter = (means[..., None] + means[..., None, :] - among - centre[..., None]) / 2
    inverse = torch.linalg.inv(torch.from_numpy(scatter + ridge[..., None, None] * np.eye(among.shape[-1]))).numpy()
    mean_towards = towards.mean(-1, keepdims=True)
    along = (mean_towards - towards + (means - centre)[sets]) / 2
    explained = (np.einsum("...ij,...j->...i", inverse[sets], along) * along).sum(-1)
    return np.sqrt(((mean_towards - centre[sets] / 2)[..., 0] - explained).clip(0))
