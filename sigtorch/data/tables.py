"""Rows of text, as typed by hand or saved by a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sigtorch.data.files import SCAN_SUFFIXES
from sigtorch.errors import SigtorchError

SEPARATORS = ",;\t|"
NAMES_A_SCAN = re.compile(rf"({'|'.join(map(re.escape, SCAN_SUFFIXES))})\b", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SigtorchError(f"{path} is not a UTF-8 file ({error}). Save it as UTF-8, or as 'CSV UTF-8'.") from None


def rows_of(text: str, separator: str, path: Path) -> Iterator[Row]:
    """The rows that aren't empty. A quote that swallows later rows is an error; a note of several lines is not."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    unclosed = "{}, line {}: a quote opens here and runs on into the rows below. Close it or remove it."
    try:
        for cells in reader:
            swallowed = (part for cell in cells for part in cell.split("\n")[1:]) if reader.line_num > line else ()
            if any(part.count(separator) >= max(1, len(cells) - 1) or _is_row(part, separator) for part in swallowed):
                raise SigtorchError(unclosed.format(path, line))
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:  # the cell has outgrown the reader's limit
        raise SigtorchError(unclosed.format(path, line)) from None


def _is_row(line: str, separator: str) -> bool:
    return separator in line and bool(NAMES_A_SCAN.search(line))


def names_a_scan(cell: str) -> bool:
    return cell.lower().endswith(SCAN_SUFFIXES)
