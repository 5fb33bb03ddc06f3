"""Copies of one signing: re-saved, resized, pasted or rescanned. Sketches find candidates, and an overlay decides."""

from collections.abc import Sequence

import numpy as np

from sigtorch.extraction.copies.candidates import FAR, NEIGHBOURS, candidate_pairs, distances
from sigtorch.extraction.copies.overlay import same_strokes
from sigtorch.extraction.copies.sketches import as_table, sketch
from sigtorch.extraction.inks import StoredInk


def copy_of(ink: StoredInk, others: Sequence[StoredInk]) -> int | None:
    """The position of the one among `others` that `ink` is a copy of, if any."""
    for index, other in enumerate(others):
        if other.digest == ink.digest:
            return index
    apart = distances(as_table([sketch(ink)]), as_table([sketch(other) for other in others]))[0].numpy()
    nearest = apart.argsort(stable=True)[:NEIGHBOURS].tolist()
    return next((index for index in nearest if apart[index] <= FAR and same_strokes(ink, others[index])), None)


def group_copies(inks: Sequence[StoredInk], sketches: Sequence[bytes], writers: Sequence[str]) -> list[int]:
    """For each ink, a number that it shares with its copies and theirs. `writers` only guide the search."""
    leaders = list(range(len(inks)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for first, second in candidate_pairs(as_table(sketches), writers):
        if leader(first) != leader(second) and same_strokes(inks[first], inks[second]):
            leaders[leader(second)] = leader(first)
    return [leader(index) for index in range(len(inks))]


def sharpness(ink: StoredInk) -> float:
    """Greatest for an original: shrinking shortens its edges, and enlarging or blurring softens them."""
    steps = np.abs(np.diff(ink.pixels().astype(np.int16), axis=0))
    return float(np.power(steps[steps != 0], 3, dtype=np.int64).sum())
