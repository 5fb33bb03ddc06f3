"""What a sweep is to do, as plain values."""

from dataclasses import dataclass

from sigtorch.data.samples import Dataset
from sigtorch.experiments.cells import Cell
from sigtorch.experiments.corpus import Reading
from sigtorch.experiments.protocols import Rules
from sigtorch.experiments.rounds import Learning
from sigtorch.imaging.frames import Frames


@dataclass(frozen=True, kw_only=True)
class Plan:
    datasets: list[Dataset]
    training_sets: list[Dataset]
    cells: list[Cell]
    reference_curve: list[int]  # numbers of references at which the first cell is evaluated again
    reading: Reading
    learning: Learning
    rules: Rules
    frames: Frames
    threads: int | None
    notes: list[str]  # on the settings, for the reader
