"""Labels that would be overlooked: in a manifest's other columns, an annotation's other fields, or a stray list."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sigtorch.data.marks import suggests_forgery
from sigtorch.data.tables import NAMES_A_SCAN

YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), False),
}
_LABEL = re.compile(r"kind|label|class|type|genuine|forg|fake|fraud")
_LABEL_IF_VARIED = re.compile(
    r"status|authentic|valid|verified|real|original|target|truth|categor|result|verdict|^gt$|^y$"
)
_ENOUGH_TEXT = 1 << 20
_SIGNER = re.compile(r"signer|signed.?by|written.?by|author")


def lists_labels(path: Path) -> bool:
    """Whether a file that lies among scans is a manifest, or names scans and speaks of labels or forgeries."""
    name = path.name.lower()
    if name.startswith("manifest") and name.endswith((".csv", ".tsv")):
        return True
    if not name.endswith((".csv", ".tsv", ".json")) and name not in ("manifest.txt", "labels.txt"):
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        text = file.read(_ENOUGH_TEXT)
    words = set(re.findall(r"[^\W\d_]+", text.lower())) - set(YES_OR_NO)
    has_labels = any(map(suggests_forgery, words)) or not words.isdisjoint(("kind", "label", "genuine"))
    return has_labels and bool(NAMES_A_SCAN.search(text))


def hidden_label(rows: Sequence[Mapping[str, str]], writers: Sequence[str]) -> str | None:
    """A column that may tell forgeries from genuine scans, by its name or its values."""
    for column in dict.fromkeys(column for row in rows for column in row):
        cells = [row.get(column, "") for row in rows]
        values = {cell.lower() for cell in cells}
        several_signers = len(set(zip(writers, cells, strict=True))) > len(set(writers))
        if (
            _LABEL.search(column)
            or suggests_forgery(column)
            or (_LABEL_IF_VARIED.search(column) and len(values) > 1)
            or (_SIGNER.search(column) and several_signers)
            or ({"f", "g"} <= values and "e" not in values)
            or any(suggests_forgery(cell) for cell in set(cells) if cell.lower() not in YES_OR_NO)
        ):
            return column
    return None
