"""Copies of one signing: re-saved, resized, pasted or rescanned. Sketches find candidates, and an overlay decides."""

from collections.abc import Sequence

import numpy as np

from sigtorch.extraction.copies.candidates import FAR, NEIGHBOURS, candidate_pairs, distances
from sigtorch.extraction.copies.overlay import same_strokes
from sigtorch.extraction.copies.sketches import as_table, sketch
from sigtorch.extraction.inks import StoredInk
from sigtorch.extraction.keys import code_fingerprint
from sigtorch.extraction.store import Shelf, Store, key_of


def copy_of(ink: StoredInk, others: Sequence[StoredInk]) -> int | None:
    """The position of the one among `others` that `ink` is a copy of, if any."""
    for index, other in enumerate(others):
        if other.digest == ink.digest:
            return index
    apart = distances(as_table([sketch(ink)]), as_table([sketch(other) for other in others]))[0].numpy()
    nearest = apart.argsort(stable=True)[:NEIGHBOURS].tolist()
    return next((index for index in nearest if apart[index] <= FAR and same_strokes(ink, others[index])), None)


def group_copies(
    inks: Sequence[StoredInk], sketches: Sequence[bytes], writers: Sequence[str], store: Store | None = None
) -> list[int]:
    """For each ink, a number that it shares with its copies and theirs. `writers` only guide the search."""
    shelf = store.shelf("verdicts", code_fingerprint()) if store else None
    leaders = list(range(len(inks)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for first, second in candidate_pairs(as_table(sketches), writers):
        if leader(first) != leader(second) and _verdict(inks[first], inks[second], shelf):
            leaders[leader(second)] = leader(first)
    return [leader(index) for index in range(len(inks))]


def _verdict(first: StoredInk, second: StoredInk, shelf: Shelf | None) -> bool:
    if shelf is None:
        return same_strokes(first, second)
    key = key_of(first.to_bytes() + second.to_bytes())
    if stored := shelf.read([key]):
        return bool(stored[key][0])
    same = same_strokes(first, second)
    shelf.add(key, bytes([same]))
    return same


def sharpness(ink: StoredInk) -> float:
    """Greatest for an original: shrinking shortens its edges, and enlarging or blurring softens them."""
    steps = np.abs(np.diff(ink.pixels().astype(np.int16), axis=0))
    return float(np.power(steps[steps != 0], 3, dtype=np.int64).sum())
