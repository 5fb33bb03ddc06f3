"""The pages that `cut` is given, each with a name, a writer and a kind."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sigtorch.data.decode import count_pages, read_grey
from sigtorch.data.files import scan_files
from sigtorch.data.marks import marked_as_forged
from sigtorch.data.names import writer_name
from sigtorch.data.patterns import Pattern
from sigtorch.data.samples import Kind
from sigtorch.errors import SigtorchError, UnusableImage


@dataclass(frozen=True)
class Scan:
    path: Path
    page: int
    name: str  # unique among the sheets, and fit for a file
    writer: str
    kind: Kind

    def read(self) -> np.ndarray:
        with _naming(self.path):
            return read_grey(self.path, self.page)


def list_scans(paths: Sequence[Path], *, pattern: str | None, kind: Kind | None) -> list[Scan]:
    """Each page of each file, and of each file in a folder. A page is its own writer unless `pattern` names one."""
    found = [file for path in paths for file in (scan_files(path) if path.is_dir() else [path])]
    files = list(dict.fromkeys(Path(os.path.abspath(file)) for file in found))
    if not files:
        raise SigtorchError(f"{paths[0]} holds no images")
    base = Path(os.path.commonpath([file.parent for file in files]))
    scans, taken = [], Counter[str]()
    for file, writer, stated in _labelled(files, base, pattern, kind):
        stem = writer_name(re.sub(r"[\\/:]", "-", str(file.relative_to(base).with_suffix("")))).strip(". ") or "sheet"
        with _naming(file):
            pages = count_pages(file)
        for page in range(1, pages + 1):
            name = f"{stem}-page{page}" if pages > 1 else stem
            taken[name.casefold()] += 1  # a.jpg beside a.png, or A beside a on a disk that ignores case
            name += f" ({taken[name.casefold()]})" if taken[name.casefold()] > 1 else ""
            scans.append(Scan(file, page, name, writer_name(writer or name), stated))
    return scans


def _labelled(
    files: list[Path], base: Path, text: str | None, kind: Kind | None
) -> Iterator[tuple[Path, str | None, Kind]]:
    pattern = None if text is None else Pattern.parse(text)
    places = pattern.place(files) if pattern else [None] * len(files)
    for file, place, marked in zip(files, places, marked_as_forged(files, base), strict=True):
        if pattern and not place:
            raise SigtorchError(f"--pattern {text!r} does not fit {file}")
        if pattern and place and pattern.states_kind:
            if kind:
                raise SigtorchError(f"--pattern {text!r} gives each sheet its kind, so leave --kind out")
            if place.kind:
                yield file, place.writer, place.kind
        elif marked and not kind:
            raise SigtorchError(
                f"{file} looks like a sheet of forgeries. Say what it is with --kind, or with a --pattern that has "
                "{kind}. A forgery's {writer} is its victim."
            )
        else:
            yield file, place.writer if place else None, kind or Kind.GENUINE


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except UnusableImage as error:
        raise SigtorchError(f"{file}: {error}") from None
