"""One scan at each stage of the first paper's pipeline."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sigtorch.data.decode import read_grey
from sigtorch.errors import SigtorchError, UnusableImage
from sigtorch.features.global_shape import NAMES, GlobalFeatures
from sigtorch.features.grid import GridFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import find_ink
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.components import label_runs
from sigtorch.storage import replacing


def draw_stages(image: Path, out: Path, *, device: str = "auto") -> None:
    try:
        grey = read_grey(image)
        ink = find_ink(grey).pixels
    except UnusableImage as error:
        raise SigtorchError(f"{image}: {error}") from None
    batch, cells = Batch([ink], Backend.choose(device)), GridFeatures()
    points = batch.scaled(width=cells.width).skeletons
    skeleton = points.strip.image(0).cpu().numpy()
    values = dict(zip(NAMES, GlobalFeatures()(batch)[0].tolist(), strict=True))

    figure = Figure((12, 2 + 11 * min(len(skeleton) / cells.width, 1)), dpi=110, layout="constrained")
    figure.suptitle(image.name, parse_math=False)
    scan, found, thinned, grid = figure.subplots(2, 2, subplot_kw={"xticks": [], "yticks": []}).ravel()
    scan.imshow(grey, cmap="gray", vmin=0, vmax=255)
    scan.set_title(f"Scan, {grey.shape[1]}x{len(grey)}")
    found.imshow(ink, cmap="gray_r")
    found.set_title("Ink, despeckled and cropped")
    thinned.set_title("Skeleton; global slant {global_slant:.0f}°, local slant {local_slant:.0f}°".format(**values))
    _topology(thinned, points, skeleton, values)
    grid.set_title(f"Grid, {cells.columns}x{cells.rows}, shaded by ink count")
    xs, ys = (
        np.arange(n + 1) * size // n - 0.5 for n, size in ((cells.columns, cells.width), (cells.rows, len(skeleton)))
    )
    grid.pcolormesh(xs, ys, cells(batch)[0, 0].T.cpu(), cmap="Blues", alpha=0.6, edgecolors="0.6", linewidth=0.5)
    grid.imshow(np.ma.masked_equal(skeleton, False), cmap="gray_r", vmin=0, vmax=1, zorder=2)
    with replacing(out) as temporary:
        figure.savefig(temporary, format="png")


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
