"""What marks a forgery: the one rule that folders, manifests, annotations and pairs lists all ask.

A mark never labels a file. It stops one from being taken as genuine by default.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from sigtorch.data.samples import Kind

KIND_WORDS = {
    **dict.fromkeys(("genuine", "genuines", "real", "original", "originals"), Kind.GENUINE),
    **dict.fromkeys(("skilled", "forged", "forge", "forgery", "forgeries", "forg", "fake", "fakes"), Kind.SKILLED),
    "simple": Kind.SIMPLE,
}
# Where the user has said that a column or a field is the kind, short forms are clear too.
KIND_TOKENS = {
    **KIND_WORDS,
    **dict.fromkeys(("g", "gen", "org", "full_org"), Kind.GENUINE),
    **dict.fromkeys(("f", "full_forg"), Kind.SKILLED),
}
# The file names of public sets. A file is genuine if `genuine` matches, or if its signer is its writer.
NAMINGS = {
    name: re.compile(naming, re.IGNORECASE)
    for name, naming in {
        "CEDAR": r"(?:(?P<genuine>original)|forgeries)_(?P<writer>\d+)_\d+",
        "BHSig260": r"(?P<script>[BH])-S-(?P<writer>\d+)-(?:(?P<genuine>G)|F)-\d+",
        "SigComp2009": r"NFI-(?P<signer>\d{3})\d\d(?P<writer>\d{3})",
        "MCYT": r"(?:\d{4}_)?(?P<writer>\d{4})(?:(?P<genuine>v)|f)\d\d(?![^\W_])",
        "GPDS": r"(?:(?P<genuine>c)|cf)-(?P<writer>\d{3,5})-\d\d",
    }.items()
}
_LETTER = r"[^\W\d_]"
_FORGERY_WORD = re.compile(
    rf"{_LETTER}*(forge[dr]|falsifi|f[aä]e?lsch[tu]|vervals|поддел|伪造|偽造|جعلی|مزور){_LETTER}*"
    rf"|(?<!{_LETTER})(forg[es]?|fake[sd]?|(un)?skilled|simple|fals[eoa]s?|faux|palsu|sahte|fraud(s|ulent)?|imitat\w+"
    rf"|counterfeits?|impost[eo]rs?|spoof\w*|disguised?|simulat\w+|traced|tampered|neg(atives?)?"
    rf"|no[nt][-_ ]?(genuine|real|authentic))(?!{_LETTER})"
)
_FILLER = re.compile(r"full|offline|sig(n|nature)?s?|scans?|images?|samples?|random|[\W\d_]")
_FORGERY_LETTER = re.compile(r"(^|[-_ ])[cs]?f[-_ ]?\d{1,3}($|[-_ ])|\d[-_ ]?f$|(^|[-_ g-z])\d{1,4}f\d{1,3}$")
_LONE_F = re.compile(rf"(?<!{_LETTER})f(?!{_LETTER})")
_GENUINE_LETTERS = "gvort"  # genuine, verdadera, original, real, true
_TWIN_FOLDER = re.compile(r"(\d+)[-_ ]?[a-z]+|(.+)[-_ ]f|f[-_ ]?(\d+)")
_RANDOM_NAME = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4})+[0-9a-f]*")  # in a hash or a UUID, f is a digit
_TWO_NUMBERS = re.compile(r"(?<!\d)(?:\d{6}|\d{8})(?!\d)")
_OWN_SHARE = 0.3  # of a writer's files, the least that are genuine; a counter or a date repeats its halves less often
_NEAR = 3  # a file's name and two folders: as far up as a known layout keeps its labels

Parts = tuple[str, ...]


def is_genuine(name: re.Match[str]) -> bool:
    """For a match of one of the NAMINGS."""
    return name["signer"] == name["writer"] if "signer" in name.re.groupindex else name["genuine"] is not None


@lru_cache(maxsize=4096)
def suggests_forgery(text: str) -> bool:
    return bool(_FORGERY_WORD.search(_words(text)))


def marked_as_forged(paths: Sequence[Path], base: Path, *, hints: bool = True) -> list[bool]:
    """Which files' names or folders suggest a forgery. `base` is the folder that the user named, or a list's folder.

    Words and public sets' names always count. `hints` adds letters and numbers that set a file apart from the others.
    """
    shared = len(os.path.commonprefix([path.parts[:-1] for path in paths]))  # noqa: RUF071 (of parts)
    top = len(base.parts) - 1
    marked, tails = [], []
    for parts in (path.parts for path in paths):
        start = max(0, min(top, shared, len(parts) - _NEAR))
        # A folder that holds everything may be a project's, such as forgery-detection.
        in_marked_folder = any(map(_is_only_a_mark, parts[start:shared])) or any(
            map(suggests_forgery, parts[shared:-1])
        )
        marked.append(in_marked_folder or _name_is_marked(parts[-1]))
        tails.append((*parts[min(shared, len(parts) - 2) : -1], os.path.splitext(parts[-1])[0]))
    if not hints:
        return marked
    tails = [tuple(_RANDOM_NAME.sub("", part.lower()) for part in tail) for tail in tails]
    signs = marked, _lettered(tails), _f_beside_g(tails), _in_twin_folder(tails), _by_another_signer(tails)
    return [any(found) for found in zip(*signs, strict=True)]


def _words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()


@lru_cache(maxsize=64)
def _is_only_a_mark(folder: str) -> bool:
    return suggests_forgery(folder) and not _FILLER.sub("", _FORGERY_WORD.sub("", _words(folder)))


def _name_is_marked(name: str) -> bool:
    for naming in NAMINGS.values():
        if match := naming.match(name):
            return not is_genuine(match) or suggests_forgery(name[match.end() :])
    return suggests_forgery(name)


def _lettered(tails: list[Parts]) -> list[bool]:
    """1_F_01 or 01f, among files without the letter. If a whole folder has it, it is an initial or a sex."""
    lettered = [bool(_FORGERY_LETTER.search(tail[-1])) for tail in tails]
    mixed = {tail[:-1] for tail, has_letter in zip(tails, lettered, strict=True) if not has_letter}
    return [has_letter and tail[:-1] in mixed for tail, has_letter in zip(tails, lettered, strict=True)]


def _f_beside_g(tails: list[Parts]) -> list[bool]:
    """F/1/a beside G/1/a, or ann_f beside ann_g, unless an E shows that the letters only count."""
    shapes = [re.sub(r"\d+", "0", "/".join(tail)) for tail in tails]
    names = {name for shape in set(shapes) for name in shape.split("/")}

    def has_twin(name: str) -> bool:
        twins = {letter for letter in _GENUINE_LETTERS + "e" if _LONE_F.sub(letter, name) in names}
        return bool(twins) and "e" not in twins

    marks = {name for name in names if _LONE_F.search(name) and has_twin(name)}
    return [not marks.isdisjoint(shape.split("/")) for shape in shapes]


def _in_twin_folder(tails: list[Parts]) -> list[bool]:
    """1_f or 1x beside 1."""
    folders = {tail[-2] for tail in tails}
    twins = {name for name in folders if (twin := _TWIN_FOLDER.fullmatch(name)) and folders & set(twin.groups())}
    return [tail[-2] in twins for tail in tails]


def _by_another_signer(tails: list[Parts]) -> list[bool]:
    """002001_5 in a folder where many names are like 001001_5: a signer's number, then the writer's."""
    numbers = [match[0] if (match := _TWO_NUMBERS.search(tail[-1])) else "" for tail in tails]
    halves = [(number[: len(number) // 2], number[len(number) // 2 :]) for number in numbers]
    writers = [(tail[:-1], writer) for tail, (_, writer) in zip(tails, halves, strict=True)]
    own = Counter(writer for writer, (first, second) in zip(writers, halves, strict=True) if first == second)
    everyone = Counter(writers)
    return [
        first != second and own[writer] >= max(2, _OWN_SHARE * everyone[writer])
        for writer, (first, second) in zip(writers, halves, strict=True)
    ]
