"""report.html: one file with no outside links, to hand to someone else. The answer comes first."""

from collections.abc import Iterator, Sequence

import sigtorch
from sigtorch.evaluation.results import Study
from sigtorch.reporting import notes
from sigtorch.reporting.captions import data_name
from sigtorch.reporting.contents import Contents, Figure
from sigtorch.reporting.page.markup import STYLE, escape, folded, image, paragraph, tabulated, titled
from sigtorch.reporting.page.mistakes import worst_errors
from sigtorch.reporting.tables.table import Table, said_once

SHORT_LIST = 12  # files or rows: a longer list starts folded


def report(contents: Contents, figures: Sequence[Figure], sheets: Sequence[Figure]) -> str:
    title = escape(f"sigtorch results on {data_name(contents.entries)}")
    warnings = [note for note in contents.caveats if note.startswith("Warning")]
    few_rows = len(contents.entries) <= SHORT_LIST
    experiment = contents.presentation.experiment
    footer = f", experiment {experiment}. The settings are in run.json." if experiment else "."
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{STYLE}</style><h1>{title}</h1>',
        '<div class="lead"><div>',
        *map(titled, said_once(contents.answers)),
        *map(paragraph, warnings),
        "</div>",
        *map(_figure, figures[:1]),
        "</div>",
        *(part for entry in contents.featured for part in worst_errors(entry)),
        f'<h2>Figures</h2><div class="cards">{"".join(map(_figure, figures[1:]))}</div>' if figures[1:] else "",
        "<h2>More measures</h2>",
        *(folded(table.title, tabulated(table), open_=True) for table in contents.case_studies),
        *(folded(table.title, tabulated(table), open_=few_rows) for table in contents.details),
        "<h2>Data</h2>",
        *dict.fromkeys(part for study in contents.studies for part in _data(study)),
        *(paragraph(note) for note in contents.caveats if note not in warnings),
        *(folded(sheet.caption, image(sheet.png, sheet.caption)) for sheet in sheets),
        paragraph(f"sigtorch {sigtorch.__version__}{footer}", "note"),
        "</html>",
    ]
    return "\n".join(parts)


def _figure(figure: Figure) -> str:
    caption = f"<b>{escape(figure.name)}.</b> {escape(figure.caption)}"
    return f"<figure>{image(figure.png, figure.name)}<figcaption>{caption}</figcaption></figure>"


def _data(study: Study) -> Iterator[str]:
    data = study.data
    if not data.found:
        return
    yield paragraph(notes.found(data.name, data.layout, data.found) + ("" if data.skipped else " No file was skipped."))
    for name, files in {"Skipped files": data.skipped, "Extra copies": data.copies}.items():
        if files:
            table = Table(title=name, headings=["file", "reason"], rows=[[f.file, f.reason] for f in files], labels=2)
            yield folded(f"{name}: {len(files)}", tabulated(table), open_=len(files) <= SHORT_LIST)
