"""The trees of scans that are recognised without being named. A layout places each file, or doesn't."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sigtorch.data.marks import KIND_WORDS, NAMINGS, Parts, is_genuine, suggests_forgery
from sigtorch.data.samples import Kind

MANIFEST_HELP = (
    "Write a manifest and give its path instead: a CSV file with the header path,writer,kind and a row for each scan, "
    "such as scans/a1.png,alice,genuine (kind is genuine, skilled or simple)."
)
_ROLE = re.compile(r"(full_)?(org|gen)|train(ing)?|test(ing)?|val(id|idation)?|references?|questioned")
_GIVEN_NAMES = ("val", "gen")  # roles too
_TRAIN_OR_TEST = ("train and test",)  # one home: the Kaggle download holds the same writers in both


class Place(NamedTuple):
    writer: str
    kind: Kind | None  # None: known, and not to be used
    home: Parts = ()  # where the writers' folders lie; files from two homes may be two data sets


Places = list[Place | None]
Layout = Callable[[list[Parts], Parts], Places]  # from the files and the root


def labelled_readings(paths: Sequence[Path], root: Path) -> dict[str, Places]:
    """By each layout that states the kinds and places at least half of the files, the most trusted first."""
    files = _parts(paths)
    readings = {name: layout(files, root.parts) for name, layout in _LABELLED.items()}
    return {name: places for name, places in readings.items() if places.count(None) <= len(files) / 2}


def plain_reading(paths: Sequence[Path], root: Path) -> tuple[str, Places]:
    """A folder a writer, perhaps with WRITER_forg beside it."""
    files = _parts(paths)
    folders = {file[:-1] for file in files}
    if any(folder[-1].lower().endswith("_forg") for folder in folders):
        layout, by_folder = "SigComp2011 (Kaggle)", {folder: _kaggle(folder) for folder in folders}
    else:
        layout, by_folder = "a folder a writer", _writers_folders(folders)
    # An image beside the writers' folders, such as a preview, is nobody's signature.
    homes = {place.home for place in by_folder.values() if place} | {root.parts}
    strays = homes if folders != {root.parts} else set()
    return layout, [None if file[:-1] in strays else by_folder[file[:-1]] for file in files]


def _parts(paths: Sequence[Path]) -> list[Parts]:
    """Padded where a file lies so near the top of a drive that it lacks the folders that layouts look at."""
    return [path.parts if len(path.parts) > 2 else ("", *path.parts) for path in paths]


@lru_cache(maxsize=4096)
def is_role(folder: str) -> bool:
    """Whether a folder is named for what its scans are, such as forged or test, and not for whose."""
    return folder.lower() in KIND_WORDS or suggests_forgery(folder) or bool(_ROLE.fullmatch(folder.lower()))


def _could_be_writer(folder: str) -> bool:
    return folder.lower() in _GIVEN_NAMES or not is_role(folder)


def _writers_folders(folders: set[Parts]) -> dict[Parts, Place | None]:
    """Val is a person, unless her folder lies beside train or test. A lone gen is the genuine half of a set."""
    names = {folder[-1].lower() for folder in folders}
    people = _GIVEN_NAMES if names != {"gen"} and all(map(_could_be_writer, names)) else ()
    return {
        folder: None
        if is_role(folder[-1]) and folder[-1].lower() not in people
        else Place(folder[-1], Kind.GENUINE, folder[:-1])
        for folder in folders
    }


def _by_name(naming: re.Pattern[str]) -> Layout:
    """File names carry the labels. Where there is also a folder a writer, the folder is trusted."""

    def place(files: list[Parts], root: Parts) -> Places:
        matches = [naming.match(file[-1]) for file in files]
        folders = {file[:-1] for file, match in zip(files, matches, strict=True) if match}
        named = {match["writer"] for match in matches if match}
        by_folder = len(folders) > len(named) / 2 and all(f != root and not is_role(f[-1]) for f in folders)
        scripts = {match["script"].upper() for match in matches if match} if "script" in naming.groupindex else ()
        places: Places = []
        for file, match in zip(files, matches, strict=True):
            if match is None:
                places.append(None)
                continue
            prefix = f"{match['script'].upper()}-" if len(scripts) > 1 else ""
            writer = file[-2] if by_folder else match["writer"]
            places.append(Place(prefix + writer, Kind.GENUINE if is_genuine(match) else Kind.SKILLED))
        return places

    return place


def _by_folder(place: Callable[[Parts], Place | None]) -> Layout:
    def place_all(files: list[Parts], root: Parts) -> Places:
        by_folder = {folder: place(folder) for folder in {file[:-1] for file in files}}
        return [by_folder[file[:-1]] for file in files]

    return place_all


def _utsig(folder: Parts) -> Place | None:
    group = re.sub(r"[-_ ]", "", folder[-2].lower())
    if group in ("simple", "skilled", "oppositehand") and KIND_WORDS.get(folder[-3].lower()) == Kind.SKILLED:
        return Place(folder[-1], None if group == "oppositehand" else Kind.SKILLED, folder[:-3])
    return _kind_then_writer(folder) if group == "genuine" else None


def _kind_then_writer(folder: Parts) -> Place | None:
    kind = KIND_WORDS.get(folder[-2].lower())
    return Place(folder[-1], kind, folder[:-2]) if kind and _could_be_writer(folder[-1]) else None


def _writer_then_kind(folder: Parts) -> Place | None:
    kind = KIND_WORDS.get(folder[-1].lower())
    return Place(folder[-2], kind, folder[:-2]) if kind and _could_be_writer(folder[-2]) else None


def _kaggle(folder: Parts) -> Place | None:
    writer = re.sub(r"(?i)_forg$", "", folder[-1])
    if not _could_be_writer(writer) or writer.lower() == "full":
        return None
    kind = Kind.GENUINE if writer == folder[-1] else Kind.SKILLED
    return Place(writer, kind, _TRAIN_OR_TEST if folder[-2].lower() in ("train", "test") else folder[:-1])


# Folders that state the kind outrank file names.
_LABELLED: dict[str, Layout] = {
    "WRITER/genuine and WRITER/forged": _by_folder(_writer_then_kind),
    "genuine/WRITER and forged/WRITER": _by_folder(_kind_then_writer),
    "UTSig": _by_folder(_utsig),
    **{name: _by_name(naming) for name, naming in NAMINGS.items()},
}
