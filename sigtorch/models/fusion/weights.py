"""What a fusion has learnt, and how it turns cues into a log-likelihood ratio."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.models.fusion.cues import Columns, Cues
from sigtorch.models.fusion.metric import Metric
from sigtorch.models.fusion.terms import terms

SHIPPED = Path(__file__).with_name("shipped.json")  # both are made by shipping.py
SHIPPED_SEEN = Path(__file__).with_name("shipped_seen.npy")
ENCODER, STROKES = "encoder", "strokes"

Table = dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Regression:
    """Weights by the term's name, for one reference and for more."""

    typical: Table  # each distance of a typical genuine signature, from which the terms are measured
    one: Table
    several: Table

    def weighed(self, found: Columns, references: int) -> Columns:
        weights = self.one if references == 1 else self.several
        if unknown := set(weights) - set(found):
            raise SigtorchError(f"This fusion weighs {min(unknown)!r}, which its features don't give")
        return {name: weight * found[name] for name, weight in weights.items()}


@dataclass(frozen=True, kw_only=True, eq=False)
class Weights:
    strokes: Regression
    metric: Metric | None = None
    encoder: Regression | None = None  # a second stage, over the first one's result and the encoder's distances

    def contributions(self, cues: Cues) -> Columns:
        """What each term adds to the first stage's score."""
        return self.strokes.weighed(terms(without_encoder(cues), self.strokes.typical), cues.references)

    def log_ratios(self, cues: Cues) -> np.ndarray:
        scores = np.sum(list(self.contributions(cues).values()), 0)
        if self.encoder:
            found = encoder_terms(cues, scores, self.encoder.typical)
            scores = np.sum(list(self.encoder.weighed(found, cues.references).values()), 0)
        return scores


def without_encoder(cues: Cues) -> Cues:
    return replace(cues, distances={name: values for name, values in cues.distances.items() if name != ENCODER})


def encoder_terms(cues: Cues, scores: np.ndarray, typical: Table) -> Columns:
    found = {"constant": np.ones(len(scores)), f"{STROKES} distance": -scores}
    if ENCODER in cues.distances:
        found[f"{ENCODER} distance"] = cues.distances[ENCODER] - cues.usual.get(ENCODER, typical[ENCODER])
    if ENCODER in cues.usual:
        found[f"usual {ENCODER}"] = cues.usual[ENCODER] - typical[ENCODER]
        found["few"] = np.full(len(scores), 1 / cues.references)
    return found


@cache
def shipped() -> Weights:
    return Weights(strokes=Regression(**json.loads(SHIPPED.read_text())))
