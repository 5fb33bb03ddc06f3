"""Count the scans under each folder that cleaning refuses, and those from which it takes a form away."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from sigtorch.data.decode import read_grey
from sigtorch.errors import UnusableImage
from sigtorch.imaging.ink import Cleaning, find_ink

SUFFIXES = ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"


def outcome(grey):
    try:
        ink = find_ink(grey)
    except UnusableImage:
        return "refused"
    return "unchanged" if np.array_equal(ink.pixels, find_ink(grey, Cleaning(forms=False)).pixels) else "changed"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        paths = [path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES]
        counts = Counter(outcome(read_grey(path)) for path in paths)
        shares = (f"{counts[kind]} {kind} ({100 * counts[kind] / len(paths):.2f}%)" for kind in ("refused", "changed"))
        print(f"{folder.name}: {len(paths)} scans, {', '.join(shares)}", flush=True)
