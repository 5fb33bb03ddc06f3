"""Every comparison, as a CSV a cell, with the splits and the one-score-a-line form that pyeer reads."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sigtorch.evaluation.scores import Claims, Matrix, Scores, blocks
from sigtorch.reporting.csv_files import as_text

# bob ranks the rows that share a probe_template_id, so it holds the repeat too.
COLUMNS = "repeat,bio_ref_subject_id,probe_subject_id,probe_key,kind,score,probe_template_id"
PAIR_COLUMN = "bio_ref_key"
SPLIT_COLUMNS = "repeat,key,writer,kind,split,framed"
FORGER = "forger-of-"


def safe_name(name: str) -> str:
    """For a file or folder. A dot stays only within a number."""
    return re.sub(r"[^\w+ ,().=-]|(?<!\d)\.|\.(?!\d)", "_", name)


class ScoreFiles:
    """Appends each repeat of a cell to that cell's files under `folder`/scores."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stems: dict[str, str] = {}

    def path(self, cell: str) -> str:
        """Relative to the folder; empty if nothing was added under that name."""
        return f"{self._stems[cell]}.csv" if cell in self._stems else ""

    def add(self, cell: str, repeat: int, scores: Scores) -> None:
        """`cell` is any name of one row of the results. The trials must name their probes."""
        stem, lines = self._stem(cell), _Lines(scores, repeat)
        self._append(f"{stem}.csv", f"{COLUMNS},{PAIR_COLUMN}\n" if scores.pairs else f"{COLUMNS}\n", lines.trials())
        if scores.enrolled:
            self._append(f"{stem}_splits.csv", f"{SPLIT_COLUMNS}\n", lines.split())
        for kind, trials in ({"genuine": scores.genuine} | scores.impostors).items():
            parts = _others(trials) if isinstance(trials, Matrix) else [trials.scores]
            self._append(f"{stem}_{kind}.txt", "", (f"{value:.9g}\n" for part in parts for value in part.tolist()))

    def _stem(self, cell: str) -> str:
        if cell not in self._stems:
            stem = f"scores/{safe_name(cell)}"
            taken = stem.casefold() in map(str.casefold, self._stems.values())
            self._stems[cell] = f"{stem}_row{len(self._stems) + 1}" if taken else stem
        return self._stems[cell]

    def _append(self, name: str, header: str, lines: Iterable[str]) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write("" if file.tell() else header)
            file.writelines(lines)


class _Lines:
    """One repeat as lines of CSV. Each name is quoted once, since a matrix repeats it thousands of times."""

    def __init__(self, scores: Scores, repeat: int) -> None:
        self._scores, self._repeat, roster = scores, repeat, scores.roster
        self._keys = [_quoted(key) for key in roster.samples]
        self._templates = [_quoted(f"{repeat}/{key}") for key in roster.samples]
        self._names = [_quoted(name) for name in roster.writers]
        mark = FORGER
        while any(name.startswith(mark) for name in roster.writers):
            mark = f"_{mark}"
        self._forgers = [_quoted(mark + name) for name in roster.writers]

    def trials(self) -> Iterator[str]:
        scores = self._scores
        if scores.random and isinstance(scores.random, Matrix):
            yield from self._matrix(scores.random, scores.genuine)
        else:
            yield from self._claims(scores.genuine, "genuine")
        for kind, trials in scores.impostors.items():
            if isinstance(trials, Claims):
                yield from self._claims(trials, kind)

    def split(self) -> Iterator[str]:
        scores, framed = self._scores, self._scores.roster.framed
        assert scores.enrolled
        sides = [("genuine", "train", scores.enrolled.samples, scores.enrolled.writers)]
        tests = {"genuine": scores.genuine, "skilled": scores.skilled, "simple": scores.simple}
        sides += [(kind, "test", _probes(claims), claims.writers) for kind, claims in tests.items() if claims]
        for kind, side, samples, writers in sides:
            for sample, writer in zip(samples.tolist(), writers.tolist(), strict=True):
                flag = int(framed is not None and framed[sample])
                yield f"{self._repeat},{self._keys[sample]},{self._names[writer]},{kind},{side},{flag}\n"

    def _matrix(self, matrix: Matrix, genuine: Claims) -> Iterator[str]:
        claims = [f"{self._repeat},{self._names[writer]}," for writer in matrix.writers]
        for row, (sample, own) in enumerate(zip(matrix.probes.tolist(), matrix.own.tolist(), strict=True)):
            probe, template = f"{self._names[matrix.signers[row]]},{self._keys[sample]}", self._templates[sample]
            values = matrix.scores[row].tolist()
            if row < matrix.tests:
                values[own] = float(genuine.scores[row])
            for column, value in enumerate(values):
                if column != own or row < matrix.tests:
                    yield f"{claims[column]}{probe},{'genuine' if column == own else 'random'},{value:.9g},{template}\n"

    def _claims(self, claims: Claims, kind: str) -> Iterator[str]:
        signers = self._names if kind == "genuine" or claims.signers is not None else self._forgers
        signed_by = claims.writers if claims.signers is None else claims.signers
        for trial, (sample, value) in enumerate(zip(_probes(claims).tolist(), claims.scores.tolist(), strict=True)):
            ids = f"{self._repeat},{self._names[claims.writers[trial]]},{signers[signed_by[trial]]}"
            reference = "" if claims.references is None else f",{self._keys[claims.references[trial]]}"
            yield f"{ids},{self._keys[sample]},{kind},{value:.9g},{self._templates[sample]}{reference}\n"


def _probes(claims: Claims) -> np.ndarray:
    assert claims.probes is not None
    return claims.probes


def _others(matrix: Matrix) -> Iterator[np.ndarray]:
    for rows in blocks(*matrix.scores.shape):
        rivals = matrix.rivals(rows)
        yield rivals[rivals > -np.inf]


def _quoted(name: str) -> str:
    name = as_text(name)
    return '"{}"'.format(name.replace('"', '""')) if re.search(r'[",\r\n]', name) else name
