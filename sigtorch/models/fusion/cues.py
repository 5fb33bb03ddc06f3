"""All that is known of a claim before it is weighed: the probe's distances, and the references' own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sigtorch.features.strokes.measures import FLUENCY
from sigtorch.features.strokes.turning import TURNS
from sigtorch.models.fusion.cohort import Styles
from sigtorch.models.fusion.gallery import Claims, Gallery
from sigtorch.models.fusion.gate import best_turns

MEASURES = ("size", "pen", "elongation")
MOST_HELD_OUT = 12  # references tried against the others: more would cost their square, and add little
OUTLIER = 0.15  # a held-out distance counts at most this far above their median, so a misfiled scan loosens little
PAIRS_AT_ONCE = 1 << 16

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Cues:
    """A value for each claim. Distances are natural logarithms, and changes are differences of them."""

    references: int
    distances: Columns
    usual: Columns  # the same distances among the references, each held out in turn; empty if there is one
    changes: Columns  # (claims, k): how much each of MEASURES and FLUENCY is above each reference's
    leanings: Columns  # see `Gallery.leanings`
    turns: np.ndarray  # the index into TURNS that the probe took
    length: np.ndarray  # the references' median measure of it
    styles: Styles | None = None  # if there are several references, and a cohort

    @property
    def tilt(self) -> np.ndarray:
        return np.abs(TURNS)[self.turns]


def joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def facing(gallery: Gallery, claims: Claims) -> Claims:
    """Of two images, the one with more ink for its size stands as the reference, so that their order can't matter."""
    if claims.references.shape[1] > 1:
        return claims
    probes, references, measures = claims.probes, claims.references[claims.sets, 0], gallery.measures
    swap = np.zeros(len(probes), bool)
    for measure in (measures.x, measures.size, measures.length):  # each leaves its ties to the one before
        swap = np.where(measure[probes] == measure[references], swap, measure[probes] > measure[references])
    sets, which = np.unique(np.where(swap, probes, references), return_inverse=True)
    return Claims(np.where(swap, references, probes), which, sets[:, None])


def cues_of(gallery: Gallery, claims: Claims, usual: Columns) -> Cues:
    """`usual` has a value for each set of references."""
    references, turns = claims.references[claims.sets], best_turns(gallery, claims)
    measured = {name: getattr(gallery.measures, name) for name in MEASURES}
    measured |= zip(FLUENCY, gallery.measures.fluency, strict=True)
    return Cues(
        references=references.shape[1],
        distances=_distances(gallery, claims, turns),
        usual={name: values[claims.sets] for name, values in usual.items()},
        changes={name: values[claims.probes, None] - values[references] for name, values in measured.items()},
        leanings=gallery.leanings(claims, turns),
        turns=turns,
        length=np.median(gallery.measures.length[claims.references], 1)[claims.sets],
    )


def _distances(gallery: Gallery, claims: Claims, turns: np.ndarray) -> Columns:
    """A few sets at a time, which bounds the memory."""
    k, order = claims.references.shape[1], claims.sets.argsort(stable=True)
    pairs = k * np.arange(len(order)) + k * k * claims.sets[order]
    chunks = np.split(order, np.flatnonzero(np.diff(pairs // max(PAIRS_AT_ONCE, 4 * k * k))) + 1)
    found = [gallery.distances(claims.select(chunk), turns[chunk]) for chunk in chunks]
    return {name: values[order.argsort()] for name, values in joined(found).items()}


def usual_distances(gallery: Gallery, references: np.ndarray) -> Columns:
    """For each of the (sets, k) references: the mean distance of one of them from the others."""
    count, k = references.shape
    if k == 1:
        return {}
    held = np.linspace(0, k - 1, min(k, MOST_HELD_OUT)).round().astype(int)
    others = np.nonzero(np.arange(k) != held[:, None])[1].reshape(len(held), k - 1)
    probes, rest = references[:, held].ravel(), references[:, others].reshape(-1, k - 1)
    claims = Claims(probes, np.arange(len(probes)), _without_twins(gallery, probes, rest))
    found = _distances(gallery, claims, best_turns(gallery, claims))
    by_set = {name: values.reshape(count, -1) for name, values in found.items()}
    return {name: np.minimum(each, np.median(each, 1)[:, None] + OUTLIER).mean(1) for name, each in by_set.items()}


def _without_twins(gallery: Gallery, probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Where a sweep keeps copies, one would match its twin and make the hand look steady. Another takes its place."""
    measures = gallery.measures
    twins = np.all([own[references] == own[probes, None] for own in (measures.x, measures.y, measures.size)], axis=0)
    return np.where(twins, np.take_along_axis(references, twins.argmin(1)[:, None], 1), references)
