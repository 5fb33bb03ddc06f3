"""Distances and grouping that the classifiers share. Float64 keeps TF32 out, and nothing here uses atomic adds."""

import torch
from torch import Tensor


def squared_norms(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=1).square()


def squared_distances(rows: Tensor, others: Tensor) -> Tensor:
    return torch.addmm(squared_norms(others), rows, others.T, alpha=-2).add_(squared_norms(rows)[:, None]).clamp_(min=0)


def members(writers: Tensor) -> tuple[Tensor, Tensor]:
    """(writers, most samples): the rows of each writer, padded with a repeat, and which entries are real."""
    counts = torch.bincount(writers)
    slots = torch.arange(int(counts.max()), device=writers.device)
    positions = (counts.cumsum(0) - counts)[:, None] + slots.minimum(counts[:, None] - 1)
    return writers.argsort(stable=True)[positions], slots < counts[:, None]
