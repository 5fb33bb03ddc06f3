"""Sheets to a data set: an image a signature, a manifest, and a picture of each sheet."""

import csv
import io
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from sigtorch.data.names import one_spelling
from sigtorch.errors import SigtorchError
from sigtorch.sheets.finding import Holds, Sheet, Spot, find_signatures
from sigtorch.sheets.images import cut_out, draw_sheet, png_bytes
from sigtorch.sheets.scans import Scan
from sigtorch.sheets.turning import label_sides, turn_needed
from sigtorch.storage import write_whole

MANIFEST = "manifest.csv"
PICTURES = "sheets"


@dataclass(frozen=True, kw_only=True)
class Form:
    """What the user knows of the sheets. Whatever is None is read from each sheet."""

    writer: str | None = None  # sheet, row or column
    turn: int | None = None  # degrees clockwise
    skip_rows: Collection[int] = ()
    skip_columns: Collection[int] = ()


@dataclass(frozen=True)
class CutSheet:
    rows: list[dict[str, str]]  # of the manifest
    files: dict[str, bytes]  # by their paths in the data set
    summary: str


def cut_sheet(scan: Scan, form: Form) -> CutSheet:
    sheet, remarks = _upright(scan, form)
    signed = [
        spot
        for spot in sheet.holding(Holds.SIGNATURE)
        if spot.row not in form.skip_rows and spot.column not in form.skip_columns
    ]
    unit = form.writer or _writer_unit(sheet)
    writers = {spot: _writer(scan, spot, unit) for spot in signed}
    files = {f"{PICTURES}/{scan.name}.png": png_bytes(draw_sheet(sheet, writers), drawn=True)}
    rows = []
    for spot, place in zip(signed, _places(signed), strict=True):
        grey, box = cut_out(sheet, spot)
        path = f"signatures/{scan.name}/{place}.png"
        files[path] = png_bytes(Image.fromarray(grey))
        labels = {"writer": writers[spot], "kind": scan.kind, "framed": "no" if spot.corners is None else "yes"}
        origin = {"sheet": scan.name, "row": str(spot.row), "column": str(spot.column)}
        rows.append({"path": path, **labels, **origin, "box_on_sheet": " ".join(map(str, box))})
    if unit != "sheet" and signed:
        reason = "" if form.writer else ", as each has a label (see --writer)"
        remarks.append(f"{len(set(writers.values()))} writers, one a {unit}{reason}")
    unused = Holds.EMPTY, Holds.LABEL, Holds.CUT_OFF
    skipped = [f"{len(spots)} {holds}" for holds in unused if (spots := sheet.holding(holds))]
    remarks += [f"skipped {' and '.join(skipped)} cells"] if skipped else []
    if others := sheet.holding(Holds.OTHER):
        remarks.append(f"passed over {len(others)} other marks")
    return CutSheet(rows, files, "; ".join([f"{scan.name}: {len(signed)} signatures", *remarks]))


def require_room(out: Path, names: Collection[str] = ()) -> None:
    """Nothing that is there already may be replaced, least of all a manifest that the user has corrected."""
    if out.exists() and not out.is_dir():
        raise SigtorchError(f"--out {out} is a file; it must be a folder")
    manifests = [name for name in os.listdir(out) if name.lower() == MANIFEST] if out.exists() else []
    for name in (*manifests, *names):
        if os.path.lexists(out / name):
            raise SigtorchError(f"{out / name} exists, and is never overwritten. Choose another --out, or delete it.")


def write_dataset(sheets: Sequence[CutSheet], out: Path) -> None:
    """For the owner's eyes only. The manifest comes last, so that a folder which has one is whole."""
    rows = [row for sheet in sheets for row in sheet.rows]
    spelling = one_spelling(row["writer"] for row in rows)
    text = io.StringIO()
    table = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    table.writeheader()
    table.writerows(row | {"writer": spelling[row["writer"]]} for row in rows)
    files = {name: content for sheet in sheets for name, content in sheet.files.items()}
    require_room(out, files)
    for name, content in (files | {MANIFEST: text.getvalue().encode()}).items():
        for folder in reversed(Path(name).parents):
            (out / folder).mkdir(0o700, parents=True, exist_ok=True)
        write_whole(out / name, content, private=True)


def _upright(scan: Scan, form: Form) -> tuple[Sheet, list[str]]:
    grey = scan.read()
    sheet = find_signatures(np.rot90(grey, -(form.turn or 0) // 90))
    turn = turn_needed(sheet) if form.turn is None else 0
    if turn:
        return find_signatures(np.rot90(grey, -turn // 90)), [f"turned {turn} degrees clockwise (see --turn)"]
    advice = "it seems to lie sideways: turn it with --turn 90 or --turn 270, or keep it with --turn 0"
    if turn is None and form.writer in ("row", "column"):
        raise SigtorchError(f"{scan.path}: {advice}")
    return sheet, [advice] if turn is None else []


def _writer_unit(sheet: Sheet) -> str:
    """Rows that have a label each and several signatures are a register. Any other sheet is one person's."""
    rows = [spot.row for spot in sheet.holding(Holds.SIGNATURE)]
    return "row" if label_sides(sheet) & {"left", "right"} and len(rows) > len(set(rows)) else "sheet"


def _writer(scan: Scan, spot: Spot, unit: str) -> str:
    return scan.writer if unit == "sheet" else f"{scan.writer}-{unit}{spot.row if unit == 'row' else spot.column:02}"


def _places(spots: list[Spot]) -> list[str]:
    """Names such as r02c01. On blank paper two signatures can share a row and a column."""
    names = [f"r{spot.row:02}c{spot.column:02}" for spot in spots]
    return [f"{name}-{names[:at].count(name) + 1}" if name in names[:at] else name for at, name in enumerate(names)]
