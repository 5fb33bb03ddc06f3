"""Fannas and Ben Sasi's three case studies, laid out as their tables are."""

from collections.abc import Sequence

from sigtorch.evaluation.results import CellResult, Study
from sigtorch.reporting.captions import setting
from sigtorch.reporting.presentation import entries_of
from sigtorch.reporting.tables.table import Table, number

# Recognition rate in % and minutes by number of images, from the paper's tables I to V.
PAPER: dict[str, dict[int, tuple[float, int]]] = {
    "angle8": {300: (63.33, 7), 200: (70, 5), 100: (84, 3), 50: (92, 1)},
    "angle4": {300: (85.33, 15), 200: (88, 8), 100: (96, 5), 50: (100, 2)},
    "angle2": {300: (94.67, 31), 200: (95, 22), 100: (98, 9), 50: (100, 5)},
    "dct2": {300: (64, 40), 200: (82, 30), 100: (96, 18), 50: (100, 11)},
}
PAPER_SECOND_DATABASE = {300: 96.66, 200: 96, 100: 98, 50: 100}
NOTE = "The paper's figures are from other, private data and another machine."


def case_studies(studies: Sequence[Study]) -> list[Table]:
    tables = []
    for study in studies:
        tables.append(_timed(study, "Case study 1, block sizes", ("angle8", "angle4", "angle2", "angle2_smooth")))
        tables.append(_timed(study, "Case study 2, angle against DCT", ("angle2", "dct2")))
    if len(studies) > 1:
        tables.append(_databases(studies))
    return [table for table in tables if table.rows]


def _images(result: CellResult) -> int:
    counts = result.summary.counts
    return round(counts.references * counts.writers + counts.genuine_tests)


def _timed(study: Study, title: str, features: Sequence[str]) -> Table:
    rows = []
    for result in study.results:
        if result.features in features:
            images, measures = _images(result), result.measures
            seconds = result.seconds + study.extract_seconds * images / (
                study.data.found["genuine"] + study.data.found["forged"]
            )
            paper = [f"{value:g}" for value in PAPER.get(result.features, {}).get(images, ())] or ["", ""]
            ours = number(measures.rank1_pct), number(measures.rank5_pct), number(seconds)
            rows.append([result.features, str(images), str(result.writers), *ours, *paper])
    headings = ["features", "images", "writers", "recognition %", "rank-5 %", "seconds", "paper's %", "paper's minutes"]
    note = f"Seconds: one split, and these images' share of this run's extraction (less when cached). {NOTE}"
    return Table(title=title, setting=setting(entries_of([study])), headings=headings, rows=rows, note=note)


def _databases(studies: Sequence[Study]) -> Table:
    rates: dict[tuple[str, int], list[str]] = {}
    for column, study in enumerate(studies):
        for result in study.results:
            row = rates.setdefault((result.features, _images(result)), [""] * len(studies))
            row[column] = number(result.measures.rank1_pct)
    rows = []
    for (features, images), ours in sorted(rates.items()):
        known = features == "angle2" and images in PAPER_SECOND_DATABASE
        paper = [f"{PAPER[features][images][0]:g}", f"{PAPER_SECOND_DATABASE[images]:g}"] if known else ["", ""]
        rows.append([features, str(images), *ours, *paper])
    headings = ["features", "images", *(study.data.name for study in studies), "paper's own", "paper's other"]
    title = "Case study 3, recognition % on two databases"
    return Table(title=title, setting=setting(entries_of(studies)), headings=headings, rows=rows, note=NOTE)
