"""`sigtorch inspect`."""

import argparse
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError


def register(commands: Commands) -> None:
    parser = add_command(commands, inspect)
    parser.add_argument("image", type=Path)
    parser.add_argument("--out", type=Path, help="the PNG to write (default: NAME.stages.png, here)")


def inspect(args: argparse.Namespace) -> int:
    """Draw each stage of one scan: ink, skeleton and grid."""
    from sigtorch.reporting.stages import draw_stages

    out = args.out or Path(f"{args.image.stem}.stages.png")
    if out.exists() and out.samefile(args.image):
        raise SigtorchError(f"--out {out} is the scan itself")
    draw_stages(args.image, out, device=args.device)
    print(f"Wrote {out}")
    return 0
