"""Recognise a tree of scans. A layout places each file or doesn't; when in doubt, ask for a manifest."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sigtorch.data.files import scan_files
from sigtorch.data.samples import Dataset, FileSource, Kind, Sample, Skipped
from sigtorch.errors import SigtorchError

MANIFEST_HELP = (
    "Write a manifest and give its path instead: a CSV file with the header path,writer,kind and a row for each scan, "
    "such as scans/a1.png,alice,genuine (kind is genuine, skilled or simple)."
)
KIND_WORDS = {
    **dict.fromkeys(("genuine", "genuines", "real", "original", "originals"), Kind.GENUINE),
    **dict.fromkeys(("skilled", "forged", "forgery", "forgeries", "forg", "fake", "fakes"), Kind.SKILLED),
    "simple": Kind.SIMPLE,
}
_FORGERY_WORD = re.compile(
    r"forge[dr]|(?<![^\W\d_])(forg[es]?|fakes?|faked|skilled|simple|false|fraud|imitat\w+|counterfeits?|impost[eo]rs?"
    r"|spoof\w*|disguised?)(?![^\W\d_])"
)
# As in cf-001-01 (GPDS), 1_F_01, 01_f and 0002f01 (MCYT).
_FORGERY_LETTER = re.compile(r"(^|[-_ ])c?f[-_ ]?\d{1,3}($|[-_ ])|\d[-_ ]f$|^\d{1,4}f\d{1,3}$")
_NOT_A_WRITER = re.compile(r"(full_)?(org|gen)|train(ing)?|test(ing)?|val(idation)?|references?|questioned")
_TRAIN_OR_TEST = Path("train and test")  # one home: the Kaggle download holds the same writers in both
MIN_PLACED = 0.8


class Place(NamedTuple):
    writer: str
    kind: Kind | None  # None: known, and not to be used
    home: Path = Path()  # where the writers' folders lie; files from two homes may be two data sets


Layout = Callable[[list[Path], Path], list[Place | None]]


def suggests_forgery(name: str) -> bool:
    return bool(_FORGERY_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _could_be_writer(folder: str) -> bool:
    return not (folder.lower() in KIND_WORDS or suggests_forgery(folder) or _NOT_A_WRITER.fullmatch(folder.lower()))


def _by_name(pattern: str, kind_of: Callable[[re.Match[str]], bool]) -> Layout:
    """File names carry the labels. Where there is also a folder a writer, the folder is trusted."""

    def place(paths: list[Path], root: Path) -> list[Place | None]:
        matches = [re.match(pattern, path.name, re.IGNORECASE) for path in paths]
        folders = {path.parent for path, match in zip(paths, matches, strict=True) if match}
        named = {match["writer"] for match in matches if match}
        by_folder = len(folders) > len(named) / 2 and all(f != root and _could_be_writer(f.name) for f in folders)
        scripts = {match.groupdict().get("script", "").upper() for match in matches if match}
        places: list[Place | None] = []
        for path, match in zip(paths, matches, strict=True):
            if match is None:
                places.append(None)
                continue
            prefix = f"{match['script'].upper()}-" if len(scripts) > 1 else ""
            writer = path.parent.name if by_folder else match["writer"]
            places.append(Place(prefix + writer, Kind.GENUINE if kind_of(match) else Kind.SKILLED))
        return places

    return place


def _each(place: Callable[[Path], Place | None]) -> Layout:
    return lambda paths, root: [place(path) for path in paths]


def _utsig(path: Path) -> Place | None:
    writer, group = path.parent, path.parent.parent
    name = re.sub(r"[-_ ]", "", group.name.lower())
    if KIND_WORDS.get(group.parent.name.lower()) == Kind.SKILLED and name in ("simple", "skilled", "oppositehand"):
        return Place(writer.name, None if name == "oppositehand" else Kind.SKILLED, group.parent.parent)
    return _kind_then_writer(path) if name == "genuine" else None


def _kind_then_writer(path: Path) -> Place | None:
    writer, group = path.parent, path.parent.parent
    kind = KIND_WORDS.get(group.name.lower())
    return Place(writer.name, kind, group.parent) if kind and _could_be_writer(writer.name) else None


def _writer_then_kind(path: Path) -> Place | None:
    writer, kind = path.parent.parent, KIND_WORDS.get(path.parent.name.lower())
    return Place(writer.name, kind, writer.parent) if kind and _could_be_writer(writer.name) else None


def _writer_folder(path: Path) -> Place | None:
    return Place(path.parent.name, Kind.GENUINE, path.parent.parent) if _could_be_writer(path.parent.name) else None


def _kaggle(path: Path) -> Place | None:
    writer, home = re.sub(r"(?i)_forg$", "", path.parent.name), path.parent.parent
    if not _could_be_writer(writer):
        return None
    kind = Kind.GENUINE if writer == path.parent.name else Kind.SKILLED
    return Place(writer, kind, _TRAIN_OR_TEST if home.name.lower() in ("train", "test") else home)


# Folders that state the kind outrank file names.
LABELLED_LAYOUTS: dict[str, Layout] = {
    "WRITER/genuine and WRITER/forged": _each(_writer_then_kind),
    "genuine/WRITER and forged/WRITER": _each(_kind_then_writer),
    "UTSig": _each(_utsig),
    "CEDAR": _by_name(r"(?P<kind>original|forgeries)_(?P<writer>\d+)_\d+", lambda m: m["kind"].lower() == "original"),
    "BHSig260": _by_name(r"(?P<script>[BH])-S-(?P<writer>\d+)-(?P<kind>[GF])-\d+", lambda m: m["kind"] in "Gg"),
    "SigComp2009": _by_name(r"NFI-(?P<signer>\d{3})\d\d(?P<writer>\d{3})", lambda m: m["signer"] == m["writer"]),
}


def read_folder(root: Path) -> Dataset:
    root = root.resolve()
    paths = list(scan_files(root))
    if not paths:
        raise SigtorchError(f"{root} holds no images")
    readings = {layout: place(paths, root) for layout, place in LABELLED_LAYOUTS.items()}
    readings = {layout: places for layout, places in readings.items() if places.count(None) <= len(paths) / 2}
    marked: list[Path] = []
    if not readings:
        kaggle = any(path.parent.name.lower().endswith("_forg") for path in paths)
        places = _without_strays(paths, [(_kaggle if kaggle else _writer_folder)(path) for path in paths], root)
        readings = {"SigComp2011 (Kaggle)" if kaggle else "a folder a writer": places}
        marked = _marked_as_forged([p for p, at in zip(paths, places, strict=True) if at and at.kind == Kind.GENUINE])
    doubts = {layout: _doubt(paths, places, marked, root) for layout, places in readings.items()}
    sound = [_dataset(root, layout, paths, places) for layout, places in readings.items() if not doubts[layout]]
    if not sound:
        raise SigtorchError(f"Cannot tell the layout of {root}: {next(iter(doubts.values()))}. {MANIFEST_HELP}")
    return max(sound, key=lambda dataset: dataset.found["writers"] > 1)


def _without_strays(paths: list[Path], places: list[Place | None], root: Path) -> list[Place | None]:
    """An image beside the writers' folders, such as a preview, is nobody's signature."""
    homes = {place.home for place in places if place} | {root}
    nested = any(path.parent != root for path in paths)
    return [
        None if nested and path.parent in homes and place and place.home == path.parent.parent else place
        for path, place in zip(paths, places, strict=True)
    ]


def _doubt(paths: list[Path], places: list[Place | None], marked: list[Path], root: Path) -> str | None:
    """Why this reading can't be trusted, if it can't."""
    unplaced = [path.relative_to(root) for path, place in zip(paths, places, strict=True) if not place]
    suspects = [path for path in unplaced if suggests_forgery(str(path))] + [path.relative_to(root) for path in marked]
    if suspects:
        return f"{suspects[0]} looks like a forgery, but no known layout says whose or which files are genuine"
    if len(unplaced) > (1 - MIN_PLACED) * len(paths):
        return f"{len(unplaced)} of {len(paths)} images, such as {unplaced[0]}, have no clear writer"
    homes = sorted({place.home for place in places if place})
    if len(homes) > 1:
        return f"writers' folders lie in more than one place, such as {homes[0]} and {homes[1]}"
    return None


def _marked_as_forged(paths: list[Path]) -> list[Path]:
    folders = defaultdict(list)
    for path in paths:
        folders[path.parent].append(path)
    names = {folder.name.lower() for folder in folders}
    marked = []
    for folder, files in folders.items():
        lettered = [path for path in files if _FORGERY_LETTER.search(path.stem.lower())]
        twin = re.fullmatch(r"(\d+)[-_ ]?[a-z]+|(.+)[-_ ]f|f[-_ ]?(\d+)", folder.name.lower())
        if twin and names & set(twin.groups()):
            marked += files
        marked += lettered if len(lettered) < len(files) else []
        marked += [path for path in files if suggests_forgery(path.stem)]
    return marked


def _dataset(root: Path, layout: str, paths: list[Path], places: list[Place | None]) -> Dataset:
    samples, left_out = [], []
    for path, place in zip(paths, places, strict=True):
        key = path.relative_to(root).as_posix()
        if place is None:
            left_out.append(Skipped(key, f"not part of the layout ({layout})"))
        elif place.kind is None:
            left_out.append(Skipped(key, "Opposite Hand: written by the genuine signer, so neither genuine nor forged"))
        else:
            samples.append(Sample(key, place.writer, place.kind, FileSource(path)))
    return Dataset(root.name, layout, samples, left_out)
