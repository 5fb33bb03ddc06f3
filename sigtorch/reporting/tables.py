"""Tables for people, and their Markdown and LaTeX forms."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sigtorch.evaluation.intervals import interval
from sigtorch.evaluation.results import CellResult
from sigtorch.evaluation.study import Study
from sigtorch.reporting.rows import comparison_rows, confusion_rows

HEADINGS = {
    "far_pct": "FAR",
    "frr_pct": "FRR",
    "mer_pct": "MER",
    "eer_random_pct": "random EER",
    "far_unseen_pct": "unseen FAR",
    "eer_unseen_pct": "unseen EER",
    "rank1_pct": "rank-1",
    "rank5_pct": "rank-5",
    "eer_skilled_pct": "skilled EER",
    "eer_skilled_user_pct": "skilled EER per-writer",
    "far_skilled_pct": "skilled FAR",
    "eer_simple_pct": "simple EER",
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"} | {"<": "$<$", ">": "$>$", "[": "{[}", "]": "{]}"}


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    labels: int = 1  # leading columns that are names, not numbers
    note: str = ""

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*|<>\[\]])", r"\\\1", text)

        rule = ["---"] * self.labels + ["--:"] * (len(self.headings) - self.labels)
        lines = [f"| {' | '.join(map(escape, row))} |" for row in (self.headings, rule, *self.rows)]
        return "\n".join([f"**{escape(self.title)}**", "", *lines, "", escape(self.note), ""])

    def latex(self) -> str:
        """Needs the booktabs and graphicx packages."""
        escapes = str.maketrans(_LATEX)
        lines = [" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in (self.headings, *self.rows)]
        columns = "l" * self.labels + "r" * (len(self.headings) - self.labels)
        caption = f"{self.title}. {self.note}".translate(escapes)
        opening = (
            r"\begin{table}",
            rf"\caption{{{caption}}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
        )
        closing = r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""
        return "\n".join([*opening, r"\toprule", lines[0], r"\midrule", *lines[1:], *closing])


def caption(studies: Sequence[Study], results: Sequence[CellResult] | None = None) -> str:
    """The data's name, with whatever every table and plot of it must admit."""
    shown = results or [result for study in studies for result in study.results]
    marks = ["simulated frames"] if any(result.frames == "simulated" for result in shown) else []
    marks += ["duplicates kept"] if any(study.keeps_copies for study in studies) else []
    return " and ".join(study.dataset.name for study in studies) + (f" ({', '.join(marks)})" if marks else "")


def featured(study: Study) -> CellResult:
    """The cell that details are shown for: of those with the most writers, the lowest EER on the hardest forgeries."""

    def rank(result: CellResult) -> tuple[int, float]:
        measures = result.mean.measures
        return -result.writers, measures.eer_random_pct if math.isnan(
            measures.eer_skilled_pct
        ) else measures.eer_skilled_pct

    return min(study.results, key=rank)


def results_table(studies: Sequence[Study], *, intervals: bool = False) -> Table:
    results = [result for study in studies for result in study.results]
    varying = [name for name in ("classifier", "writers") if len({getattr(result, name) for result in results}) > 1]
    labels = ["dataset"] * (len(studies) > 1) + ["features", "protocol", *varying]
    title = f"Results in % on {caption(studies)}"
    title += f", {results[0].writers} writers" * ("writers" not in varying)
    title += f", {results[0].classifier}" * ("classifier" not in varying)
    measures = [name for name in HEADINGS if any(math.isfinite(getattr(r.mean.measures, name)) for r in results)]
    rows = [
        [str(getattr(result, label)) for label in labels] + [_figure(result, name, intervals) for name in measures]
        for result in results
    ]
    note = "FAR, FRR and MER are at a threshold set on training samples; each EER is chosen on the test scores."
    if results[0].repeats > 1:
        note += f" Means of {results[0].repeats} splits" + ("." if intervals else ", ± their standard deviation.")
    note += " In brackets: 95% intervals, by bootstrap over writers." * intervals
    note += f" Failure to acquire: {', '.join(f'{study.failure_to_acquire_pct:.2f}%' for study in studies)}."
    return Table(title, labels + [HEADINGS[name] for name in measures], rows, len(labels), note)


def _figure(result: CellResult, name: str, intervals: bool) -> str:
    value, spread = getattr(result.mean.measures, name), getattr(result.spread, name)
    if math.isnan(value):
        return ""
    if intervals and name in result.mean.draws:
        return "{:.2f} [{:.2f}, {:.2f}]".format(value, *interval(result.mean.draws[name]))
    has_spread = not intervals and name in result.mean.draws and math.isfinite(spread)
    return f"{value:.2f}" + (f" ±{spread:.2f}" if has_spread else "")


def paired_table(study: Study) -> Table:
    first, second = study.results[:2]
    rows = [
        [HEADINGS[str(row["measure"])], *(f"{row[column]:+.2f}" for column in ("difference", "low", "high"))]
        for row in comparison_rows(study)
        if (row["first"], row["second"]) == (first.label, second.label)
    ]
    title = f"{first.label} less {second.label}, on {caption([study], [first, second])}"
    return Table(title, ["measure", "points", "95% from", "to"], rows, note="Paired bootstrap over writers.")


def confusion_table(study: Study) -> Table:
    result = featured(study)
    rows = [[str(row[column]) for column in ("writer", "taken_for", "times")] for row in confusion_rows(result, 5)]
    title = f"Writers most often confused: {result.label}, on {caption([study], [result])}"
    return Table(title, ["writer", "taken for", "times"], rows, 2)
