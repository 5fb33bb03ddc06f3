"""Whether signatures could be one hand's at all, whatever the bank's own method makes of them.

A method that only chooses among its writers has no notion of someone else, and a plug-in may have none either. So this
is asked of the ink. Gists settle most cases, and matching strokes the rest.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sigtorch.enrolment.gists import likeness
from sigtorch.enrolment.scans import Reader, Scans
from sigtorch.extraction.work import Request
from sigtorch.features.strokes import StrokeFeatures, harmonics, parts
from sigtorch.features.strokes.turning import UNTURNED, turned
from sigtorch.kernels.matching import match, mean_distances

STROKES = Request("strokes", StrokeFeatures(upright=False))
PROBES_AT_ONCE = 256

# All of these were set on the odd-numbered writers of the public sets. tests/benchmarks/decisions.py measures them.
NEAREST = 3  # references whose strokes are matched: the rest add only cost
GIST_WEIGHT = 0.6  # beside the distance between strokes
OWN_WEIGHT = 0.4  # how much of the references' own unlikeness is forgiven
USUAL_LIKENESS = 0.85  # of two signatures by one writer


@dataclass(frozen=True)
class Reach:
    """How far a signature may lie from some references."""

    likeness: float  # of gists: from here on it is near, with no closer look
    distance: float
    distance_to_one: float  # a single reference says less


TIGHT = Reach(0.85, 0.95, 0.95)  # lets in under 1 stranger in 100, and costs a few genuine probes in 100
WIDE = Reach(0.65, 1.1, 1.26)  # holds 399 in 400 of a writer's own signatures, and lets in about 1 stranger in 20


@dataclass(frozen=True)
class Judge:
    reader: Reader

    def far(self, probes: Scans, references: Scans, reach: Reach | None = None) -> np.ndarray:
        """For each probe, whether it lies far from all of the references. Never, if some of them have no ink.

        A likelihood ratio has weighed strangers already, so by default only what is plainly wrong is overruled.
        """
        reach = reach or (WIDE if self.reader.method.likelihood_ratios else TIGHT)
        far = np.zeros(len(probes), bool)
        if len(probes) and len(references.inked) == len(references):
            doubtful = np.flatnonzero(likeness(probes.gists, references.gists).max(1) < reach.likeness)
            limit = reach.distance if len(references) > 1 else reach.distance_to_one
            for start in range(0, len(doubtful), PROBES_AT_ONCE):
                rows = doubtful[start : start + PROBES_AT_ONCE]
                far[rows] = self._distances(probes.select(rows), references) > limit
        return far

    def strokes(self, scans: Scans) -> Tensor:
        """Their stroke features: the bank's own, if its method has them."""
        for kind in self.reader.method.features:
            if STROKES.extractor == kind.extractor:
                return torch.from_numpy(scans.features[kind.name])
        return torch.from_numpy(self.reader.features(list(scans.inked.values()), [STROKES])[STROKES.name])

    def _distances(self, probes: Scans, references: Scans) -> np.ndarray:
        alike = likeness(probes.gists, references.gists)
        nearest = np.argsort(-alike, stable=True)[:, :NEAREST]
        used, places = np.unique(nearest, return_inverse=True)
        apart = _stroke_distances(
            self.strokes(probes), self.strokes(references.select(used)), places.reshape(nearest.shape)
        )
        unusual = USUAL_LIKENESS - _own_likeness(references.gists)
        return apart.min(1) + GIST_WEIGHT * (1 - alike.max(1)) - OWN_WEIGHT * unusual


def _own_likeness(gists: np.ndarray) -> float:
    """Of the typical reference to its nearest."""
    if len(gists) == 1:
        return USUAL_LIKENESS
    among = likeness(gists, gists)
    np.fill_diagonal(among, -1)
    return float(np.median(among.max(1)))


def _stroke_distances(probes: Tensor, references: Tensor, chosen: np.ndarray) -> np.ndarray:
    """Both ways between each probe and its (probes, k) chosen references, once it is turned to fit the first."""
    own, theirs = parts(probes), parts(references)
    outlines = own.outlines.float() - theirs.outline[chosen[:, 0], None]
    turns = torch.cat([torch.full((len(references),), UNTURNED), outlines.square_().sum(2).argmin(1)])
    views, _ = turned(torch.cat([theirs.patches, own.patches]), turns, (harmonics.HEIGHT, harmonics.WIDTH))
    pairs = np.stack([len(references) + np.arange(len(probes)).repeat(chosen.shape[1]), chosen.ravel()])
    distances = mean_distances(match(views, pairs.ravel(), pairs[::-1].ravel()))
    return distances.view(2, *chosen.shape).mean(0).numpy()
