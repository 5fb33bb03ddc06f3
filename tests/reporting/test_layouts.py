import io
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sigtorch.errors import SigtorchError
from sigtorch.reporting import terminal
from sigtorch.reporting.contents import Contents
from sigtorch.reporting.figures.drawing import render
from sigtorch.reporting.folder import claimed
from sigtorch.reporting.outputs import show_report, write_report
from sigtorch.reporting.pictures import draw_match, save_picture
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.tables.table import Table, number
from tests.reporting.studies import repeats, result, study

ODD = Table(title="50% & $_^~\\", headings=["a"], rows=[["two\nlines|"], ["*[подпись] José"], ["\udcff\x1b"]])


def contents(*results, **declared):
    return Contents([study(*results)], Presentation(**declared))


def test_the_answer_states_its_setting_and_marks_the_best():
    table, differences = contents(result(), result(repeats(1), "better", writers_seen=3)).answers
    assert table.setting == (
        "On made up (3 test writers seen in training): 8 writers, 3 references a writer, the mean of 2 splits, "
        "protocol holdout."
    )
    assert (table.headings[1], table.best) == ("skilled EER %", {(1, 1)})
    assert differences.rows[0][:2] == ["skilled EER", "clearly higher"]


def test_methods_by_protocols_make_a_grid_with_a_best_in_each_column():
    gains = {("a", "tntn"): 1, ("a", "tata"): 0, ("b", "tntn"): 0, ("b", "tata"): 1}
    (grid,) = contents(*(result(repeats(gain), *cell) for cell, gain in gains.items()), measures=["rank1_pct"]).answers
    assert (grid.headings, grid.best) == (["features", "tntn", "tata"], {(0, 1), (1, 2)})


def test_conditions_are_set_against_the_plain_probes(tmp_path, undrawn):
    rows = [result(condition="plain"), *(result(repeats(-s), condition="tilt", strength=s) for s in (2, 1))]
    report, (plain, worse, bad) = contents(*rows), (row.measures.genuine_accepted_pct for row in rows)
    assert report.answers[0].rows[1][:2] == ["tilt 2", f"{worse:.2f} ({worse - plain:+.2f})"]
    curve = next(plot for plot in report.plots if plot.name == "robustness_tilt").series[0]
    assert (curve.x, curve.y) == ([1, 2], [bad, worse])
    write_report(tmp_path, report.studies, Presentation())
    events = EventAccumulator(str(tmp_path / "tensorboard/plain")).Reload()
    points = events.Scalars("2 tilt, x: strength/genuine accepted %")
    assert {point.step: point.value for point in points} == pytest.approx({1: bad, 2: worse})


def test_pairs_say_that_their_best_accuracy_is_chosen_on_the_tests():
    pairs = [
        replace(s, genuine=replace(s.genuine, references=s.genuine.probes), enrolled=None, random=None)
        for s in repeats()
    ]
    (table,) = contents(result(pairs, protocol="pairs")).answers
    assert "1 reference a pair" in table.setting
    assert "Best accuracy is balanced, and chosen on the test scores" in table.note


def test_the_terminal_fits_100_columns_and_keeps_every_digit(capsys, tmp_path):
    rows = [result(repeats(gain), "x" * length) for gain, length in ((0, 130), (1, 3))]
    show_report(tmp_path, [study(*rows)], Presentation())
    tables = capsys.readouterr().out.split("Report:")[0]
    assert max(map(len, tables.splitlines())) <= 100
    assert all("{:.2f}, {:.2f}]".format(*row.summary.intervals["eer_skilled_pct"]) in tables for row in rows)


def test_any_name_can_be_shown_on_any_output(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    terminal.say("署名 \udcff")
    terminal.show_table(ODD)
    shown = sys.stdout.buffer.getvalue().decode("cp1252")
    assert all(text in shown for text in (r"\u7f72\u540d \udcff", "José", r"two\nlines", r"\x1b"))
    assert len([line for line in ODD.markdown().splitlines() if line.startswith("|") and line.endswith("|")]) == 5


def test_nothing_rounds_to_minus_zero():
    assert (number(-1e-9), number(-0.004, signed=True), number(-0.006)) == ("0.00", "+0.00", "-0.01")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_whatever_the_names(tmp_path):
    body = "".join(table.latex() for table in (ODD, replace(ODD, rows=[["x"]] * 70), *contents(result()).answers))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "t.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    log = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log
    assert b"too large" not in log


def test_figures_are_a_column_wide_and_nothing_touches_their_edge():
    names = ["a very long name of a method, with $x^{ and more, than fits on one line", "_b"]
    rows = [result(repeats(n), name, frames="simulated") for n, name in enumerate(names)]
    altered = result(condition="box on both sides", strength=1, strength_unit="gap above and below, in heights " * 2)
    for plot in contents(*rows, altered).plots:
        picture, document = render(plot)
        assert pypdfium2.PdfDocument(document)[0].get_width() == pytest.approx(3.4 * 72)
        grey = np.asarray(Image.open(io.BytesIO(picture)).convert("L"))
        assert grey.min() == 0
        assert min(grey[[0, -1]].min(), grey[:, [0, -1]].min()) == 255


def test_strokes_are_coloured_by_their_match(tmp_path):
    ink, points = np.full((10, 96), 255, np.uint8), np.array([[0, 5], [95, 5]])
    match = SimpleNamespace(
        probe_points=points, probe_quality=[0, 1], reference_points=points, reference_quality=[1, 1]
    )
    image = draw_match(ink, ink, match)
    redness = [image.getpixel((x, 40))[0] for x in (20, 380, 430)]
    assert redness[0] > 200 > 30 > max(redness[1:])
    for _ in range(2):
        save_picture(tmp_path / "ours.png", image)
    assert (tmp_path / "ours.png").stat().st_mode & 0o077 == 0
    image.save(tmp_path / "scan.png")
    with pytest.raises(SigtorchError, match="not overwritten"):
        save_picture(tmp_path / "scan.png", image)


@pytest.mark.parametrize("left", [[".draft/scores/old.csv"], [".unfinished", "scores/old.csv", "figures/old.png"]])
def test_a_killed_runs_files_never_mix_with_the_next(tmp_path, left):
    for name in [*left, "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with claimed(tmp_path) as draft:
        (draft / "results.csv").touch()
    assert {path.name for path in tmp_path.rglob("*")} - {".lock"} == {"notes.txt", "results.csv"}
