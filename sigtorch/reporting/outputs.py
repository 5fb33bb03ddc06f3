"""Everything that a finished sweep shows and leaves in its folder, but for the two files that mark it finished."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import sigtorch
from sigtorch.evaluation.study import Study
from sigtorch.extraction.pipeline import Options
from sigtorch.reporting import notes, rows, terminal
from sigtorch.reporting.board import write_board
from sigtorch.reporting.case_studies import case_studies
from sigtorch.reporting.csv_files import write_csv
from sigtorch.reporting.figures import sweep_figures
from sigtorch.reporting.html import report
from sigtorch.reporting.pictures import contact_sheet, png
from sigtorch.reporting.tables import Table, confusion_table, paired_table, results_table
from sigtorch.storage import write_whole


def _details(studies: Sequence[Study], experiment: str) -> list[Table]:
    tables = case_studies(studies) if experiment == "fannas" else []
    tables += [paired_table(study) for study in studies if len(study.results) == 2]
    return [table for table in (*tables, *map(confusion_table, studies)) if table.rows]


def show_results(studies: Sequence[Study], experiment: str) -> None:
    for table in (results_table(studies), *_details(studies, experiment)):
        terminal.show_table(table)
    terminal.say("")
    for study in studies:
        for note in notes.caveats(study):
            terminal.say(note, "yellow" if note.startswith("Warning") else None)


def write_outputs(out: Path, studies: Sequence[Study], experiment: str, options: Options) -> None:
    tables = [results_table(studies, intervals=True), *_details(studies, experiment)]
    write_whole(out / "results.md", "\n".join(table.markdown() for table in tables))
    write_whole(out / "results.tex", "\n".join(table.latex() for table in tables))
    results = [result for study in studies for result in study.results]
    write_csv(out / "comparisons.csv", [row for study in studies for row in rows.comparison_rows(study)])
    write_csv(out / "writers.csv", [row for result in results for row in rows.writer_rows(result)])
    write_csv(out / "confusions.csv", [row for result in results for row in rows.confusion_rows(result)])
    points = [{"dataset": study.dataset.name} | asdict(point) for study in studies for point in study.by_references]
    write_csv(out / "references.csv", points)

    figures = []
    for number, study in enumerate(studies):
        images = sweep_figures(study)
        if study.dataset.embeddings is None:
            images["contact_sheet"] = contact_sheet(study, options.backend, despeckle=options.despeckle)
        figures.append({name: png(image) for name, image in images.items()})
        for name, content in figures[-1].items():
            write_whole(out / "figures" / f"{'compared_' * number}{name}.png", content)
        write_board(out / "tensorboard", study, figures[-1])
    footer = f"sigtorch {sigtorch.__version__}, experiment {experiment}. The settings are in run.json."
    write_whole(out / "report.html", report(studies, tables, figures, footer))
