"""A CSV file that lists the scans and their labels, as typed by hand or saved by a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from sigtorch.data.layouts import KIND_WORDS, suggests_forgery
from sigtorch.data.samples import Dataset, FileSource, Kind, Sample
from sigtorch.errors import SigtorchError

COLUMNS = ("path", "writer", "kind", "framed", "split")
_FRAMED = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), False),
    "": None,
}
_SPLITS = {"train": "train", "test": "test", "": None}
_LABEL_COLUMN = re.compile(r"kind|label|class|type|genuine|forg|fake")
T = TypeVar("T")


def read_manifest(path: Path) -> Dataset:
    header, rows = _table(path)
    for column in COLUMNS:
        if header.count(column) > 1:
            raise SigtorchError(f"{path} has two columns named {column}")
    if "kind" not in header and (labels := [column for column in header if _LABEL_COLUMN.search(column)]):
        raise SigtorchError(f"{path}: rename the column {labels[0]!r} to kind (genuine, skilled, simple), or remove it")
    samples = [_sample(path, line, header, cells) for line, cells in rows if any(cells)]
    if not samples:
        raise SigtorchError(f"{path} lists no scans")
    if any(sample.framed is not None for sample in samples):
        samples = [replace(sample, framed=bool(sample.framed)) for sample in samples]
    return Dataset(path.resolve().parent.name if path.stem == "manifest" else path.stem, "manifest", samples)


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and the numbered rows below it. The separator is the one that yields a header."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
            for index, (_, cells) in enumerate(rows):
                header = [cell.lower() for cell in cells]
                if "path" in header and "writer" in header:
                    return header, rows[index + 1 :]
    except (UnicodeDecodeError, csv.Error) as error:
        raise SigtorchError(f"{path} is not a UTF-8 CSV file ({error}). Save it as 'CSV UTF-8'.") from None
    raise SigtorchError(f"{path} has no header row with the columns path and writer")


def _sample(manifest: Path, line: int, header: list[str], cells: list[str]) -> Sample:
    where, row = f"{manifest}, line {line}", dict(zip(header, cells, strict=False))

    def meaning(column: str, meanings: Mapping[str, T]) -> T:
        value = row.get(column, "")
        if value.lower() not in meanings:
            raise SigtorchError(f"{where}: {column} must be one of {', '.join(filter(None, meanings))}; got {value!r}")
        return meanings[value.lower()]

    if any(cells[len(header) :]):
        raise SigtorchError(f"{where}: more cells than the header has. Quote a value that holds the separator.")
    for column in ("path", "writer"):
        if not row.get(column):
            raise SigtorchError(f"{where}: {column} is empty")
    key = row["path"].replace("\\", "/")
    if "kind" not in header and suggests_forgery("/".join(key.split("/")[-2:])):
        raise SigtorchError(f"{where}: {key} looks like a forgery. Add a column kind (genuine, skilled, simple).")
    kind = meaning("kind", KIND_WORDS) if "kind" in header else Kind.GENUINE
    source = FileSource(manifest.resolve().parent / key)
    return Sample(key, row["writer"], kind, source, meaning("framed", _FRAMED), meaning("split", _SPLITS))
