"""Which enrolled writer signed each genuine test."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sigtorch.evaluation.intervals import Rate
from sigtorch.evaluation.results import MAX_RANK
from sigtorch.evaluation.scores import Claims, Matrix, blocks


@dataclass(frozen=True)
class Identification:
    rank1: Rate
    cmc: np.ndarray  # the share identified within each rank up to MAX_RANK
    rivals: Claims  # each test as the other writer for whom it scores best
    confusions: Counter[tuple[int, int]]  # (writer, taken for)


def identify(matrix: Matrix, writers: int) -> Identification:
    """A tie counts against the true writer."""
    genuine = matrix.genuine
    ranks, nearest = np.empty((2, matrix.tests), np.int64)
    for rows in blocks(matrix.tests, len(matrix.writers)):
        rivals = matrix.rivals(rows)
        ranks[rows] = 1 + (rivals >= genuine.scores[rows, None]).sum(1)
        nearest[rows] = rivals.argmax(1)
    taken_for, wrong = matrix.writers[nearest], ranks > 1
    tests = np.bincount(genuine.writers, minlength=writers)
    return Identification(
        rank1=Rate.of(np.bincount(genuine.writers[~wrong], minlength=writers), tests),
        cmc=np.bincount(ranks, minlength=MAX_RANK + 1).cumsum()[1 : MAX_RANK + 1] / matrix.tests,
        rivals=Claims(scores=matrix.scores[np.arange(matrix.tests), nearest], writers=taken_for, probes=genuine.probes),
        confusions=Counter(zip(genuine.writers[wrong].tolist(), taken_for[wrong].tolist(), strict=True)),
    )
