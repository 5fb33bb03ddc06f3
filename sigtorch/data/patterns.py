"""A user's naming scheme, such as `{kind}/{*}{writer:3}_{*}.png`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sigtorch.data.layouts import Place
from sigtorch.data.marks import KIND_TOKENS, KIND_WORDS
from sigtorch.data.names import same_number
from sigtorch.data.samples import Kind
from sigtorch.errors import SigtorchError

FIELDS_HELP = (
    "{writer}, {writer:3} (3 characters), {kind}, {kind:v=genuine|f=forged}, {signer}, {*} (anything), {#} (digits) "
    "and {**} (any folders)"
)
PATTERN_HELP = (
    "Describe the names with data.pattern (for a command, --pattern), such as '{kind}/{writer}_{*}.png'. "
    f"The fields are {FIELDS_HELP}."
)
_FIELD = re.compile(r"(\{\*\*\}/|\{[^{}]*\}|\*\*/|\*)")
_MEANINGS: dict[str, Kind | None] = {**KIND_WORDS, "skip": None}
_NOT_INSIDE_A_WORD = r"(?-i:(?<![a-z])|(?![a-z]))"  # or the g of "forging" would be read as genuine
_MAX_FIELDS = 12  # each open-ended field multiplies the ways in which a name can fail to match


@dataclass(frozen=True)
class Pattern:
    text: str
    kinds: dict[str, Kind | None]  # what each token of {kind} means
    shortest: re.Pattern[str]  # each field takes as little as it can
    longest: re.Pattern[str]
    any_kind: re.Pattern[str]  # {kind} takes any token

    @classmethod
    def parse(cls, text: object) -> "Pattern":
        if not isinstance(text, str):
            raise SigtorchError(f"The pattern must be text in quotes, made of {FIELDS_HELP}; got {text!r}")
        pieces = _FIELD.split(text.replace("\\", "/").removeprefix("./"))
        try:
            kinds = _kinds(pieces[1::2])
            known = "|".join(re.escape(token) for token in sorted(kinds, key=len, reverse=True))
            forms = _regex(pieces, known, "?"), _regex(pieces, known, ""), _regex(pieces, "[^/]+?", "?")
        except ValueError as error:
            raise SigtorchError(f"The pattern {text!r} {error}. Its fields are {FIELDS_HELP}.") from None
        return cls(text, kinds, *forms)

    @property
    def states_kind(self) -> bool:
        return not {"kind", "signer"}.isdisjoint(self.shortest.groupindex)

    def place(self, paths: Sequence[Path]) -> list[Place | None]:
        """The pattern describes the end of each path."""
        names = [path.as_posix() for path in paths]
        places = [self._place(name) for name in names]
        groups: dict[str, tuple[str, str]] = {}
        for name, place in zip(names, places, strict=True):
            # An empty token for the kind lets the longest writer swallow any other.
            if place and (other := self.longest.search(name)) and other.groupdict().get("kind") != "":
                first_name, first_writer = groups.setdefault(place.writer, (name, other["writer"]))
                if first_writer != other["writer"]:
                    raise SigtorchError(
                        f"The pattern {self.text!r} can be read in two ways: {first_name} and {name} are both by "
                        f"{place.writer!r}, or by {first_writer!r} and {other['writer']!r}. "
                        "Spell out each part of the name, with {#} for a number or {writer:3} for a fixed width."
                    )
        return places

    def _place(self, name: str) -> Place | None:
        match = self.shortest.search(name)
        if match is None:
            if unknown := self.any_kind.search(name):
                token = unknown["kind"]
                raise SigtorchError(
                    f"{name}: the pattern's {{kind}} is {token!r}, whose meaning is not known. List every token with "
                    f"its meaning (genuine, forged, simple or skip), as in {{kind:{token}=MEANING|OTHER=MEANING}}."
                )
            return None
        fields = match.groupdict()
        kind = self.kinds[fields["kind"].lower()] if "kind" in fields else Kind.GENUINE
        if "signer" in fields:
            own = same_number(fields["signer"], fields["writer"])
            if "kind" not in fields:
                kind = Kind.GENUINE if own else Kind.SKILLED
            elif kind and own != (kind == Kind.GENUINE):
                raise SigtorchError(f"{name} is {kind} by the pattern's {{kind}}, but its {{signer}} says otherwise")
        return Place(fields["writer"], kind, tuple(name[: match.start()].split("/")[:-1]))


def _kinds(fields: list[str]) -> dict[str, Kind | None]:
    listed = next((field[6:-1] for field in fields if field.startswith("{kind:") and not field[6:-1].isdigit()), None)
    if listed is None:
        return dict(KIND_TOKENS)
    kinds: dict[str, Kind | None] = {}
    for item in re.split("[|,]", listed.lower()):
        token, equals, meaning = item.rpartition("=")
        if not equals or meaning not in _MEANINGS or token in kinds:
            raise ValueError(f"must give each token one meaning (genuine, forged, simple or skip); got {item!r}")
        kinds[token] = _MEANINGS[meaning]
    return kinds


def _regex(pieces: list[str], kind: str, lazy: str) -> re.Pattern[str]:
    """`pieces` are literal text and fields in turn."""
    if any(brace in literal for literal in pieces[::2] for brace in "{}"):
        raise ValueError("has a brace without its partner")
    if len(pieces) // 2 > _MAX_FIELDS:
        raise ValueError(f"has more than {_MAX_FIELDS} fields")
    regex, seen = re.escape(pieces[0]), set()
    for field, literal in zip(pieces[1::2], pieces[2::2], strict=True):
        name, _, width = field.strip("{}/").partition(":")
        name = "signer" if name == "forger" else name
        if width and name != "kind" and not (width.isdecimal() and 0 < int(width) < 256):
            raise ValueError(f"needs a number of characters after the colon in {field}")
        if name in seen:
            regex += f"(?P={name})"
        elif name == "**" and field.endswith("/"):
            regex += "(?:[^/]*/)*"
        elif name in ("*", "#"):
            character, repeat = ("[^/]", "*") if name == "*" else (r"\d", "+")
            regex += character + (f"{{{width}}}" if width else repeat + lazy)
        elif name == "kind":
            regex += f"{_NOT_INSIDE_A_WORD}(?P<kind>{kind}){_NOT_INSIDE_A_WORD}"
        elif name in ("writer", "signer"):
            # A field of no set width stops short of the extension.
            regex += f"(?P<{name}>[^/]{{{width}}})" if width else rf"(?P<{name}>(?:(?!\.\w+\Z)[^/])+{lazy})"
        else:
            raise ValueError(f"has the unknown field {field}")
        seen |= {name} & {"writer", "signer", "kind"}
        regex += re.escape(literal)
    if "writer" not in seen:
        raise ValueError("must say where the {writer} is")
    return re.compile(rf"(?<![^/]){regex}(?:\.\w+)?\Z", re.IGNORECASE)
