"""What evaluating a cell yields. Rates are in percent, and NaN where they don't apply."""

from collections import Counter
from dataclasses import dataclass
from math import nan

import numpy as np

from sigtorch.evaluation.protocols import Protocol
from sigtorch.methods import Method

# Curves are kept at these false accept rates, in hundredths of a percent: whole numbers, dense where FAR is low.
FAR_STEPS = np.concatenate(
    [np.arange(0, 10), np.arange(10, 100, 5), np.arange(100, 1000, 20), np.arange(1000, 10001, 200)]
)
MAX_RANK = 20


@dataclass(frozen=True)
class Cell:
    method: Method
    protocol: Protocol
    writers: int | None = None  # None: all who have enough samples


@dataclass(frozen=True, kw_only=True)
class Measures:
    far_pct: float = nan
    frr_pct: float = nan
    ter_pct: float = nan
    mer_pct: float = nan
    eer_random_pct: float = nan
    auc_random: float = nan
    far_unseen_pct: float = nan
    eer_unseen_pct: float = nan
    rank1_pct: float = nan
    rank5_pct: float = nan
    eer_skilled_pct: float = nan
    eer_skilled_user_pct: float = nan
    auc_skilled: float = nan  # the mean of the writers' own
    far_skilled_pct: float = nan
    frr_at_far1_skilled_pct: float = nan
    frr_at_far01_skilled_pct: float = nan
    eer_simple_pct: float = nan
    far_simple_pct: float = nan
    threshold: float = nan


@dataclass(frozen=True)
class Mistake:
    sample: int
    claimed: int  # the writer
    score: float
    threshold: float
    references: list[int]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One repeat of a cell, or the mean of them all."""

    measures: Measures
    counts: dict[str, float]  # references a writer, and comparisons of each kind
    draws: dict[str, np.ndarray]  # bootstrap values of some measures
    curves: dict[str, np.ndarray]  # FRR at FAR_STEPS: random, random_averaged, and skilled if there are any
    cmc: np.ndarray
    by_writer: dict[str, np.ndarray]  # over the population's writers
    confusions: Counter[tuple[int, int]]  # (writer, taken for)
    mistakes: dict[str, list[Mistake]]  # the worst of the first repeat, by kind of probe


@dataclass(frozen=True, kw_only=True)
class CellResult:
    cell: Cell
    dataset: str
    names: list[str]  # the population's writers
    writers: int
    frames: str
    left_out: list[str]
    repeats: int
    mean: Outcome
    spread: Measures  # the standard deviation over repeats
    seconds: float  # a repeat, from features to measures
    scores_file: str = ""

    @property
    def features(self) -> str:
        return self.cell.method.features_name

    @property
    def classifier(self) -> str:
        return self.cell.method.classifier_name

    @property
    def protocol(self) -> str:
        return self.cell.protocol.name

    @property
    def label(self) -> str:
        return f"{self.features} {self.classifier} {self.protocol}"
