"""A plot as plain data, from which its picture and its CSV are both made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sigtorch.reporting.csv_files import Row

MOST_CURVES = 8  # more can't be told apart in grey


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    ticks: Sequence[float] | None = None
    names: Sequence[str] | None = None  # of the ticks, where they aren't numbers
    normal: bool = False  # percentages spaced as normal deviates, as in a DET


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    remark: str = ""  # for the legend
    drawn: bool = True  # otherwise it is only in the CSV


@dataclass(frozen=True, kw_only=True)
class Plot:
    name: str  # of its files
    caption: str
    marks: str  # what the picture itself must admit, such as simulated frames
    x: Axis
    y: Axis
    series: Sequence[Series]
    shape: Literal["curves", "points", "bars", "histogram"] = "curves"
    rule: tuple[str, float] | None = None  # a named vertical line

    def points(self) -> Iterator[Row]:
        for series in self.series:
            xs = self.x.names or np.asarray(series.x, float).tolist()
            for x, y in zip(xs, np.asarray(series.y, float).tolist(), strict=True):
                yield {"curve": series.name, self.x.label: x, self.y.label: y}
