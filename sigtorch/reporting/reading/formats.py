"""The lines of a score file, as trials. Ours and bob's CSV, bob's columns of text, and pyeer's lists."""

import csv
import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from sigtorch.errors import SigtorchError
from sigtorch.reporting.csv_files import from_text
from sigtorch.reporting.score_files import FORGER, PAIR_COLUMN

IMPOSTOR = "impostor"  # of a kind that the file doesn't state
KINDS = {kind: kind for kind in ("genuine", "skilled", "simple", "random", IMPOSTOR)}
KINDS |= {"1": "genuine", "+1": "genuine", "0": IMPOSTOR, "-1": IMPOSTOR, "forged": "skilled", "forgery": "skilled"}
FORMATS_HELP = (
    "A score file is a CSV with the columns score, bio_ref_subject_id and probe_subject_id (or score and kind), "
    "bob's text of 2, 4 or 5 columns, or a list with a score a line: see docs/reports.md"
)
_FORGER = re.compile(f"_*{FORGER}")


class Trial(NamedTuple):
    """What a file doesn't say is empty. So is the kind in a list, whose name tells it."""

    score: float
    kind: str = ""
    claimed: str = ""
    signer: str = ""
    probe: str = ""
    reference: str = ""
    repeat: str = ""


def read_trials(path: Path) -> Iterator[Trial]:
    with _opened(path) as file:
        first = file.readline()
        if re.search(r"(^|[,;\t])\s*\"?score\"?\s*([,;\t]|$)", first.lower()) and re.search(r"[,;\t]", first):
            yield from _csv(path, chain([first], file), max(",;\t", key=first.count))
        else:
            yield from _text(path, chain([first], file))


def read_list(path: Path) -> Iterator[float]:
    """The last word of each line, as pyeer reads it."""
    with _opened(path) as file:
        for line, words in _words(file):
            yield _score(words[-1], path, line)


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            yield file
    except (csv.Error, EOFError, gzip.BadGzipFile) as error:
        raise SigtorchError(f"{path} is damaged: {error}") from None


def _csv(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Trial]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    header = [name.strip().lower() for name in next(reader)]

    def column(*names: str) -> int:
        return next((header.index(name) for name in names if name in header), len(header))

    score, kind, attack = column("score"), column("kind", "label"), column("probe_attack_type")
    names = column("bio_ref_subject_id"), column("probe_subject_id"), column("probe_key", "probe_template_id")
    reference, repeat = column(PAIR_COLUMN), column("repeat")
    if kind == len(header) and len(header) in names[:2]:
        raise SigtorchError(f"{path} doesn't say which trials are genuine. {FORMATS_HELP}")
    for row in filter(None, reader):
        if len(row) != len(header):
            raise SigtorchError(f"{path}, line {reader.line_num}: expected {len(header)} columns; got {len(row)}")
        row.append("")  # for each column that the file lacks
        claimed, signer, probe = (from_text(row[at]) for at in names)
        if kind < len(header):
            stated = _kind(row[kind], path, reader.line_num)
        else:
            stated = "skilled" if row[attack] else _kind_from_ids(claimed, signer)
        value = _score(row[score], path, reader.line_num)
        yield Trial(value, stated, claimed, signer, probe, from_text(row[reference]), row[repeat])


def _text(path: Path, lines: Iterator[str]) -> Iterator[Trial]:
    for line, words in _words(lines):
        score = _score(words[-1], path, line)
        if len(words) in (4, 5):  # claimed, in five a model too, signer, probe, score
            yield Trial(score, _kind_from_ids(words[0], words[-3]), words[0], words[-3], words[-2])
        else:
            yield Trial(score, KINDS.get(words[0].removesuffix(".0"), "") if len(words) == 2 else "")


def _words(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    for line, text in enumerate(lines, 1):
        if (words := text.split()) and not words[0].startswith("#"):
            yield line, words


def _kind_from_ids(claimed: str, signer: str) -> str:
    return "genuine" if claimed == signer else "skilled" if _FORGER.match(signer) else IMPOSTOR


def _kind(word: str, path: Path, line: int) -> str:
    if (kind := KINDS.get(word.strip().lower())) is None:
        raise SigtorchError(f"{path}, line {line}: the kind must be one of {', '.join(KINDS)}; got {word[:40]!r}")
    return kind


def _score(word: str, path: Path, line: int) -> float:
    try:
        return float(word or "nan")
    except ValueError:
        raise SigtorchError(f"{path}, line {line}: expected a score; got {word[:40]!r}. {FORMATS_HELP}") from None
