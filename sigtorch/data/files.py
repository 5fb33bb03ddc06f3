"""Which files under a folder are scans, and where a list's files lie."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from sigtorch.data.decode import is_image, is_own_picture
from sigtorch.errors import SigtorchError

# These count even when they can't be opened, so that they are reported rather than overlooked.
SCAN_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".pdf"),
    *(".pgm", ".pbm", ".ppm", ".pnm", ".gif", ".webp", ".jp2", ".heic", ".heif", ".hif", ".avif"),
)
CLUTTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini"}


def scan_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Images at any depth, in name order, but none that sigtorch drew. Links are followed, but not in circles."""
    real = folder.resolve()
    if real in ancestors or (ancestors and (folder / "run.json").exists()):  # a sweep's figures are not scans
        return
    for entry in visible_entries(folder):
        name = entry.name.lower()
        if entry.is_dir():
            yield from scan_files(folder / entry.name, ancestors | {real})
        elif name.endswith(".stages.png"):  # `inspect` of 0.1.0 left no mark inside its pictures
            continue
        elif name.endswith(".png") and entry.is_file():
            if not is_own_picture(entry.path):
                yield folder / entry.name
        elif name.endswith(SCAN_SUFFIXES) or (entry.is_file() and is_image(entry.path)):
            yield folder / entry.name


def visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    entries = (entry for entry in os.scandir(folder) if not entry.name.startswith("."))
    return sorted((entry for entry in entries if entry.name.lower() not in CLUTTER), key=lambda entry: entry.name)


def folder_of(names: Sequence[str], listing: Path) -> Path:
    """Where the files that `listing` names lie: beside it, or else in the one folder nearby that holds the most."""
    beside = listing.resolve().parent
    few = names[:: 1 + len(names) // 100]

    def held(folder: Path) -> int:
        return sum(os.path.isfile(folder / name) for name in few)

    if held(beside):
        return beside
    images = beside.parent / "images"  # as annotation tools export them
    nearby = [Path(entry) for entry in visible_entries(beside) if entry.is_dir()]
    counts = {folder: held(folder) for folder in (*nearby, beside.parent, images, images / "default")}
    best = [folder for folder, count in counts.items() if count == max(counts.values()) > 0]
    if len(best) > 1:  # train_data.csv means train/
        best = [folder for folder in best if folder.name.lower() in listing.stem.lower()] or best
    if len(best) != 1:
        found = f"both {best[0]} and {best[1]} hold them" if best else f"{beside / names[0]} does not exist"
        raise SigtorchError(f"{listing}: cannot tell where its images are: {found}. Write paths relative to this file.")
    return best[0]
