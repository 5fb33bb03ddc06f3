"""A list of pairs: two scans and a label on each line. Published lists disagree on what 1 means."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from sigtorch.data.columns import YES_OR_NO
from sigtorch.data.files import folder_of
from sigtorch.data.folders import UnknownLayout, place_files
from sigtorch.data.layouts import Place
from sigtorch.data.links import contradictions, places_from_links
from sigtorch.data.marks import KIND_WORDS, marked_as_forged
from sigtorch.data.names import printable
from sigtorch.data.patterns import Pattern
from sigtorch.data.samples import Dataset, FileSource, Kind, Sample
from sigtorch.data.tables import SEPARATORS, Row, names_a_scan, rows_of
from sigtorch.errors import SigtorchError

# Whether a word, as a label or as the name of the labels' column, means that a pair is genuine.
_MEANS_GENUINE = {
    **{word: kind == Kind.GENUINE for word, kind in KIND_WORDS.items()},
    **dict.fromkeys(("same", "match", "similar", "authentic"), True),
    **dict.fromkeys(("different", "mismatch", "dissimilar", "impostor", "random"), False),
}
_PROBE = re.compile("probe|question|query|test|second|2", re.IGNORECASE)  # a column that is not the reference
_HEAD = 20  # lines among which the first pair must be
_MIN_AGREEMENT = 0.95  # of each label's pairs with what the paths say: lists have slips, but not many


def read_pairs(path: Path, text: str, pattern: Pattern | None = None) -> Dataset | None:
    """None if the text lists no pairs of scans."""
    if not (table := _table(path, text)):
        return None
    column, rows = table
    numbers: dict[str, int] = {}
    links = np.array([[numbers.setdefault(name, len(numbers)) for name in row.cells[:2]] for row in rows])
    folder = folder_of(list(numbers), path)
    files = [folder / name for name in numbers]
    marked = np.array(marked_as_forged(files, folder))
    places = _places_from_paths(path, files, folder, pattern)
    ones, worded = _labels(path, rows)
    evidence = list(_evidence(column, ones, links, places, marked))
    genuine, notes = (ones, []) if worded else _polarity(path, ones, links, evidence)
    if places and _agrees(genuine, by_paths := _genuine_by(places, links)):
        if slips := int((genuine != by_paths).sum()):
            notes.append(f"{slips} pairs have a label that their paths contradict. The list's labels are used.")
    else:
        places = places_from_links(links, genuine, marked)
        notes.append("The paths name no writers, so scans that genuine pairs link are taken as one writer's.")
    samples = [
        Sample(name, place.writer, place.kind or Kind.SKILLED, FileSource(file))
        for name, file, place in zip(numbers, files, places, strict=True)
    ]
    return Dataset(printable(path.stem), "pairs list", samples, pairs=np.column_stack([links, genuine]), notes=notes)


def _table(path: Path, text: str) -> tuple[str, list[Row]] | None:
    """The name of the labels' column, if any, and rows of reference, probe and label."""
    for separator in (*SEPARATORS, " "):
        spaced = text.replace("\t", " ") if separator == " " else text
        lines = spaced.split("\n", _HEAD)[:_HEAD]
        head = [row for line in lines for row in islice(rows_of(line, separator, path), 1)]
        first = next((at for at, row in enumerate(head) if sum(map(names_a_scan, row.cells)) == 2), None)
        if first is None:
            continue
        cells = head[first].cells
        header = head[first - 1].cells if first and len(head[first - 1].cells) >= len(cells) else [""] * len(cells)
        scans = [at for at, cell in enumerate(cells) if names_a_scan(cell)]
        label = _label_column(path, cells, header, scans)
        if _PROBE.search(header[scans[0]]) and not _PROBE.search(header[scans[1]]):
            scans.reverse()
        rows = []
        for row in islice(rows_of(spaced, separator, path), first, None):
            picked = [row.cells[at] if at < len(row.cells) else "" for at in (*scans, label)]
            if row.cells == header:  # two lists were joined
                continue
            if not all(picked) or any(row.cells[len(header) :]):
                raise SigtorchError(f"{path}, line {row.line}: expected two scans and a label; got {row.cells}")
            rows.append(Row(row.line, [cell.replace("\\", "/") for cell in picked]))
        return header[label], rows
    return None


