"""`sigtorch cut`."""

import argparse
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError


def register(commands: Commands) -> None:
    parser = add_command(commands, cut, device=False)
    parser.add_argument("sheets", nargs="+", type=Path, metavar="SHEET", help="images, PDFs, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the data set")
    parser.add_argument(
        "--writer",
        choices=("sheet", "row", "column"),
        help="what one person has signed (default: a row where rows have labels, and otherwise a sheet)",
    )
    parser.add_argument(
        "--turn",
        type=int,
        choices=(0, 90, 180, 270),
        help="degrees clockwise (default: a sideways sheet is turned so that its labels are on the left)",
    )
    parser.add_argument("--pattern", help="reads the writer and kind from a sheet's path, such as '{writer}_{kind}{#}'")
    parser.add_argument("--kind", choices=("genuine", "skilled", "simple"), help="of all sheets (default: genuine)")
    for line in ("row", "column"):
        parser.add_argument(
            f"--skip-{line}",
            type=int,
            action="append",
            default=[],
            metavar="N",
            help=f"a {line} that holds no signatures, as the pictures number it; may be repeated",
        )


def cut(args: argparse.Namespace) -> int:
    """Cut collection sheets into a data set: an image a signature, and a manifest."""
    from sigtorch.data.names import printable
    from sigtorch.data.samples import Kind
    from sigtorch.sheets.cutting import MANIFEST, PICTURES, Form, cut_sheet, require_room, write_dataset
    from sigtorch.sheets.scans import list_scans

    out = args.out.expanduser()
    require_room(out)
    form = Form(writer=args.writer, turn=args.turn, skip_rows=args.skip_row, skip_columns=args.skip_column)
    scans = list_scans(args.sheets, pattern=args.pattern, kind=Kind(args.kind) if args.kind else None)
    sheets = []  # all are read before any is written, so that an error leaves nothing behind
    for scan in scans:
        sheets.append(cut_sheet(scan, form))
        print(sheets[-1].summary, flush=True)
    writers = [row["writer"] for sheet in sheets for row in sheet.rows]
    if not writers:
        raise SigtorchError(f"No signature was found on {', '.join(map(str, args.sheets))}")
    write_dataset(sheets, out)
    print(printable(f"Wrote {out / MANIFEST}: {len(writers)} signatures of {len(set(writers))} writers."))
    if len(scans) > 1 and args.pattern is None:
        print("No two sheets share a writer. If one person signed several, say so with --pattern, or in the manifest.")
    print(printable(f"Check the boxes in {out / PICTURES}."))
    return 0
