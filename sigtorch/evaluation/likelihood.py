"""How good log-likelihood ratios are, in bits: 0 is perfect, and 1 is what always answering "can't tell" costs."""

from math import log, nan

import numpy as np
import torch
from torch.nn.functional import softplus

from sigtorch.curves import Roc
from sigtorch.evaluation.scores import BLOCK, REFUSED


def cllr(roc: Roc) -> tuple[float, float]:
    """Cllr, and the least that any rising map of the scores could give. A refused probe has no ratio to judge."""
    genuine, impostors = (s[s.searchsorted(s.dtype.type(REFUSED), "right") :] for s in (roc.genuine, roc.impostors))
    if not len(genuine) or not len(impostors):
        return nan, nan
    scored = roc if len(genuine) + len(impostors) == len(roc.genuine) + len(roc.impostors) else Roc(genuine, impostors)
    return (_mean_cost(genuine, -1) + _mean_cost(impostors, 1)) / 2, _least_cost(scored)


def _mean_cost(scores: np.ndarray, sign: int) -> float:
    total = sum(float(softplus(sign * part).sum()) for part in torch.from_numpy(scores).split(BLOCK))
    return total / len(scores) / log(2)


def _least_cost(roc: Roc) -> float:
    """The best map gives each side of the ROC's convex hull the ratio of the two classes' shares along it."""
    far, frr = _hull(roc.curve.far[0], roc.curve.frr[0])
    impostors, genuine = -np.diff(far), np.diff(frr)
    costs = [
        -(own[own > 0] * np.log2(own[own > 0] / (genuine + impostors)[own > 0])).sum() for own in (genuine, impostors)
    ]
    return float(sum(costs)) / 2


def _hull(far: np.ndarray, frr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop every point at which the curve doesn't turn upwards, until none is left to drop."""
    keep = np.append(True, (np.diff(far) != 0) | (np.diff(frr) != 0))
    while True:
        far, frr = far[keep], frr[keep]
        left, up = -np.diff(far), np.diff(frr)
        keep = np.pad(up[1:] * left[:-1] > up[:-1] * left[1:], 1, constant_values=True)
        if keep.all():
            return far, frr
