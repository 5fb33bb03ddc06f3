"""Whether signatures could be one hand's at all, whatever the bank's own method makes of them.

A method that only chooses among its writers has no notion of someone else, and a plug-in may have none either. So this
is asked of the ink. Gists settle most cases, and the default method the rest.
"""

from dataclasses import dataclass

import numpy as np

from sigtorch.enrolment.gists import likeness
from sigtorch.enrolment.scans import Reader, Scans
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.methods import FeatureKind, Method, Rows
from sigtorch.models.matcher import Matcher

STROKES = FeatureKind("strokes", StrokeFeatures())
JUDGE = Method((STROKES,), Matcher(), "matcher")

# Set on the odd-numbered writers of the public sets; `python -m tests.benchmarks.decisions` measures what they yield.
SURELY_NEAR = 0.8  # a likeness that almost no stranger reaches
FAR = -0.2  # the judge's score below which a probe is never accepted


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
