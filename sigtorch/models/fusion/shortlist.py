"""Which of many writers a probe is matched with in full: the nearest by outline, for as long as they come close."""

from collections.abc import Callable

import numpy as np
import torch

from sigtorch.features.strokes.outline import LENGTH
from sigtorch.models.fusion.weights import SUREST

UNLISTED = -SUREST  # writers who were not matched rank below this, by their outlines
# A claim costs what its references do, so lists are measured in those. The first are matched even if out of reach.
FIRST_REFERENCES, STRETCH_REFERENCES = 20, 48
SHORTEST_STRETCH, LONGEST_LIST = 3, 256  # writers
REACH_POWER = 0.4  # a variable hand comes sooner, since it accepts more
CLOSE = -4.0  # where one rival scores above this, another further on may be accepted

ScoreClaims = Callable[[np.ndarray, np.ndarray], np.ndarray]


def shortlisted_scores(squares: np.ndarray, reaches: np.ndarray, references: int, score: ScoreClaims) -> np.ndarray:
    """(probes, writers), from their outlines' squared distances. `score` takes rows and columns of those."""
    discounts = (reaches.min() / reaches).astype(np.float32) ** REACH_POWER
    order = torch.from_numpy(squares * discounts).topk(min(len(reaches), LONGEST_LIST), largest=False).indices.numpy()
    places, stretch = np.arange(order.shape[1]), max(STRETCH_REFERENCES // references, SHORTEST_STRETCH)
    within = np.take_along_axis(squares, order, 1) <= reaches[order]
    wanted = (places < max(FIRST_REFERENCES // references, 1)) | (within & (places < stretch))
    listed, scores = np.full(order.shape, -np.inf), UNLISTED - np.sqrt(squares) / LENGTH
    while wanted.any():
        rows, columns = wanted.nonzero()[0], order[wanted]
        listed[wanted] = scores[rows, columns] = score(rows, columns)
        wanted = (places < _lengths(listed, stretch)[:, None]) & np.isneginf(listed)
    return scores


def _lengths(listed: np.ndarray, stretch: int) -> np.ndarray:
    """How far each probe's list has to go: a stretch if no writer accepts it, and well past any close rival."""
    rivals = listed > CLOSE
    rivals[np.arange(len(listed)), listed.argmax(1)] = False
    last_rival = (rivals * np.arange(1, listed.shape[1] + 1)).max(1)
    return 2 * last_rival + stretch * ((last_rival > 0) | (listed.max(1) < 0))
