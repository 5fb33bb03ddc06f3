"""Writing CSV. This module imports nothing heavy, because merging a multirun needs it too."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from sigtorch.storage import write_whole

Row = dict[str, object]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(value: str) -> str:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if value.startswith(FORMULA_STARTS) else value


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.8g}"
    return as_text(value) if isinstance(value, str) else value


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(column for row in rows for column in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    if rows:
        write_whole(path, csv_text([{column: _csv_cell(value) for column, value in row.items()} for row in rows]))
