"""One scan at each stage: what cleaning removed, and the first paper's view of the rest."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from sigtorch.data.names import printable
from sigtorch.features.global_shape import NAMES, GlobalFeatures
from sigtorch.features.grid import GridFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import Ink, removed_marks
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.components import label_runs

DPI = 110
WIDTH = 12  # inches
LONGEST_SIDE = 1600  # pixels of a scan that are worth handing to matplotlib
REMOVED = 230, 60, 40

Point = tuple[int, int]


def draw_refusal(name: str, grey: np.ndarray, origin: Point, reason: str) -> Image.Image:
    """The scan with the page's coordinates, from which a box can be read. `origin` is its corner on that page."""
    figure = _figure(name, 1.5 + (WIDTH - 1) * min(len(grey) / grey.shape[1], 1))
    axes = figure.subplots()
    _show_scan(axes, Image.fromarray(grey), origin)
    axes.set_title(textwrap.fill(f"Refused: {reason}", 110))
    axes.grid(alpha=0.4)
    return _rendered(figure)


def draw_stages(name: str, grey: np.ndarray, origin: Point, ink: Ink, *, device: str = "auto") -> Image.Image:
    batch, cells = Batch([ink.pixels], Backend.choose(device)), GridFeatures()
    points = batch.scaled(width=cells.width).skeletons
    skeleton = points.strip.image(0).cpu().numpy()
    values = dict(zip(NAMES, GlobalFeatures()(batch)[0].tolist(), strict=True))

    figure = _figure(name, 2 + (WIDTH - 1) * min(max(len(skeleton) / cells.width, len(grey) / grey.shape[1]), 1))
    scan, found, thinned, grid = figure.subplots(2, 2).ravel()
    for axes in (found, thinned, grid):
        axes.set(xticks=[], yticks=[])
    _cleaning(scan, grey, origin, ink)
    found.imshow(ink.pixels, cmap="gray_r")
    found.set_title("Ink, cleaned and cropped")
    thinned.set_title("Skeleton; global slant {global_slant:.0f}°, local slant {local_slant:.0f}°".format(**values))
    _topology(thinned, points, skeleton, values)
    grid.set_title(f"Grid, {cells.columns}x{cells.rows}, shaded by ink count")
    xs, ys = (
        np.arange(n + 1) * size // n - 0.5 for n, size in ((cells.columns, cells.width), (cells.rows, len(skeleton)))
    )
    grid.pcolormesh(xs, ys, cells(batch)[0, 0].T.cpu(), cmap="Blues", alpha=0.6, edgecolors="0.6", linewidth=0.5)
    grid.imshow(np.ma.masked_equal(skeleton, False), cmap="gray_r", vmin=0, vmax=1, zorder=2)
    return _rendered(figure)


def _figure(name: str, height: float) -> Figure:
    figure = Figure((WIDTH, height), dpi=DPI, layout="constrained")
    figure.suptitle(printable(name), parse_math=False)
    return figure


def _rendered(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _show_scan(axes: Axes, scan: Image.Image, origin: Point) -> None:
    (x, y), (width, height) = origin, scan.size
    scan.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    axes.imshow(scan.convert("RGB"), extent=(x, x + width, y + height, y))


def _cleaning(axes: Axes, grey: np.ndarray, origin: Point, ink: Ink) -> None:
    scan, removed = Image.fromarray(grey).convert("RGB"), removed_marks(grey, ink)
    scan.paste(REMOVED, mask=Image.fromarray(removed))
    _show_scan(axes, scan, origin)
    x, y, width, height = ink.box
    axes.add_patch(Rectangle((origin[0] + x, origin[1] + y), width, height, fill=False, color="C0"))
    axes.set_title("Scan, with the signature's box" + ("; red was removed" if removed.any() else ""))


def _topology(axes: Axes, points: Skeletons, skeleton: np.ndarray, values: dict[str, float]) -> None:
    axes.imshow(np.where(skeleton[..., None], 0, np.where(_holes(skeleton)[..., None], (0.75, 0.92, 0.75), 1)))
    x, y, degree = (tensor.cpu().numpy() for tensor in (points.x, points.y, points.degree))
    ends, crosses = np.flatnonzero(degree == 1), np.flatnonzero(degree >= 3)
    crosses = crosses[np.unique(label_runs(y[crosses], x[crosses], x[crosses] + 1))]
    axes.plot(x[ends], y[ends], "o", color="C0", fillstyle="none", label=f"{values['end_points']:.0f} end points")
    axes.plot(x[crosses], y[crosses], "x", color="C3", label=f"{values['cross_points']:.0f} cross points")
    axes.plot([], [], "s", color=(0.75, 0.92, 0.75), label=f"{values['closed_loops']:.0f} loops")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)


def _holes(skeleton: np.ndarray) -> np.ndarray:
    """Paper that can't reach the border. Ending each run a pixel early makes the labelling 4-connected."""
    paper = np.pad(~skeleton, 1, constant_values=True)
    rows, changes = np.nonzero(np.diff(paper, prepend=False, append=False))
    starts, stops = changes[::2], changes[1::2]
    holes = np.zeros_like(paper)
    holes[paper] = np.repeat(label_runs(rows[::2], starts, stops - 1) > 0, stops - starts)
    return holes[1:-1, 1:-1]
