"""What evaluation yields and reports are made from: plain names and numbers. Rates are in percent, NaN if unknown."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from sigtorch.data.samples import Skipped
from sigtorch.evaluation.intervals import Rate

if TYPE_CHECKING:
    from sigtorch.models.fusion.explaining import StrokeMatch

# Curves are kept at these false accept rates, in hundredths of a percent: whole numbers, dense where FAR is low.
FAR_STEPS = np.concatenate(
    [np.arange(0, 10), np.arange(10, 100, 5), np.arange(100, 1000, 20), np.arange(1000, 10001, 200)]
)
MAX_RANK = 20


@dataclass(frozen=True, kw_only=True)
class Measures:
    """Columns of results.csv."""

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
    genuine_accepted_pct: float = nan
    auc_skilled_pooled: float = nan
    best_accuracy_skilled_pct: float = nan  # balanced, and chosen on the test scores
    best_accuracy_random_pct: float = nan
    cllr_skilled: float = nan
    min_cllr_skilled: float = nan
    cllr_random: float = nan
    min_cllr_random: float = nan
    threshold_eer_skilled: float = nan
    threshold_far1_skilled: float = nan
    threshold_far01_skilled: float = nan
    threshold_best_accuracy_skilled: float = nan
    threshold_eer_random: float = nan
    threshold_best_accuracy_random: float = nan


@dataclass(frozen=True, kw_only=True)
class Counts:
    """Of one repeat."""

    writers: float = nan
    references: float = nan  # a writer
    genuine_tests: float = 0
    random_tests: float = 0
    skilled_tests: float = 0
    simple_tests: float = 0
    refused_tests: float = 0  # probes in which no signature was found; they count as rejected


@dataclass(frozen=True, kw_only=True)
class Mistake:
    sample: int
    claimed: int  # the writer
    score: float
    threshold: float
    references: list[int]


@dataclass(frozen=True)
class Histogram:
    edges: np.ndarray
    shares: dict[str, np.ndarray]  # by kind of trial


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Means over a cell's repeats. One that is read back from a folder has only what the folder kept."""

    measures: Measures
    spread: Measures  # the standard deviation over repeats
    counts: Counts
    repeats: int
    pairs: bool = False
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # by measure
    names: list[str] = field(default_factory=list)  # the writers of `rates`, `by_writer` and `confusions`
    rates: dict[str, Rate] = field(default_factory=dict)  # by measure: what a paired interval needs
    trials: dict[str, str] = field(default_factory=dict)  # by kind: a digest of which trials were made
    recorded_pairs: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)  # by row and measure
    curves: dict[str, np.ndarray] = field(default_factory=dict)  # FRR at FAR_STEPS, by kind and random_averaged
    cmc: np.ndarray | None = None
    histogram: Histogram | None = None
    by_writer: dict[str, np.ndarray] = field(default_factory=dict)
    confusions: Counter[tuple[int, int]] = field(default_factory=Counter)  # (writer, taken for)
    mistakes: dict[str, list[Mistake]] = field(default_factory=dict)  # the first repeat's worst, by kind of probe


@dataclass(frozen=True, kw_only=True)
class CellResult:
    """One row of results.csv."""

    features: str
    classifier: str
    protocol: str
    summary: Summary
    frames: str = ""  # recorded or simulated
    condition: str = ""  # what was done to the probes
    strength: float = nan  # NaN for plain probes
    strength_unit: str = ""
    writers_seen: int = 0  # test writers that the method was trained on
    trained_on: str = ""
    left_out: list[str] = field(default_factory=list)  # writers with too few samples
    notes: list[str] = field(default_factory=list)  # sentences for the reader
    seconds: float = nan  # a repeat, from features to measures
    scores_file: str = ""
    source: str = ""  # in a joint report, the run or file that the row is from
    explain: Callable[[int, Sequence[int]], "StrokeMatch"] | None = None  # from a probe and its references

    @property
    def measures(self) -> Measures:
        return self.summary.measures

    @property
    def writers(self) -> int:
        """0 if they are unknown."""
        return round(np.nan_to_num(self.summary.counts.writers))


@dataclass(frozen=True)
class ReferencePoint:
    """Mean error with one number of references, against one kind of forgeries."""

    references: int
    writers: int
    forgeries: str
    eer_pct: float
    eer_user_pct: float


@dataclass(frozen=True)
class Cue:
    """Something that isn't handwriting, and how well it tells genuine scans from forged ones."""

    name: str
    auc: float  # from 0.5 to 1, whichever way the cue points
    leaks: bool


@dataclass(frozen=True, kw_only=True)
class Data:
    """What was found in a data set, and what became of it."""

    name: str
    layout: str = ""
    found: dict[str, int] = field(default_factory=dict)  # writers, genuine and forged
    fingerprint: str = ""  # of the pixels and labels that were evaluated, whatever their file names
    skipped: list[Skipped] = field(default_factory=list)
    failure_to_acquire_pct: float = nan
    copies: list[Skipped] = field(default_factory=list)
    duplicates: int = 0
    keeps_copies: bool = False
    trivia: list[Cue] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Pictures:
    """How a report gets to see samples, by number."""

    keys: Sequence[str]
    examples: Sequence[int]  # a genuine sample of each writer
    scan: Callable[[int], np.ndarray]  # grey, as decoded
    ink: Callable[[int], np.ndarray]  # the cleaned crop, as `Ink.pixels`
    skeletons: Callable[[Sequence[int]], Sequence[np.ndarray]]  # boolean


@dataclass(frozen=True, kw_only=True)
class Study:
    """One data set and its rows."""

    data: Data
    results: list[CellResult]
    by_references: list[ReferencePoint] = field(default_factory=list)  # of the first row
    notes: list[str] = field(default_factory=list)
    extract_seconds: float = nan
    pictures: Pictures | None = None
