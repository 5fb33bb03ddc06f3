"""The few plots of a sweep. Margins are fixed, because Matplotlib's layout engine doubles the cost of a figure."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from sigtorch.evaluation.results import FAR_STEPS, CellResult
from sigtorch.evaluation.study import Study
from sigtorch.reporting.tables import caption, featured

FARS = FAR_STEPS / 100
DET_TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60)
MOST_BARS = 40
_probit = np.vectorize(lambda percent: NormalDist().inv_cdf(min(max(percent, 1e-3), 99.9) / 100))


def sweep_figures(study: Study) -> dict[str, Image.Image]:
    """By file name. Where the number of writers varies, the cells with the most are drawn."""
    protocols = defaultdict(list)
    for result in study.results:
        if result.writers == max(other.writers for other in study.results if other.protocol == result.protocol):
            protocols[result.protocol].append(result)
    best = featured(study)
    figures = {f"roc_{protocol}": _roc(study, results) for protocol, results in protocols.items()}
    figures |= {"det": _det(study, protocols[best.protocol]), "cmc": _cmc(study, protocols[best.protocol])}
    figures["writers"] = _writers(study, best)
    if study.by_references:
        figures["references"] = _references(study)
    return {name: _picture(axes) for name, axes in figures.items()}


def _axes(title: str, subtitle: str, x: str, y: str) -> Axes:
    axes = Figure((6.4, 4.8), dpi=100).add_axes((0.11, 0.14, 0.86, 0.75), xlabel=x, ylabel=y, axisbelow=True)
    axes.figure.text(0.54, 0.955, title, ha="center", size=12, parse_math=False)
    axes.figure.text(0.54, 0.91, subtitle, ha="center", size=9, color="0.3", parse_math=False)
    axes.grid(color="0.9")
    return axes


def _picture(axes: Axes) -> Image.Image:
    figure = axes.get_figure(root=True)
    assert figure is not None
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _setting(study: Study, results: Sequence[CellResult]) -> str:
    return f"{caption([study], results)}, {results[0].protocol}, {results[0].writers} writers"


def _name(result: CellResult) -> str:
    return f"{result.features}, {result.classifier}"


def _roc(study: Study, results: Sequence[CellResult]) -> Axes:
    axes = _axes(
        "Average ROC, random forgeries", _setting(study, results), "false accept rate, %", "false reject rate, %"
    )
    for result in results:
        measures = result.mean.measures
        label = f"{_name(result)} (EER {measures.eer_random_pct:.2f})"
        (line,) = axes.plot(FARS, result.mean.curves["random_averaged"], label=label)
        axes.plot(FARS, result.mean.curves["random"], ":", color=line.get_color(), linewidth=1)
    axes.plot([], [], ":", color="0.3", linewidth=1, label="dotted: pooled, as the EER is")
    limit = min(100, max(2, 3 * max(result.mean.measures.eer_random_pct for result in results)))
    axes.set(xlim=(0, limit), ylim=(0, limit))
    axes.legend(loc="upper right", fontsize=8)
    return axes


def _det(study: Study, results: Sequence[CellResult]) -> Axes:
    kind = "skilled" if all("skilled" in result.mean.curves for result in results) else "random"
    axes = _axes(f"DET, {kind} forgeries", _setting(study, results), "false accept rate, %", "false reject rate, %")
    for result in results:
        label = f"{_name(result)} (EER {getattr(result.mean.measures, f'eer_{kind}_pct'):.2f})"
        axes.plot(_probit(FARS), _probit(result.mean.curves[kind]), label=label)
    limits = _probit([0.05, 80])
    axes.plot(limits, limits, color="0.7", linewidth=0.8)
    axes.set_xticks(_probit(DET_TICKS), list(map(str, DET_TICKS)))
    axes.set_yticks(_probit(DET_TICKS), list(map(str, DET_TICKS)))
    axes.set(xlim=limits, ylim=limits)
    axes.legend(
        loc="lower left" if min(r.mean.curves[kind][FARS == 5][0] for r in results) > 5 else "upper right", fontsize=8
    )
    return axes


def _cmc(study: Study, results: Sequence[CellResult]) -> Axes:
    axes = _axes("CMC", _setting(study, results), "rank", "identified within that rank, %")
    ranks = np.arange(1, len(results[0].mean.cmc) + 1)
    for result in results:
        axes.plot(ranks, result.mean.cmc, ".-", label=_name(result))
    axes.set_xticks([1, *ranks[4::5]])
    axes.legend(loc="lower right", fontsize=8)
    return axes


def _writers(study: Study, result: CellResult) -> Axes:
    rates = result.mean.by_writer
    kind, column = ("skilled", "far_skilled_pct") if "far_skilled_pct" in rates else ("random", "far_pct")
    rejects, accepts = np.nan_to_num(rates["frr_pct"]), np.nan_to_num(rates[column])
    order = np.argsort(-rejects - accepts, stable=True)
    worst = order[np.isfinite(rates["frr_pct"][order])][:MOST_BARS]
    title = f"Error by writer, the worst {len(worst)}: {_name(result)}"
    axes = _axes(title, _setting(study, [result]), "writer", "error at the training threshold, %")
    if len(worst):
        positions, thickness = np.arange(len(worst)), min(12, 140 / len(worst))
        axes.vlines(positions - 0.18, 0, rejects[worst], color="C0", label="FRR", linewidth=thickness)
        axes.vlines(
            positions + 0.18, 0, accepts[worst], color="C1", label=f"FAR, {kind} forgeries", linewidth=thickness
        )
        axes.set(xlim=(-1, len(worst)), ylim=(0, 1.2 * max(1, rejects.max(), accepts.max())))
        axes.legend(loc="upper right", fontsize=8)
    # Plain text costs a fraction of what ticks do.
    axes.set_xticks([])
    axes.xaxis.labelpad = 30
    for position, writer in enumerate(worst):
        name = result.names[writer][-7:].encode(errors="replace").decode()
        below = axes.get_xaxis_transform()
        axes.text(position, -0.01, name, transform=below, rotation=90, ha="center", va="top", size=7, parse_math=False)
    return axes


def _references(study: Study) -> Axes:
    points = study.by_references
    title = f"Error against references: {_name(study.results[0])}"
    axes = _axes(title, caption([study]), "references a writer", f"EER on {points[0].forgeries} forgeries, %")
    counts = [point.references for point in points]
    axes.plot(counts, [point.eer_pct for point in points], "o-", label="one threshold for all writers")
    axes.plot(counts, [point.eer_user_pct for point in points], "s-", label="a threshold a writer")
    axes.set(xticks=counts, ylim=(0, None))
    axes.legend(loc="upper right", fontsize=8)
    return axes
