"""Whether signatures could be one hand's at all, whatever the bank's own method makes of them.

A method that only chooses among its writers has no notion of someone else, and a plug-in may have none either. So this
is asked of the ink. Gists settle most cases, and the default method the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sigtorch.enrolment.gists import directions, likeness
from sigtorch.enrolment.scans import Reader, Scans
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.methods import FeatureKind, Method, Rows
from sigtorch.models.matcher import Matcher

STROKES = FeatureKind("strokes", StrokeFeatures())
JUDGE = Method((STROKES,), Matcher(), "matcher")

# Set on the odd-numbered writers of the public sets; `python -m tests.benchmarks.decisions` measures what they yield.
SURELY_NEAR = 0.8  # a likeness that almost no stranger reaches
FAR = -0.2  # the judge's score below which a probe is never accepted
ONE_PERSON = 0.9  # the correlation of two writers' typical shapes
USUAL_LIKENESS = 0.85  # of two signatures by one writer


@dataclass(frozen=True)
class Judge:
    reader: Reader

    def far(self, probes: Scans, references: Scans) -> np.ndarray:
        """For each probe, whether it lies far from all of the references. Never, if some of them have no ink."""
        far = np.zeros(len(probes), bool)
        if len(probes) and len(references.inked) == len(references):
            doubtful = np.flatnonzero(likeness(probes.gists, references.gists).max(1) < SURELY_NEAR)
            if len(doubtful):
                far[doubtful] = self.scores(probes.select(doubtful), references) < FAR
        return far

    def scores(self, probes: Scans, references: Scans) -> np.ndarray:
        fitted = JUDGE.fit(self._strokes(references), np.zeros(len(references), np.int64), self.reader.backend)
        return fitted.score_claims(self._strokes(probes), np.zeros(len(probes), np.int64))

    def _strokes(self, scans: Scans) -> Rows:
        for kind in self.reader.method.features:
            if STROKES.extractor == kind.extractor:
                return Rows({STROKES.name: scans.features[kind.name]})
        return Rows(self.reader.features(list(scans.inked.values()), JUDGE.requests))


def typical_shape(gists: np.ndarray) -> Tensor:
    """The mean gist, lengthened by as much as the signatures' own variation shortens it.

    The product of two such shapes is then about 1 for one person, however steady or variable their hand.
    """
    shapes = directions(gists[gists.any(1)])
    count, total = len(shapes), shapes.sum(0)
    among = (float(total @ total) - count) / (count * (count - 1)) if count > 1 else USUAL_LIKENESS
    return total / max(count, 1) / max(among, LEAST_LIKENESS) ** 0.5


LEAST_LIKENESS = 0.6  # references that agree less are not taken for a variable hand, which would resemble everyone


class Crowd:
    """Writers' typical shapes, in the order of enrolling."""

    def __init__(self, gists: Mapping[str, np.ndarray]) -> None:
        self._names = list(gists)
        self._places = {name: place for place, name in enumerate(gists)}
        self._shapes = torch.stack([typical_shape(own) for own in gists.values()])

    def owner_of(self, gists: np.ndarray, besides: str) -> str | None:
        """The other writer whose signatures these look like, if any."""
        correlations = self._shapes @ typical_shape(gists)
        correlations[self._places[besides]] = 0
        best = int(correlations.argmax())
        return self._names[best] if correlations[best] >= ONE_PERSON else None
