"""A CSV file that lists the scans and their labels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sigtorch.data.boxes import parse_box
from sigtorch.data.columns import YES_OR_NO, hidden_label
from sigtorch.data.marks import KIND_TOKENS, marked_as_forged, suggests_forgery
from sigtorch.data.names import printable
from sigtorch.data.samples import Dataset, FileSource, Kind, Sample, by_sheet
from sigtorch.data.tables import SEPARATORS, Row, rows_of
from sigtorch.errors import SigtorchError

BOX = ("x", "y", "width", "height")
COLUMNS = ("path", "writer", "kind", "framed", "split", "page", *BOX)
_FRAMED = {**YES_OR_NO, "": None}
_SPLITS = {"train": "train", "test": "test", "": None}
_OTHER_BOX = re.compile(r"b?box|[xy]_?(min|max|[012])|left|top")
_NO_ONE = re.compile(r"NaN|nan|NA|#?N/A|n/a|NULL|null|None|[?-]+|#[A-Z/0]+[!?]")  # Nan and Na are names


def read_manifest(path: Path, text: str) -> Dataset | None:
    """None if the text has no header with the columns path and writer."""
    if not (table := _table(path, text)):
        return None
    header, rows = table
    if not rows:
        raise SigtorchError(f"{path} lists no scans")
    _check_header(path, header)
    folder = path.resolve().parent
    records = [_record(path, header, row) for row in rows]
    samples = [_sample(f"{path}, line {row.line}", record, folder) for row, record in zip(rows, records, strict=True)]
    if "kind" not in header:
        _require_no_forgeries(path, rows, records)
    if any(sample.framed is not None for sample in samples):
        samples = [replace(sample, framed=bool(sample.framed)) for sample in samples]
    name = folder.name if path.stem.lower() == "manifest" else path.stem
    return Dataset(printable(name), "manifest", by_sheet(samples))


def _table(path: Path, text: str) -> tuple[list[str], list[Row]] | None:
    """The header, and the rows below it. The separator is the one that yields a header."""
    for line in text.lower().split("\n"):
        if "path" not in line or "writer" not in line:
            continue
        for separator in SEPARATORS:
            header = next(rows_of(line, separator, path)).cells
            if "path" in header and "writer" in header:
                rows = list(rows_of(text, separator, path))
                headers = [index for index, row in enumerate(rows) if [cell.lower() for cell in row.cells] == header]
                # A header comes again where two manifests were joined.
                return header, [row for at, row in enumerate(rows) if headers and at > headers[0] and at not in headers]
    return None


def _check_header(path: Path, header: list[str]) -> None:
    for column in COLUMNS:
        if header.count(column) > 1:
            raise SigtorchError(f"{path} has two columns named {column}")
    # Without an x, a width and a height are the image's own, and a y is a label.
    attempts = [column for column in header if column == "x" or _OTHER_BOX.fullmatch(column)]
    if attempts and not set(BOX) <= set(header):
        raise SigtorchError(f"{path} has the column {attempts[0]!r}, but a box needs the columns {', '.join(BOX)}")


def _record(path: Path, header: list[str], row: Row) -> dict[str, str]:
    if any(row.cells[len(header) :]):
        raise SigtorchError(
            f"{path}, line {row.line}: more cells than the header has. Quote a value that holds the separator."
        )
    record = dict.fromkeys(header, "") | dict(zip(header, row.cells, strict=False))
    return record | {"path": record["path"].replace("\\", "/")}


def _sample(where: str, record: dict[str, str], folder: Path) -> Sample:
    def meaning[T](column: str, meanings: Mapping[str, T], choices: str) -> T:
        value = record.get(column, "")
        if value.lower() not in meanings:
            raise SigtorchError(f"{where}: {column} must be {choices}; got {value!r}")
        return meanings[value.lower()]

    for column in ("path", "writer"):
        if not record[column]:
            raise SigtorchError(f"{where}: {column} is empty")
    if _NO_ONE.fullmatch(record["writer"]):
        raise SigtorchError(f"{where}: the writer is {record['writer']}, which marks a missing value")
    if "\0" in record["path"]:
        raise SigtorchError(f"{where}: path holds a null character")
    kind = meaning("kind", KIND_TOKENS, "genuine, skilled or simple") if "kind" in record else Kind.GENUINE
    box = [record[column] for column in BOX] if "x" in record else []
    page = record.get("page", "")
    if page and not re.fullmatch(r"0*[1-9]\d{0,5}([.,]0)?", page):
        raise SigtorchError(f"{where}: page must be a whole number from 1; got {page!r}")
    source = FileSource(
        folder / record["path"],
        parse_box(box, where) if any(box) else None,
        int(re.split("[.,]", page)[0]) if page else None,
    )
    framed, split = meaning("framed", _FRAMED, "yes or no"), meaning("split", _SPLITS, "train or test")
    return Sample(record["path"] + source.part, record["writer"], kind, source, framed, split)


def _require_no_forgeries(path: Path, rows: list[Row], records: list[dict[str, str]]) -> None:
    """Without a column of kinds every scan is taken as genuine, so nothing may say otherwise."""
    used = {"path", "writer", "framed", "split", "page", *(BOX if "x" in records[0] else ())}
    others = [{column: cell for column, cell in record.items() if column not in used} for record in records]
    if (column := hidden_label(others, [record["writer"] for record in records])) is not None:
        raise SigtorchError(
            f"{path} has no column kind, and another may mark forgeries: rename the column {column!r} to kind, "
            "or add a column kind (genuine, skilled, simple)."
        )
    folder = path.resolve().parent
    marks = marked_as_forged([folder / record["path"] for record in records], folder)
    for row, record, marked in zip(rows, records, marks, strict=True):
        if marked or suggests_forgery(record["writer"]):
            raise SigtorchError(
                f"{path}, line {row.line}: {record['path']}, of writer {record['writer']}, looks like a forgery. "
                "Add a column kind (genuine, skilled, simple)."
            )
