"""Whether things that aren't handwriting tell genuine scans from forged ones."""

from collections.abc import Sequence

import numpy as np

from sigtorch.curves import Roc
from sigtorch.evaluation.results import Cue

CUES = {
    "paper level": "paper",
    "ink level": "contrast",
    "canvas width": "width",
    "canvas height": "height",
    "image mode": "stored_as",
}
LEAKING_AUC = 0.7
STANDARD_ERRORS = 3.5  # so that a handful of files doesn't raise the alarm by chance


def check_trivia(genuine: np.ndarray, facts: Sequence[object]) -> list[Cue]:
    """From a flag for each scan, and its facts: an object with the attributes that `CUES` names."""
    sizes = int(genuine.sum()), int((~genuine).sum())
    if not all(sizes):
        return []
    by_chance = STANDARD_ERRORS * ((len(facts) + 1) / (12 * sizes[0] * sizes[1])) ** 0.5
    cues = []
    for name, attribute in CUES.items():
        values = np.array([getattr(scan, attribute) for scan in facts])
        if values.dtype.kind == "U":
            categories = np.unique(values, return_inverse=True)[1]
            values = (np.bincount(categories, genuine) / np.bincount(categories))[categories]
        auc = 0.5 + abs(Roc.of(values[genuine].astype(float), values[~genuine].astype(float)).auc() - 0.5)
        cues.append(Cue(name, auc, auc >= max(LEAKING_AUC, 0.5 + by_chance)))
    return cues
