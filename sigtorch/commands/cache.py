"""`sigtorch cache`."""

import argparse
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError

_LABELS = {
    "ink": "Ink",
    "features": "Features",
    "verdicts": "Checks for copies",
    "unfinished": "Left by killed runs",
    "old": "Left by release 0.1.0",
}


def register(commands: Commands) -> None:
    parser = add_command(commands, cache, device=False)
    parser.add_argument("--clear", action="store_true", help="delete it all; other files in the folder stay")
    parser.add_argument("--dir", type=Path, help="a sweep's cache_dir (default: ~/.cache/sigtorch)")


def cache(args: argparse.Namespace) -> int:
    """Show or clear the ink and features that sweeps have stored."""
    from sigtorch.extraction import upkeep
    from sigtorch.extraction.store import default_folder

    folder = (args.dir or default_folder()).expanduser()
    if args.dir and not folder.is_dir():
        raise SigtorchError(f"--dir {folder} is not a folder")
    held = upkeep.clear(folder) if args.clear else upkeep.contents(folder)
    print(f"{'Deleted from' if args.clear else 'Stored in'} {folder}: {_amount([file.size for file in held])}")
    for kind, label in _LABELS.items():
        if sizes := [file.size for file in held if file.kind == kind]:
            print(f"  {label}: {_amount(sizes)}")
    if held and not args.clear:
        print("Add --clear to delete it.")
    return 0


def _amount(sizes: list[int]) -> str:
    return f"{sum(sizes) / 1e6:,.1f} MB in {len(sizes):,} file(s)" if sizes else "nothing"
