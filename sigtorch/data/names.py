"""Writers' names: which spellings are certainly one person, and which only might be."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from sigtorch.data.samples import Dataset, Kind
from sigtorch.errors import SigtorchError

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_NOT_UTF8 = re.compile("[\ud800-\udfff]")
_LATIN_ACCENT = re.compile("[\u0300-\u036f]")


def printable(text: str) -> str:
    """A file name's bytes that aren't UTF-8 become escapes, such as `\\xe9`, which any report can hold."""
    return text if text.isascii() else _NOT_UTF8.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", text)


def writer_name(name: object) -> str:
    """As stored and shown: on one line, in one Unicode form, with single spaces and nothing invisible."""
    tidy = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", printable(str(name)))).split())
    if not tidy:
        raise SigtorchError(f"A writer's name cannot be blank; got {name!r}")
    return tidy


def find_writer(name: object, known: Collection[str]) -> str:
    """The known writer who is certainly `name`, or else `name` tidied. Raises if one only might be the same person."""
    if isinstance(name, str) and name in known:
        return name
    tidy = writer_name(name)
    key = _look(tidy)
    alike = [other for other in known if _look(other) == key]
    same = [other for other in alike if _person(other) == _person(tidy)]
    if len(same) == 1:
        return same[0]
    if alike:
        raise SigtorchError(_doubt(tidy, alike[0]))
    return tidy


def one_spelling(names: Iterable[str], *, only_forged: Collection[str] = ()) -> dict[str, str]:
    """Each name to its person's commonest spelling. Raises if two names only might be one person.

    A name that is `only_forged` has no signatures of its own, so it can mean no one but its look-alike.
    """
    alike = defaultdict(list)
    for name, _ in sorted(Counter(names).items(), key=lambda item: (item[0] in only_forged, -item[1], item[0])):
        alike[_look(name)].append(name)
    for first, *others in alike.values():
        for other in others:
            if other not in only_forged and _person(other) != _person(first):
                raise SigtorchError(_doubt(first, other))
    return {name: writer_name(group[0]) for group in alike.values() for name in group}


def merge_writers(dataset: Dataset) -> Dataset:
    names = [sample.writer for sample in dataset.samples]
    signed = {sample.writer for sample in dataset.samples if sample.kind == Kind.GENUINE}
    try:
        spelling = one_spelling(names, only_forged=set(names) - signed)
    except SigtorchError as error:
        raise SigtorchError(f"{dataset.name}: {error}") from None
    notes = [
        f"Writer {name!r} is read as {chosen!r}." for name, chosen in spelling.items() if writer_name(name) != chosen
    ]
    unaccented: dict[tuple[str, ...], str] = {}
    for name in sorted(set(spelling.values())):
        other = unaccented.setdefault(_look(_LATIN_ACCENT.sub("", unicodedata.normalize("NFD", name))), name)
        if other != name:
            notes.append(f"Writers {other!r} and {name!r} differ only in accents, and are read as two people.")
    samples = [s if spelling[s.writer] == s.writer else replace(s, writer=spelling[s.writer]) for s in dataset.samples]
    return replace(dataset, samples=samples, notes=[*dataset.notes, *notes])


def same_number(first: str, second: str) -> bool:
    """For two fields of one file's name, where 7 and 007 can only be one person."""
    return _look(first) == _look(second)


def _person(name: str) -> str:
    """Equal for one person: Alice and alice, or 7 and a spreadsheet's 7.0. Case may matter in a code such as aB3."""
    name = re.sub(r"^(\d+)[.,]0$", r"\1", unicodedata.normalize("NFKC", writer_name(name)))
    return name if re.search(r"\d", name) else name.casefold()


def _look(name: str) -> tuple[str, ...]:
    """Equal also for names that might be one person: 007 and 7, or ann_lee and Ann Lee."""
    words = re.findall(r"\d+|[^\d\s_.,'-]+", _person(name).casefold())
    return tuple(word.lstrip("0") for word in words) or (name,)


def _doubt(first: str, second: str) -> str:
    return (
        f"the writers {first!r} and {second!r} may be one person. "
        "Spell them alike if they are, or give one a clearly different name."
    )
