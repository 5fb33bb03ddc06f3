"""Plots for a paper: a column wide, without a title, and readable in grey.

Margins are fixed, because Matplotlib's layout engine doubles the cost of a figure.
"""

import io
from collections.abc import Sequence
from statistics import NormalDist
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sigtorch.data.pdf import opened
from sigtorch.reporting.captions import printable
from sigtorch.reporting.figures.plot import Axis, Plot, Series
from sigtorch.reporting.pictures import png

# In inches. The width is that of one column of a two-column paper.
WIDTH, LEFT, RIGHT, TOP, HEIGHT = 3.4, 0.5, 0.12, 0.08, 2.1
UNDER_AXES, NAME_LETTER, LEGEND_LINE = 0.42, 0.055, 0.135
LEGEND_LETTERS, AXIS_LETTERS = 50, 46  # fit on a line of each
NAME_LETTERS = 8  # of a writer's name fit under a bar
DPI, POINTS = 240, 72  # to the inch, in the PNG and in the PDF
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.linewidth": 0.6,
    "text.parse_math": False,
    "text.usetex": False,
    "savefig.bbox": "standard",
    # Letters become outlines. Publishers refuse Type 3 fonts, and embedding TrueType ones triples a figure's cost.
    "path.effects": [Normal()],
}
# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers do the same in grey.
COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^vDxP*"
_deviate = np.vectorize(lambda percent: NormalDist().inv_cdf(min(max(percent, 1e-3), 99.9) / 100), otypes=[float])


def render(plot: Plot) -> tuple[bytes, bytes]:
    """As a PNG and as a PDF. Rendering the PDF costs a tenth of drawing the figure again."""
    content = io.BytesIO()
    with mpl.rc_context(STYLE):
        _figure(plot).savefig(content, format="pdf", metadata={"Creator": "sigtorch", "CreationDate": None})
    with opened(content.getvalue()) as document:
        return png(document[0].render(DPI / POINTS).to_pil(), dpi=DPI), content.getvalue()


def _figure(plot: Plot) -> Figure:
    series = [one for one in plot.series if one.drawn]
    labels = [_label(one) for one in series] + ([plot.rule[0]] if plot.rule else [])
    title = fill(plot.marks, LEGEND_LETTERS)
    columns = 2 if max(map(len, labels)) <= LEGEND_LETTERS / 2 - 4 else 1
    lines = -(-sum(len(label.split("\n")) for label in labels) // columns)
    lines += len(title.splitlines()) + _axis_label(plot.x).count("\n")
    bottom = LEGEND_LINE * lines + 0.06 + _under_axes(plot)
    height = bottom + HEIGHT + TOP
    figure = Figure((WIDTH, height), facecolor="white")
    axes = figure.add_axes((LEFT / WIDTH, bottom / height, 1 - (LEFT + RIGHT) / WIDTH, HEIGHT / height))
    handles = [_draw(axes, plot, one, number, len(series)) for number, one in enumerate(series)]
    if plot.rule:
        handles.append(axes.axvline(plot.rule[1], color="black", linewidth=0.8, linestyle=(0, (6, 2))))
    if plot.shape != "curves" and not plot.y.limits:
        axes.set_ylim(bottom=0, top=max(axes.get_ylim()[1], 1))
    _arrange(axes, plot)
    options = {"borderaxespad": 0.2, "borderpad": 0.2, "labelspacing": 0.35, "handlelength": 3, "columnspacing": 1}
    figure.legend(handles, labels, title=title or None, loc="lower center", ncols=columns, frameon=False, **options)
    return figure


def _under_axes(plot: Plot) -> float:
    longest = max((len(printable(name)) for name in plot.x.names or ()), default=0)
    return UNDER_AXES + NAME_LETTER * max(min(longest, NAME_LETTERS) - 1, 0)


def _axis_label(axis: Axis) -> str:
    return fill(printable(axis.label), AXIS_LETTERS)


def _label(series: Series) -> str:
    return fill(printable(f"{series.name} ({series.remark})" if series.remark else series.name), LEGEND_LETTERS)


def _draw(axes: Axes, plot: Plot, series: Series, number: int, count: int) -> mpl.artist.Artist:
    x, y, colour = _placed(plot.x, series.x), _placed(plot.y, series.y), COLOURS[number]
    line: dict[str, Any] = {"color": colour, "linestyle": DASHES[number % len(DASHES)], "linewidth": 1.1}
    if plot.shape == "bars":
        width = 0.8 / count
        edges = (x[:, None] - 0.4 + width * (number + np.arange(2))).ravel()
        heights = np.column_stack([np.nan_to_num(y), np.zeros(len(y))]).ravel()[:-1]
        return axes.stairs(heights, edges, fill=True, color=("#222222", "#E69F00")[number])
    if plot.shape == "histogram":
        edges = np.append(x, 2 * x[-1] - x[-2]) - (x[1] - x[0]) / 2
        return axes.stairs(y, edges, fill=True, color="0.75") if number == 0 else axes.stairs(y, edges, **line)
    # Curves get a few markers, staggered so that those which coincide can still be seen.
    every = (0.2 * (number + 1) / (count + 1), 0.2) if plot.shape == "curves" else None
    marker: dict[str, Any] = {
        "marker": MARKERS[number],
        "markersize": 3.5,
        "markerfacecolor": "white",
        "markeredgewidth": 0.7,
    }
    return axes.plot(x, y, markevery=every, **line, **marker)[0]


def _placed(axis: Axis, values: Sequence[float] | np.ndarray) -> np.ndarray:
    values = np.asarray(values, float)
    return np.where(np.isnan(values), np.nan, _deviate(np.nan_to_num(values))) if axis.normal else values


def _arrange(axes: Axes, plot: Plot) -> None:
    for drawn, axis, set_limits in ((axes.xaxis, plot.x, axes.set_xlim), (axes.yaxis, plot.y, axes.set_ylim)):
        drawn.set_label_text(_axis_label(axis))
        if axis.limits:
            set_limits(*_placed(axis, axis.limits))
        if axis.ticks is None:
            drawn.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 10):z.6g}"))
        elif axis.names:
            drawn.set_ticks(axis.ticks, [printable(name)[-NAME_LETTERS:] for name in axis.names], rotation=90, size=6)
        else:
            drawn.set_ticks(_placed(axis, axis.ticks), [f"{tick:g}" for tick in axis.ticks])
    # A fixed place for each label and for the absent title saves measuring all the ticks again.
    axes.xaxis.set_label_coords(0.5, -(_under_axes(plot) - 0.2) / HEIGHT)
    axes.yaxis.set_label_coords(-(LEFT - 0.15) / (WIDTH - LEFT - RIGHT), 0.5)
    axes.set_title("", y=1)
    axes.set_axisbelow(True)
    axes.grid(color="0.9", linewidth=0.5, axis="y" if plot.x.names else "both")
    axes.tick_params(length=0)
