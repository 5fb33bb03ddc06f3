"""Why a claim was decided as it was: in a few words, and stroke by stroke."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sigtorch.features.strokes import harmonics, parts
from sigtorch.features.strokes.planes import CELL
from sigtorch.features.strokes.turning import UNTURNED, turned
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.matching import DEPTH, STRIDE, UNIT, distances, match
from sigtorch.models.fusion.cues import Cues
from sigtorch.models.fusion.gallery import Claims, Gallery
from sigtorch.models.fusion.gate import best_turns
from sigtorch.models.fusion.terms import forger_terms
from sigtorch.models.fusion.weights import SUREST_FORGERY, Weights

# Each reason answers for the terms whose names hold one of its words.
REASONS = {
    "another shape": ("outline", "forward", "habits"),
    "missing strokes": ("backward",),
    "another style": ("edges", "style"),
    "another stroke quality": ("patterns", "grain"),
    "another size": ("size",),
}
FAR, ALIKE = "another shape altogether", "shape and strokes agree"
SECOND_REASON = 0.5  # is given too if it weighs this much beside the first
CLOSE, DISTANT = 0.5, 1.1  # patch distances of quality 1 and 0: a typical genuine stroke's, and a stranger's


def reasons(weights: Weights, cues: Cues, threshold: float) -> list[str]:
    """Distances are measured from the references' usual ones, so the most negative terms are what the probe lacks."""
    accepted, strange = weights.scores(cues) >= threshold, weights.against_strangers(cues) < -SUREST_FORGERY
    costs = np.zeros((len(accepted), len(REASONS)))
    for name, values in weights.forgers.weighed(forger_terms(cues, weights.typical), cues).items():
        if name.endswith("distance"):
            costs -= np.outer(values, [any(word in name for word in words) for words in REASONS.values()])

    def worst(cost: np.ndarray) -> str:
        first, second = np.argsort(-cost, stable=True)[:2]
        chosen = [first, second] if cost[second] > max(SECOND_REASON * cost[first], 0) else [first]
        return " and ".join(list(REASONS)[index] for index in chosen)

    return [
        ALIKE if fine else FAR if far else worst(cost) for cost, far, fine in zip(costs, strange, accepted, strict=True)
    ]


@dataclass(frozen=True)
class StrokeMatch:
    """Points are (x, y) in each one's own ink, and a quality runs from 0 for no match to 1 for a close one."""

    reference: int  # the nearest one's position among the references
    probe_points: np.ndarray
    probe_quality: np.ndarray
    reference_points: np.ndarray
    reference_quality: np.ndarray


def match_strokes(probe: Tensor, references: Tensor) -> StrokeMatch:
    """From a row of stroke features and a table of them. A probe's stroke may find its match in any reference."""
    rows, k = torch.cat([references, probe[None]]).cpu(), len(references)
    gallery, theirs, own = Gallery([rows], Backend.choose("cpu")), np.arange(k), np.full(k, k)
    (turn,) = best_turns(gallery, Claims(own[:1], theirs[:1], theirs[None]))
    patches = parts(rows).patches
    views, order = turned(patches, torch.tensor([UNTURNED] * k + [turn]), (harmonics.HEIGHT, harmonics.WIDTH))
    ahead, behind = (distances(match(views, *pair)).numpy() / UNIT for pair in ((own, theirs), (theirs, own)))
    nearest = int((ahead + behind).sum(1).argmin())

    def points(row: int) -> np.ndarray:
        cells = patches[row, order[row, ::STRIDE], DEPTH:].numpy()[:, ::-1]
        from_middle = CELL * (cells + 0.5) - np.array([harmonics.WIDTH, harmonics.HEIGHT]) / 2
        return from_middle * gallery.measures.step[row] + [gallery.measures.x[row], gallery.measures.y[row]]

    def quality(found: np.ndarray) -> np.ndarray:
        return np.interp(found, (CLOSE, DISTANT), (1, 0))

    return StrokeMatch(nearest, points(k), quality(ahead.min(0)), points(nearest), quality(behind[nearest]))
