"""Whether things that aren't handwriting tell genuine scans from forged ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sigtorch.evaluation.curves import Trials
from sigtorch.evaluation.population import Population
from sigtorch.extraction.scans import Facts

CUES = {
    "paper level": "paper",
    "ink level": "contrast",
    "canvas width": "width",
    "canvas height": "height",
    "image mode": "stored_as",
}
LEAKING_AUC = 0.7
STANDARD_ERRORS = 3.5  # so that a handful of files doesn't raise the alarm by chance


@dataclass(frozen=True)
class Cue:
    name: str
    auc: float  # from 0.5 to 1, whichever way the cue points
    leaks: bool


def check_trivia(population: Population, facts: Mapping[int, Facts]) -> list[Cue]:
    rows = np.flatnonzero(population.kind != "")
    genuine = population.genuine[rows]
    sizes = int(genuine.sum()), int((~genuine).sum())
    if not all(sizes):
        return []
    by_chance = STANDARD_ERRORS * ((len(rows) + 1) / (12 * sizes[0] * sizes[1])) ** 0.5
    cues = []
    for name, attribute in CUES.items():
        values = np.array([getattr(facts[row], attribute) for row in rows.tolist()])
        if values.dtype.kind == "U":
            categories = np.unique(values, return_inverse=True)[1]
            values = (np.bincount(categories, genuine) / np.bincount(categories))[categories]
        trials = Trials(*(np.sort(values[side].astype(float))[None] for side in (genuine, ~genuine)))
        auc = 0.5 + abs(float(trials.curves.auc()[0]) - 0.5)
        cues.append(Cue(name, auc, auc >= max(LEAKING_AUC, 0.5 + by_chance)))
    return cues
