"""`sigtorch inspect`."""

import argparse
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError, UnusableImage


def register(commands: Commands) -> None:
    parser = add_command(commands, inspect)
    parser.add_argument("image", type=Path)
    parser.add_argument("--box", metavar="X,Y,WIDTH,HEIGHT", help="where the signature lies, in pixels")
    parser.add_argument("--page", type=int, help="its page in a PDF or TIFF, from 1")
    parser.add_argument("--out", type=Path, help="the PNG to write (default: NAME.stages.png, here)")


def inspect(args: argparse.Namespace) -> int:
    """Print the signature's box, and draw each stage of one scan: what was removed, ink, skeleton and grid."""
    from sigtorch.data.boxes import parse_box
    from sigtorch.data.samples import FileSource
    from sigtorch.imaging.ink import find_ink
    from sigtorch.reporting.pictures import save_picture
    from sigtorch.reporting.stages import draw_refusal, draw_stages

    out = args.out or Path(f"{args.image.stem}.stages.png")
    box = None if args.box is None else parse_box(args.box, "--box")
    origin = (max(box[0], 0), max(box[1], 0)) if box else (0, 0)
    try:
        grey, _ = FileSource(args.image, box, args.page).decode()
    except UnusableImage as error:
        raise SigtorchError(f"{args.image}: {error}") from None
    try:
        ink = find_ink(grey)
    except UnusableImage as error:
        save_picture(out, draw_refusal(args.image.name, grey, origin, str(error)))
        raise SigtorchError(f"{args.image}: {error}. {out} shows the scan with its coordinates.") from None
    save_picture(out, draw_stages(args.image.name, grey, origin, ink, device=args.device))
    x, y, width, height = ink.box
    print(f"Signature at {origin[0] + x},{origin[1] + y},{width},{height} (x,y,width,height)")
    print(f"Wrote {out}")
    return 0
