"""A folder of scans as a data set: read by a known layout or a pattern, and refused where that leaves a doubt."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, filterfalse
from pathlib import Path

from sigtorch.data.columns import lists_labels
from sigtorch.data.files import SCAN_SUFFIXES, scan_files, visible_entries
from sigtorch.data.layouts import MANIFEST_HELP, Place, Places, is_role, labelled_readings, plain_reading
from sigtorch.data.marks import NAMINGS, marked_as_forged
from sigtorch.data.names import printable
from sigtorch.data.patterns import PATTERN_HELP, Pattern
from sigtorch.data.samples import Dataset, FileSource, Kind, Sample, Skipped
from sigtorch.data.suggestions import suggest_pattern
from sigtorch.errors import SigtorchError

MIN_PLACED = 0.8


class UnknownLayout(SigtorchError):
    """No reading of the files' names can be trusted. The message is the reason."""


def read_folder(root: Path, pattern: Pattern | None = None) -> Dataset:
    root = root.resolve()
    paths = _scans(root)
    try:
        layout, places = place_files(paths, root, pattern)
    except UnknownLayout as doubt:
        problem = f"The pattern {pattern.text!r} does not fit" if pattern else "Cannot tell the layout of"
        advice = suggest_pattern(paths, root) or PATTERN_HELP
        raise SigtorchError(printable(f"{problem} {root}: {doubt}.\n{advice}\n{MANIFEST_HELP}")) from None
    dataset = _dataset(root, layout, paths, places)
    if not pattern and not dataset.found["forged"]:
        _require_no_listing(root, paths)
    if pattern or dataset.found["writers"] != 1 or layout in NAMINGS or not (offer := suggest_pattern(paths, root)):
        return dataset
    several = printable(f"{root} reads as one writer's scans, but their names suggest several writers.\n{offer}")
    if dataset.found["forged"]:  # that the same numbers recur among the forgeries is no accident
        raise SigtorchError(f"{several}\nIf they are one person's, name the person with --writer.")
    return replace(dataset, notes=[several])


def read_own_folder(root: Path) -> Dataset:
    """A folder that the user says is one person's, whatever it is called. Marked forgeries are left out."""
    root = root.resolve()
    paths = _scans(root)
    _require_no_listing(root, paths)
    for layout, places in labelled_readings(paths, root).items():
        if not _doubt(paths, places, root, stated=False):
            return _dataset(root, layout, paths, places)
    samples, left_out = [], []
    for path, marked in zip(paths, marked_as_forged(paths, root), strict=True):
        if marked:
            left_out.append(Skipped(_key(path, root), "its name or folder marks it as a forgery"))
        else:  # each folder inside may be another person's
            samples.append(Sample(_key(path, root), _key(path.parent, root), Kind.GENUINE, FileSource(path)))
    return Dataset(printable(root.name), "one writer's folder", samples, left_out)


def place_files(paths: Sequence[Path], root: Path, pattern: Pattern | None = None) -> tuple[str, Places]:
    """The layout's name and each file's labels. Raises UnknownLayout."""
    if pattern:
        readings, stated = {f"pattern {pattern.text}": _by_pattern(paths, root, pattern)}, pattern.states_kind
    else:
        readings = labelled_readings(paths, root)
        stated = bool(readings)
        readings = readings or dict([plain_reading(paths, root)])
    doubts, sound = [], []
    for layout, places in readings.items():
        if doubt := _doubt(paths, places, root, stated=stated, trusted=stated and pattern is not None):
            doubts.append(doubt)
        elif len({place.writer for place in places if place}) > 1:
            return layout, places
        else:
            sound.append((layout, places))
    if not sound:
        raise UnknownLayout(doubts[0])
    return sound[0]


def _scans(root: Path) -> list[Path]:
    paths = list(scan_files(root))
    if not paths:
        raise SigtorchError(printable(f"{root} holds no images"))
    return paths


def _require_no_listing(root: Path, paths: list[Path]) -> None:
    """Scans are not taken as genuine while a list beside them may say otherwise."""
    folders = {folder for parent in {path.parent for path in paths} for folder in (parent, *parent.parents)}
    for folder in sorted(folder for folder in folders if folder.is_relative_to(root)):
        for entry in visible_entries(folder):
            if not entry.name.lower().endswith(SCAN_SUFFIXES) and entry.is_file() and lists_labels(Path(entry)):
                raise SigtorchError(
                    f"{printable(entry.path)} seems to label the scans in {printable(root.name)}. Give its path in "
                    "place of the folder's, or move it away if all of the scans are genuine."
                )


def _by_pattern(paths: Sequence[Path], root: Path, pattern: Pattern) -> Places:
    """Folders above the pattern matter only where they may hold two people of one name."""
    places = pattern.place([Path(_relative(path, root)) for path in paths])
    homes = {(place.writer, tuple(filterfalse(is_role, place.home))) for place in places if place}
    if len(homes) > len({writer for writer, _ in homes}):
        return places
    return [place and Place(place.writer, place.kind) for place in places]


def _doubt(paths: Sequence[Path], places: Places, root: Path, *, stated: bool, trusted: bool = False) -> str | None:
    """Why this reading can't be used, if it can't. It has `stated` each kind, or takes files as genuine by default.

    Kinds that the user has stated are `trusted` over any mark.
    """
    unplaced = [path for path, place in zip(paths, places, strict=True) if not place]
    if len(unplaced) == len(paths) and trusted:
        return f"it matches none of the {len(paths)} images, such as {_key(paths[0], root)}"
    if unplaced:
        for path, place, marked in zip(paths, places, marked_as_forged(paths, root, hints=False), strict=True):
            if marked and not place:
                return f"{_key(path, root)} looks like a forgery, but nothing says of whom"
    if not trusted:
        placed = list(compress(paths, places))
        for path, place, marked in zip(
            placed, filter(None, places), marked_as_forged(placed, root, hints=not stated), strict=True
        ):
            if marked and place.kind == Kind.GENUINE:
                return f"{_key(path, root)} looks like a forgery, but would be read as genuine"
    if len(unplaced) > (1 - MIN_PLACED) * len(paths):
        return f"{len(unplaced)} of {len(paths)} images, such as {_key(unplaced[0], root)}, have no clear writer"
    homes = sorted({place.home for place in places if place})
    if len(homes) > 1:
        return f"writers' scans lie in more than one place, such as {Path(*homes[0])} and {Path(*homes[1])}"
    return None


def _relative(path: Path, root: Path) -> str:
    inside = path.parts[: len(root.parts)] == root.parts
    return ("/".join(path.parts[len(root.parts) :]) or ".") if inside else path.as_posix()


def _key(path: Path, root: Path) -> str:
    return printable(_relative(path, root))


def _dataset(root: Path, layout: str, paths: list[Path], places: Places) -> Dataset:
    unused = "Opposite Hand: written by the genuine signer, so neither genuine nor forged"
    samples, left_out = [], []
    for path, place in zip(paths, places, strict=True):
        key = _key(path, root)
        if place is None:
            left_out.append(Skipped(key, f"not part of the layout ({layout})"))
        elif place.kind is None:
            left_out.append(Skipped(key, unused if layout == "UTSig" else "the pattern says to skip its kind"))
        else:
            samples.append(Sample(key, place.writer, place.kind, FileSource(path)))
    return Dataset(printable(root.name), layout, samples, left_out)
