"""Every comparison, as a CSV a cell, with the splits and the two-file form that pyeer reads."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sigtorch.evaluation.population import Population
from sigtorch.evaluation.results import Cell
from sigtorch.evaluation.scoring import Scores
from sigtorch.reporting.csv_files import as_text
from sigtorch.storage import replacing

HEADERS = {
    ".csv": "repeat,bio_ref_subject_id,probe_subject_id,probe_key,kind,score\n",
    "_splits.csv": "repeat,key,writer,kind,split,framed\n",
}


def safe_name(name: str) -> str:
    return re.sub(r"[^\w+ ,()-]", "_", name)


def _quoted(name: str) -> str:
    name = as_text(name)
    return '"{}"'.format(name.replace('"', '""')) if re.search(r'[",\r\n]', name) else name


class ScoreFiles(ExitStack):
    """Appends to temporary files, which take their names when the block ends well."""

    def __init__(self, out: Path, population: Population, cells: Sequence[Cell], prefix: str = "") -> None:
        super().__init__()
        self._out, self._population = out, population
        self._temporary: dict[str, Path] = {}
        self._keys = [_quoted(sample.key) for sample in population.dataset.samples]
        self._names = [_quoted(name) for name in population.names]
        mark = "forger-of-"
        while any(name.startswith(mark) for name in population.names):
            mark = f"_{mark}"
        self._forgers = [_quoted(mark + name) for name in population.names]
        self._stems = [
            "scores/"
            + safe_name(f"{prefix}{cell.method.features_name}_{cell.method.classifier_name}_{cell.protocol.name}")
            + (f"_{cell.writers}" if cell.writers else "")
            for cell in cells
        ]

    def name(self, cell: int) -> str:
        return f"{self._stems[cell]}.csv"

    def add(self, cell: int, repeat: int, scores: Scores) -> None:
        stem, split, population = self._stems[cell], scores.split, self._population
        self._append(stem, ".csv", self._comparisons(repeat, scores))
        sides = {"train": split.train, "test": np.concatenate([split.genuine, split.forged])}
        self._append(stem, "_splits.csv", (self._split_row(repeat, row, side) for side in sides for row in sides[side]))
        own = split.column[scores.probes, None] == np.arange(len(split.writers))
        kinds = {kind: scores.forged[population.kind[split.forged] == kind] for kind in ("skilled", "simple")}
        for kind, values in ({"genuine": scores.genuine, "random": scores.matrix[~own]} | kinds).items():
            if len(values):
                self._append(stem, f"_{kind}.txt", (f"{value:.9g}\n" for value in values.tolist()))

    def _comparisons(self, repeat: int, scores: Scores) -> Iterator[str]:
        split, population = scores.split, self._population
        claims = [f"{repeat},{self._names[writer]}," for writer in split.writers]
        for position, (row, values) in enumerate(zip(scores.probes, scores.matrix, strict=True)):
            probe, own = f"{self._names[population.writer[row]]},{self._keys[row]}", int(split.column[row])
            for column, value in enumerate(values.tolist()):
                if column != own:
                    yield f"{claims[column]}{probe},random,{value:.9g}\n"
                elif position < len(split.genuine):
                    yield f"{claims[column]}{probe},genuine,{value:.9g}\n"
        for row, value in zip(split.forged, scores.forged.tolist(), strict=True):
            probe = f"{self._forgers[population.writer[row]]},{self._keys[row]}"
            yield f"{claims[split.column[row]]}{probe},{population.kind[row]},{value:.9g}\n"

    def _split_row(self, repeat: int, row: int, side: str) -> str:
        population = self._population
        writer = self._names[population.writer[row]]
        return f"{repeat},{self._keys[row]},{writer},{population.kind[row]},{side},{int(population.framed[row])}\n"

    def _append(self, stem: str, ending: str, lines: Iterator[str]) -> None:
        name = stem + ending
        if name not in self._temporary:
            self._temporary[name] = self.enter_context(replacing(self._out / name))
            self._temporary[name].write_text(HEADERS.get(ending, ""))
        with self._temporary[name].open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(lines)
