"""Which files under a folder are scans."""

import os
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from sigtorch.data.decode import FORMATS

# These count even when they can't be opened, so that they are reported rather than overlooked.
SCAN_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff"),
    *(".pgm", ".pbm", ".ppm", ".pnm", ".gif", ".webp", ".jp2", ".heic", ".heif", ".avif"),
}
CLUTTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini"}


def scan_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Images at any depth, in name order. Links are followed, but not in circles."""
    real = folder.resolve()
    if real in ancestors or (ancestors and (folder / "run.json").exists()):  # a sweep's figures are not scans
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        path = folder / entry.name
        if entry.is_dir():
            yield from scan_files(path, ancestors | {real})
        elif path.suffix.lower() in SCAN_SUFFIXES or (entry.is_file() and _is_image(path)):
            yield path


def _is_image(path: Path) -> bool:
    try:
        Image.open(path, formats=FORMATS).close()
    except UnidentifiedImageError:
        return False
    except (Image.DecompressionBombError, OSError, ValueError):
        pass  # decoding will report it
    return True