def _label_column(path: Path, cells: list[str], header: list[str], scans: list[int]) -> int:
    others = [at for at, cell in enumerate(cells) if at not in scans and cell.lower() in YES_OR_NO | _MEANS_GENUINE]
    named = [at for at in others if _column_means_genuine(header[at]) is not None or "label" in header[at].lower()]
    after = [at for at in others if at > scans[1]]  # what comes before is a row's number
    for candidates in (named, others, after):
        if len(candidates) == 1:
            return candidates[0]
    raise SigtorchError(f"{path}: a pair needs two scans and one label (1 or 0, genuine or forged); got {cells}")


def _column_means_genuine(column: str) -> bool | None:
    words = re.findall("[a-z]+|0", re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower())
    meanings = {_MEANS_GENUINE[word] for word in words if word in _MEANS_GENUINE}
    return meanings.pop() if len(meanings) == 1 and not {"not", "non", "no", "0"} & set(words) else None


def _labels(path: Path, rows: list[Row]) -> tuple[np.ndarray, bool]:
    """Which pairs have a 1, or a word for genuine; and whether the labels are words."""
    worded = rows[0].cells[2].lower() in _MEANS_GENUINE
    meanings = _MEANS_GENUINE if worded else YES_OR_NO
    for row in rows:
        if row.cells[2].lower() not in meanings:
            choices = "genuine or forged" if worded else "1 or 0"
            raise SigtorchError(f"{path}, line {row.line}: the label must be {choices}; got {row.cells[2]!r}")
    ones = np.array([meanings[row.cells[2].lower()] for row in rows])
    if ones.all() or not ones.any():
        raise SigtorchError(f"{path}: every pair has the label {rows[0].cells[2]}, and errors need pairs of both kinds")
    return ones, worded


def _places_from_paths(path: Path, files: list[Path], folder: Path, pattern: Pattern | None) -> list[Place]:
    """Empty unless the paths place every file."""
    with suppress(UnknownLayout):
        places = place_files(files, folder, pattern)[1]
        if all(places):
            return list(filter(None, places))
    if pattern:
        raise SigtorchError(f"{path}: the pattern {pattern.text!r} does not fit every path that it lists")
    return []


def _genuine_by(places: list[Place], links: np.ndarray) -> np.ndarray:
    writers = np.unique([place.writer for place in places], return_inverse=True)[1]
    signed = np.array([place.kind == Kind.GENUINE for place in places])
    return signed[links].all(1) & (writers[links[:, 0]] == writers[links[:, 1]])


def _agrees(genuine: np.ndarray, by_paths: np.ndarray) -> bool:
    return min(by_paths[genuine].mean(), 1 - by_paths[~genuine].mean()) >= _MIN_AGREEMENT


def _evidence(
    column: str, ones: np.ndarray, links: np.ndarray, places: list[Place], marked: np.ndarray
) -> Iterator[tuple[bool, str]]:
    """Whether 1 means genuine, by each thing that tells, and why."""
    if (meaning := _column_means_genuine(column)) is not None:
        yield meaning, f"the column is named {column}"
    with_forgery = marked[links].sum(1) == 1
    for meaning, genuine in ((True, ones), (False, ~ones)):
        if places and _agrees(genuine, _genuine_by(places, links)):
            yield meaning, "the writers and kinds in the paths agree with that"
        elif with_forgery.any() and 1 - genuine[with_forgery].mean() >= _MIN_AGREEMENT:
            yield meaning, "the files that are marked as forgeries agree with that"


def _polarity(
    path: Path, ones: np.ndarray, links: np.ndarray, evidence: list[tuple[bool, str]]
) -> tuple[np.ndarray, list[str]]:
    """Which pairs are genuine, and a note that says how that is known."""
    if not evidence:
        possible = [meaning for meaning in (True, False) if not contradictions(links, ones == meaning)]
        evidence = [(possible[0], "the list would otherwise contradict itself")] if len(possible) == 1 else []
    claims = [f"1 means {'genuine' if meaning else 'forged'}: {reason}" for meaning, reason in evidence]
    if len({meaning for meaning, _ in evidence}) != 1:
        raise SigtorchError(
            f"{path}: cannot tell whether 1 means genuine or forged{''.join(f' ({claim})' for claim in claims)}. "
            "Begin the list with a header whose third name says what 1 means: first,second,genuine or "
            "first,second,forged, separated as the rows are."
        )
    return ones == evidence[0][0], [f"In {printable(path.name)}, {claims[0]}."]
