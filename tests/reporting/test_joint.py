import csv
import gzip
import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from sigtorch.cli import main
from sigtorch.evaluation.scores import Roster
from tests.reference.models import eer
from tests.reporting.studies import finished_run, repeats

FORMAT1 = Path(__file__).parent / "format1"
GENUINE, IMPOSTORS = np.random.default_rng(0).normal([[2], [0]], size=(2, 40)).round(3)
TRIALS = [
    (f"w{n % 4}", f"w{(n + other) % 4}", f"p{n}", score)
    for other in (0, 1)
    for n, score in enumerate((GENUINE, IMPOSTORS)[other])
]

pytestmark = pytest.mark.usefixtures("undrawn")


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def report(tmp_path):
    numbers = count()

    def run(*arguments):
        out = tmp_path / f"report{next(numbers)}"
        assert main(["report", *map(str, arguments), "--out", str(out)]) == 0
        return out

    return run


@pytest.fixture
def refused(report, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            report(*arguments)
        assert stop.value.code == 2
        return capsys.readouterr().err

    return run


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def test_our_own_score_file_gives_the_runs_figures(report, tmp_path):
    odd = ["=1", 'a,"b"', "two\nlines", "署名", "forger-of-x", "x", "007", "7"]
    scores = [replace(each, roster=Roster(odd, each.roster.samples)) for each in repeats()]
    run = finished_run(tmp_path / "run", scores)
    out = report(run, run / "scores/mine.csv", "--threshold", 1.5)
    (own,), (again, outside) = table(run / "results.csv"), table(out / "results.csv")
    assert {name: again[name] for name in own} == own | {"scores_file": str(run / "scores/mine.csv")}
    for name in own:
        if "_pct" in name or name.endswith("_tests") or name in ("auc_random", "writers", "references", "repeats"):
            assert name == "fta_pct" or float(outside[name] or "nan") == pytest.approx(
                float(own[name] or "nan"), nan_ok=True
            )
    assert {(row["difference"], row["low"], row["high"]) for row in table(out / "comparisons.csv")} == {("0", "0", "0")}


def test_runs_are_paired_only_on_the_same_trials(report, tmp_path, capsys):
    runs = {"base": repeats(), "better": repeats(1), "reseeded": repeats(seed=1)}
    folders = [finished_run(tmp_path / name, scores, name) for name, scores in runs.items()]
    for folder in folders:
        shutil.rmtree(folder / "scores")
    out = report(*folders)
    rows = {
        (r["first_source"], r["second_source"]): r
        for r in table(out / "comparisons.csv")
        if r["measure"] == "eer_skilled_pct"
    }
    assert 0 < float(rows["base", "better"]["low"]) < float(rows["base", "better"]["difference"])
    assert (rows["base", "reseeded"]["low"], rows["base", "reseeded"]["note"]) == ("", "not the same trials")
    assert "unpaired: not the same trials" in capsys.readouterr().out
    for figure in ("roc_skilled", "det_skilled", "det_random"):
        assert {row["curve"] for row in table(out / f"figures/{figure}.csv")} == set(runs)


def test_a_multiruns_folder_stands_for_its_jobs(report, tmp_path):
    for number, name in enumerate("ab"):
        finished_run(tmp_path / f"multi/{number}", repeats(number), name)
    assert [row["source"] for row in table(report(tmp_path / "multi") / "results.csv")] == ["x=a", "x=b"]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        (["probe_template_id,probe_subject_id,bio_ref_subject_id,score"], "{2},{1},{0},{3}"),
        (["\ufeffScore;Label"], "{3};{4}"),
        (["# bob's four columns"], "{0} {1} {2} {3}"),
        ([], "{0} model {1} {2} {3}"),
        ([], "{4} {3}"),
    ],
)
def test_labelled_files_of_other_tools(report, tmp_path, header, line):
    lines = [line.format(*trial, 1 if trial[0] == trial[1] else -1) for trial in [*TRIALS, ("w0", "w0", "lost", "nan")]]
    path = tmp_path / "random_scores.gz"
    path.write_bytes(gzip.compress("\r\n".join(header + lines).encode()))
    (row,) = table(report(path) / "results.csv")
    assert float(row["eer_random_pct"]) == pytest.approx(100 * eer(GENUINE, IMPOSTORS))
    assert (row["genuine_tests"], bool(row["eer_random_pct_low"])) == ("40", "{0}" in line)


