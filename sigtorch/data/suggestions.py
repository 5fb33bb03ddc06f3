"""A pattern that would fit an unknown layout. It is only ever shown: the user decides whether it is right."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from sigtorch.data.layouts import Places
from sigtorch.data.marks import KIND_TOKENS, marked_as_forged, suggests_forgery
from sigtorch.data.patterns import Pattern
from sigtorch.data.samples import Kind
from sigtorch.errors import SigtorchError

_TOKEN = re.compile(r"[^\W\d_]+|\d+|.")
_FORGERY_LETTERS = ("f", "cf", "sf")
_MIN_FIT = 0.8  # of the files, and of the forgeries' writers having genuine scans
_TRIED_FIRST = 200  # files on which a candidate is screened, before all are read


def suggest_pattern(paths: Sequence[Path], root: Path) -> str | None:
    """A sentence with the pattern and what it would read, if one finds several writers and explains every mark."""
    marked = marked_as_forged(paths, root)
    files = [path.relative_to(root) for path in paths]
    forged = [file for file, mark in zip(files, marked, strict=True) if mark]
    depth = Counter(len(file.parts) for file in forged or files).most_common(1)[0][0]
    example = next(file for file in forged or files if len(file.parts) == depth)
    few = files[:: 1 + len(files) // _TRIED_FIRST]
    for text in _candidates(example, files, forged=bool(forged)):
        if _read(text, few) and (places := _read(text, files)) and _is_plausible(places, marked):
            place = places[files.index(example)]
            writers = len({place.writer for place in places if place})
            if place:
                kind = "genuine" if place.kind == Kind.GENUINE else "a forgery"
                return (
                    f"This pattern would fit: data.pattern='{text}' (for a command, --pattern '{text}'). It finds "
                    f"{writers} writers, and reads {example.as_posix()} as {kind}, of writer {place.writer}. "
                    "Use it if that is right."
                )
    return None


def _read(text: str, files: list[Path]) -> Places | None:
    try:
        places = Pattern.parse(text).place(files)
    except SigtorchError:
        return None
    return places if places.count(None) <= (1 - _MIN_FIT) * len(files) else None


def _is_plausible(places: Places, marked: list[bool]) -> bool:
    """Every marked file is a forgery, and forgeries are of writers who have genuine scans."""
    if any(mark and (not place or place.kind == Kind.GENUINE) for place, mark in zip(places, marked, strict=True)):
        return False
    signed = {place.writer for place in places if place and place.kind == Kind.GENUINE}
    victims = [place.writer for place in places if place and place.kind != Kind.GENUINE]
    has_repeats = len(signed) < len(places) - places.count(None)
    return len(signed) > 1 and has_repeats and sum(name in signed for name in victims) >= _MIN_FIT * len(victims)


def _candidates(example: Path, files: list[Path], *, forged: bool) -> Iterator[str]:
    """Each way to find a kind and a writer in the example: folders first, and then its name from the left."""
    folders, name = example.parts[:-1], _TOKEN.findall(example.stem)
    suffix = example.suffix if all(file.suffix.lower() == example.suffix.lower() for file in files) else ""
    tokens = [*folders, *name]
    stems = {file.stem.lower() for file in files}
    plain = ["{*}"] * len(folders) + [_wildcard(token, stems) for token in name]

    def spell(fields: dict[int, str]) -> str:
        pieces = [fields.get(index, piece) for index, piece in enumerate(plain)]
        used = max(fields) + 2  # the rest of the name says nothing
        stem = "".join(pieces[len(folders) : used]) + ("{*}" if used < len(pieces) else "")
        stem = stem if max(fields) >= len(folders) else "{*}"
        return "/".join([*pieces[: len(folders)], stem + suffix])

    writers = [(index, "{writer}") for index in reversed(range(len(folders)))]
    signed = []
    for index, token in enumerate(name, len(folders)):
        if token.isalnum():
            writers.append((index, "{writer}"))
        if forged and token.isdigit() and len(token) > 3:  # only forgeries can confirm a part of a number
            for width in dict.fromkeys((len(token) // 2, 3)):
                writers += [(index, f"{{*}}{{writer:{width}}}"), (index, f"{{writer:{width}}}{{*}}")]
                signed.append({index: f"{{signer:{width}}}{{*}}{{writer:{width}}}"})
    if not forged:
        yield from (spell({index: writer}) for index, writer in writers)
        return
    for at, token in enumerate(tokens):
        if suggests_forgery(token) or token.lower() in _FORGERY_LETTERS:
            for kind in _kind_fields(at, token, files, len(folders)):
                yield from (spell({at: kind, index: writer}) for index, writer in writers if index != at)
    for at, folder in enumerate(folders):  # 1_f beside 1
        if twin := re.fullmatch(r"(\d+|.+(?=[-_ ]))([-_ ]?[^\W\d_]+)", folder):
            yield spell({at: f"{{writer}}{{kind:=genuine|{twin[2]}=forged}}"})
    yield from map(spell, signed)


def _wildcard(token: str, stems: set[str]) -> str:
    if token.isdigit():
        return "{#}"
    return token if not token.isalpha() or all(token.lower() in stem for stem in stems) else "{*}"


def _kind_fields(at: int, token: str, files: list[Path], depth: int) -> Iterator[str]:
    """{kind} alone, or with the meaning of the one other token that files have in the same place."""
    rows = ([*file.parts[:-1], *_TOKEN.findall(file.stem)] for file in files if len(file.parts) == depth + 1)
    others = {row[at].lower() for row in rows if len(row) > at} - {token.lower()}
    if token.lower() in KIND_TOKENS:
        yield "{kind}"
    if len(others) == 1:
        yield f"{{kind:{others.pop()}=genuine|{token}=forged}}"
