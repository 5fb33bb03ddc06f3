"""What a fusion has learnt, and how it turns cues into a score."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.models.fusion.cues import Columns, Cues
from sigtorch.models.fusion.metric import Metric
from sigtorch.models.fusion.terms import Table, encoder_terms, forger_terms, stranger_terms

SHIPPED = Path(__file__).with_name("shipped.json")  # all three are made by shipping.py
SHIPPED_METRIC = Path(__file__).with_name("shipped_metric.npz")
SHIPPED_SEEN = Path(__file__).with_name("shipped_seen.npy")

# Scores level off towards these, in the same order.
SUREST = 12.0  # no fit on some hundreds of writers can tell longer odds
SUREST_FORGERY = 5.0  # a writer's own odd signature looks like a forgery more often than a straight line predicts
# The ratio against strangers only bounds the other. So it starts later, and then falls fast enough to decide the order.
STRANGER_MARGIN, STRANGER_SLOPE = 1.0, 3.0


@dataclass(frozen=True, kw_only=True)
class Regression:
    """Weights by the term's name, for one reference, for more, and for more among a cohort."""

    one: Table
    several: Table
    among: Table  # empty if the development writers were too few for a cohort

    def weighed(self, terms: Columns, cues: Cues) -> Columns:
        weights = self.one if cues.references == 1 else self.among if cues.styles else self.several
        if unknown := set(weights) - set(terms):
            raise SigtorchError(f"This fusion weighs the {min(unknown)}, which its features don't give")
        return {name: weight * terms[name] for name, weight in weights.items()}

    def log_ratios(self, terms: Columns, cues: Cues) -> np.ndarray:
        return np.sum(list(self.weighed(terms, cues).values()), 0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Weights:
    typical: Table  # each distance of a typical genuine signature, from which the terms are measured
    forgers: Regression
    strangers: Regression
    metric: Metric | None = None
    encoder: Regression | None = None

    def against_forgers(self, cues: Cues) -> np.ndarray:
        ratios = self.forgers.log_ratios(forger_terms(cues, self.typical), cues)
        if self.encoder is None:
            return ratios
        return self.encoder.log_ratios(encoder_terms(cues, self.typical, ratios), cues)

    def against_strangers(self, cues: Cues) -> np.ndarray:
        ratios = self.strangers.log_ratios(stranger_terms(cues, self.typical), cues)
        return STRANGER_SLOPE * (ratios + STRANGER_MARGIN)

    def scores(self, cues: Cues) -> np.ndarray:
        """Against a forger or a stranger: their likelihoods add up, so the likelier one sets the score."""
        forgers = self.against_forgers(cues)
        forgers = np.where(forgers < 0, _levelled(forgers, SUREST_FORGERY), forgers)
        return _levelled(-np.logaddexp(-forgers, -self.against_strangers(cues)), SUREST)


def _levelled(values: np.ndarray, limit: float) -> np.ndarray:
    return values / np.hypot(1, values / limit)


@cache
def shipped() -> Weights:
    tables = json.loads(SHIPPED.read_text())
    forgers, strangers = Regression(**tables["forgers"]), Regression(**tables["strangers"])
    return Weights(typical=tables["typical"], forgers=forgers, strangers=strangers, metric=Metric.load(SHIPPED_METRIC))