def test_lists_and_distances(report, refused, tmp_path):
    expected = pytest.approx(100 * eer(GENUINE, IMPOSTORS))
    lists = (
        written(tmp_path / "exp_false.txt", IMPOSTORS),
        written(tmp_path / "exp_true.txt", (f"a b {x}" for x in GENUINE)),
    )
    distances = (
        written(tmp_path / "svm_genuine.txt", 9 - GENUINE),
        written(tmp_path / "svm_impostor.txt", 9 - IMPOSTORS),
    )
    rows = table(report(*lists, "--impostors", "skilled", "--distances", *distances) / "results.csv")
    assert [(row["features"], float(row["eer_skilled_pct"])) for row in rows] == [("exp", expected), ("svm", expected)]
    assert "add --distances" in refused(*distances)
    (row,) = table(report("--lists", *distances, "--distances", "--threshold", 8) / "results.csv")
    assert float(row["frr_pct"]) == pytest.approx(100 * np.mean(9 - GENUINE > 8))


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("a.txt", [], "--lists"),
        ("a.txt", [1, 2], "--lists"),
        ("a_genuine.txt", [1, 2], "no list of impostor scores"),
        ("a.txt", ["1 0.5", "-1 0.1", "1 high"], "line 3: expected a score"),
        ("a.txt", ["1 0.5", "-1 0.1", "0.7"], "not labelled"),
        ("a.csv", ["score,name", "1,x"], "doesn't say which trials are genuine"),
        ("a.csv", ["score,kind", "1,genuine", "0,fake"], "line 3: the kind must be"),
        ("a.csv", ["score,kind", "1,genuine", "0"], "line 3: expected 2 columns"),
        ("a.csv", ["score,kind", "1,genuine", '0,"random', "0,random"], "damaged"),
        ("a.csv", ["score,kind", "1,genuine", "nan,random"], "no impostor scores"),
        ("a.gz", ["not packed"], "damaged"),
    ],
)
def test_a_bad_file_is_named(refused, tmp_path, name, lines, message):
    error = refused(written(tmp_path / name, lines))
    assert name in error
    assert message in error


def test_a_bad_run_is_named(refused, tmp_path):
    assert "does not exist" in refused(tmp_path / "run")
    assert "holds no finished run" in refused(tmp_path)
    run = shutil.copytree(FORMAT1 / "two_rows", tmp_path / "run")
    (run / "run.json").write_text(json.dumps({"format": 99}))
    assert "later sigtorch" in refused(run)
    (run / "run.json").write_text("{")
    assert "damaged run" in refused(run)


def test_format_1_runs_keep_their_figures_and_curves(report):
    runs = [FORMAT1 / name for name in ("two_rows", "with_scores", "drawn_writers")]
    out = report(*runs)
    rows, recorded = table(out / "results.csv"), [row for run in runs for row in table(run / "results.csv")]
    for row, old in zip(rows, recorded, strict=True):
        for name in old:
            if name.endswith(("_pct", "_tests", "_sd")) or name in ("writers", "references", "threshold"):
                assert float(row[name] or "nan") == pytest.approx(float(old[name] or "nan"), nan_ok=True)
    assert [bool(row["eer_skilled_pct_low"]) for row in rows] == [True, True, True, False, True]
    assert len({row["curve"] for row in table(out / "figures/det_skilled.csv")}) == 5

    def ends(path):
        return {row["measure"]: (row["low"], row["high"]) for row in table(path) if row["low"]}

    assert ends(out / "comparisons.csv") == ends(runs[0] / "comparisons.csv")


def test_a_format_2_run_keeps_its_figures_curves_and_paired_intervals(report):
    run = FORMAT1.with_name("format2")
    out = report(run)
    for name in ("results.csv", "comparisons.csv"):
        for row, old in zip(table(out / name), table(run / name), strict=True):
            assert {column: row[column] for column in old} == old
    assert {row["curve"] for row in table(out / "figures/roc_skilled.csv")} == {"mine", "better"}
