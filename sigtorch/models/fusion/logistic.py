"""Logistic regression with a ridge, in which some weights may not be positive."""

import numpy as np
import torch

from sigtorch.models.fusion.cues import Columns

NEWTON_STEPS, SETTLED = 30, 1e-7
CONSTANT = "constant"


def fit_logistic(
    terms: Columns, genuine: np.ndarray, shares: np.ndarray, ridge: float, falling: set[str]
) -> dict[str, float]:
    """`shares` weigh the trials and add up to 1. If each class has half, the weighted sum is a log-likelihood ratio.

    A `falling` term whose weight comes out positive is dropped, the worst first, and the rest are fitted again.
    """
    names = [name for name, values in terms.items() if name != CONSTANT and np.ptp(values) > 0]
    values, weights = torch.from_numpy(np.column_stack([terms[name] for name in names])), torch.from_numpy(shares)
    means = weights @ values
    scales = (weights @ (values - means).square()).sqrt().clamp(min=1e-9)
    design = torch.column_stack([(values - means) / scales, torch.ones(len(values))])
    must_fall = torch.tensor([name in falling for name in [*names, CONSTANT]])
    kept, fitted = torch.ones_like(must_fall), design.new_zeros(len(must_fall))
    while True:
        fitted[kept] = _newton(design[:, kept], torch.from_numpy(genuine).double(), weights, ridge, fitted[kept])
        if (fitted * must_fall).max() <= 0:
            break
        worst = (fitted * must_fall).argmax()
        kept[worst], fitted[worst] = False, 0
    slopes = fitted[:-1] / scales
    return {CONSTANT: float(fitted[-1] - slopes @ means)} | {
        n: w for n, w in zip(names, slopes.tolist(), strict=True) if w
    }


def _newton(
    design: torch.Tensor, labels: torch.Tensor, shares: torch.Tensor, ridge: float, fitted: torch.Tensor
) -> torch.Tensor:
    penalty = ridge * torch.eye(len(fitted), dtype=design.dtype)
    penalty[-1, -1] *= 1e-3  # the constant is all but free
    for _ in range(NEWTON_STEPS):
        chances = (design @ fitted).sigmoid()
        slope = design.T @ (shares * (chances - labels)) + penalty @ fitted
        step = torch.linalg.solve((design.T * (shares * chances * (1 - chances))) @ design + penalty, slope)
        fitted = fitted - step / step.norm().clamp(min=1)  # a long step can overshoot where the classes are far apart
        if step.square().sum() < SETTLED:
            break
    return fitted
