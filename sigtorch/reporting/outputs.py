"""A report's files, and what the terminal shows of it. They are the same for a run and for a joint report."""

from collections.abc import Sequence
from pathlib import Path

from sigtorch.evaluation.results import Study
from sigtorch.reporting import folder, rows, terminal
from sigtorch.reporting.board import write_board
from sigtorch.reporting.captions import printable
from sigtorch.reporting.comparisons import comparisons
from sigtorch.reporting.contents import Contents, Figure, prefix
from sigtorch.reporting.csv_files import write_csv
from sigtorch.reporting.figures.drawing import render
from sigtorch.reporting.page.document import report
from sigtorch.reporting.pictures import contact_sheet, png
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.tables.table import LATEX_PREAMBLE, said_once
from sigtorch.storage import write_whole


def show_report(out: Path, studies: Sequence[Study], presentation: Presentation) -> None:
    contents = Contents(studies, presentation)
    for table in said_once([*contents.answers, *contents.case_studies]):
        terminal.show_table(table)
    terminal.say("")
    for note in contents.caveats:
        terminal.show_paragraph(note, "yellow" if note.startswith("Warning") else None)
    terminal.say(f"\n{folder.where_to_look(out)}")


def write_report(out: Path, studies: Sequence[Study], presentation: Presentation) -> None:
    """All but results.csv, which marks the folder as finished."""
    contents = Contents(studies, presentation)
    tables = [*contents.answers, *contents.case_studies, *contents.details]
    write_whole(out / "results.md", "\n".join(table.markdown() for table in tables))
    write_whole(out / "results.tex", LATEX_PREAMBLE + "\n".join(table.latex() for table in tables))
    groups = [contents.entries] if contents.joint else contents.by_study
    compared = [each for entries in groups for each in comparisons(entries, contents.lead)]
    write_csv(out / "comparisons.csv", list(map(rows.comparison_row, compared)))
    write_csv(out / "writers.csv", [row for entry in contents.entries for row in rows.writer_rows(entry)])
    write_csv(out / "confusions.csv", [row for entry in contents.entries for row in rows.confusion_rows(entry)])
    points = [{"dataset": study.data.name} | vars(point) for study in studies for point in study.by_references]
    write_csv(out / "references.csv", points)

    figures, sheets = _write_plots(out / "figures", contents), _write_sheets(out / "figures", studies)
    write_board(out / folder.BOARD, contents, [*figures, *sheets], private=bool(sheets))
    write_whole(out / "report.html", report(contents, figures, sheets), private=bool(sheets))


def write_results(out: Path, studies: Sequence[Study]) -> None:
    write_csv(out / folder.RESULTS, [rows.result_row(study, result) for study in studies for result in study.results])


def _write_plots(figures: Path, contents: Contents) -> list[Figure]:
    written = []
    for plot in contents.plots:
        picture, document = render(plot)
        write_whole(figures / f"{plot.name}.png", picture)
        write_whole(figures / f"{plot.name}.pdf", document)
        write_csv(figures / f"{plot.name}.csv", list(plot.points()))
        written.append(Figure(plot.name, plot.caption, picture))
    if written:
        write_whole(figures / "captions.txt", "".join(f"{one.name}: {printable(one.caption)}\n" for one in written))
    return written


def _write_sheets(figures: Path, studies: Sequence[Study]) -> list[Figure]:
    sheets = []
    for number, study in enumerate(studies):
        if study.pictures:
            caption = f"Scans of {study.data.name}, beside their skeletons"
            sheets.append(Figure(f"{prefix(number)}contact_sheet", caption, png(contact_sheet(study.pictures))))
            write_whole(figures / f"{sheets[-1].name}.png", sheets[-1].png, private=True)
    return sheets
