"""Claims to learn from: development writers with few and many references, as they were scanned and altered."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sigtorch.imaging.conditions import make_condition
from sigtorch.models.development import Development
from sigtorch.models.fusion.gallery import Claims
from sigtorch.seeding import stream

MOST_GENUINE, MOST_FORGED, MOST_WRITERS = 20, 20, 200  # of a writer and of a set: more only cost time
MOST_ALTERED = 1500  # scans of a set that get an altered copy
ALTERATIONS = (
    *(("pen", strength) for strength in (0.7, 1.3, 1.5, 2.0)),
    *(("resolution", strength) for strength in (0.4, 0.6, 0.8, 1.5)),
    *(("tilt", strength) for strength in (-15.0, -8.0, 12.0)),
    ("thumbnail", 0.5),
    ("compression", 20.0),
)
COUNTS = (1, 1, 1, 1, 2, 3, 5, 8, 12)  # references in each draw. One alone has weights of its own, so it gets more
STRANGERS = 4  # other writers' signatures tried against each draw
# How much each kind of trial counts, among a set's genuine ones or among its others.
PLAIN, ALTERED_PROBE, MIXED_REFERENCES, STRANGER = range(4)
SHARES = np.array([0.6, 0.25, 0.15, 0.05])


@dataclass(frozen=True)
class Scans:
    """A row for each chosen scan, and then for each altered copy."""

    table: Tensor
    origins: np.ndarray  # the development row that each came from
    copies: np.ndarray  # for each plain row, its altered copy's, or -1


@dataclass(frozen=True)
class Trials:
    """With one number of references. A value for each claim."""

    claims: Claims
    genuine: np.ndarray
    kinds: np.ndarray  # PLAIN and so on
    origins: np.ndarray  # the development row of a reference, which gives the claimed writer and the set


def choose_scans(development: Development) -> Scans:
    random, chosen, altered = np.random.default_rng(stream("fusion scans", development.seed)), [], []
    for number in np.unique(development.sets):
        writers = random.permutation(np.unique(development.writers[development.sets == number]))[:MOST_WRITERS]
        rows = np.concatenate([_some_rows(development, writer, random) for writer in writers])
        chosen.append(rows)
        altered.append(random.permutation(rows)[:MOST_ALTERED])
    origins = np.sort(np.concatenate(chosen))
    table, usable = development.features(origins)
    tables, plain = [table[torch.from_numpy(usable)]], origins[usable]
    wanted, sources = random.permutation(np.intersect1d(np.concatenate(altered), plain)), []
    for alteration, rows in zip(ALTERATIONS, np.array_split(wanted, len(ALTERATIONS)), strict=True):
        if len(rows):
            table, usable = development.features(rows, make_condition(*alteration))
            tables.append(table[torch.from_numpy(usable)])
            sources.append(rows[usable])
    copied, copies = np.concatenate(sources), np.full(len(plain), -1)
    copies[plain.searchsorted(copied)] = len(plain) + np.arange(len(copied))
    return Scans(torch.cat(tables), np.concatenate([plain, copied]), copies)


def _some_rows(development: Development, writer: int, random: np.random.Generator) -> np.ndarray:
    rows = random.permutation(np.flatnonzero(development.writers == writer))
    genuine = development.genuine[rows]
    return np.concatenate([rows[genuine][:MOST_GENUINE], rows[~genuine][:MOST_FORGED]])


def draw_trials(development: Development, scans: Scans, writers: np.ndarray) -> Iterator[Trials]:
    """For each number of references that some of these writers have a genuine scan to spare for."""
    random = np.random.default_rng(stream("fusion trials", development.seed))
    plain = scans.origins[: len(scans.copies)]
    owners, genuine, sets = development.writers[plain], development.genuine[plain], development.sets[plain]
    for k in np.unique(COUNTS):
        references: list[np.ndarray] = []
        claims: list[np.ndarray] = []  # rows of probe, set of references, label and kind
        for writer in np.repeat(writers, COUNTS.count(k)):
            rows = random.permutation(np.flatnonzero(owners == writer))
            own = rows[genuine[rows]][: k + 1]
            if len(own) <= k:
                continue
            probes = np.setdiff1d(rows, own[:k])
            others = np.flatnonzero(genuine & (owners != writer) & (sets == sets[own[0]]))
            strangers = random.choice(others, min(STRANGERS, len(others)), replace=False)
            has_copy = probes[scans.copies[probes] >= 0]
            kinds = {PLAIN: (probes, genuine[probes]), ALTERED_PROBE: (scans.copies[has_copy], genuine[has_copy])}
            kinds[STRANGER] = strangers, np.zeros(len(strangers), bool)
            claims += [_columns(rows, len(references), labels, kind) for kind, (rows, labels) in kinds.items()]
            references.append(own[:k])
            if k > 1 and (mixed := _mixed(own[:k], scans.copies, random)) is not None:
                tried = _mixed(probes, scans.copies, random)
                claims.append(
                    _columns(probes if tried is None else tried, len(references), genuine[probes], MIXED_REFERENCES)
                )
                references.append(mixed)
        if references:
            probes, which, labels, kinds_of = np.concatenate(claims).T
            drawn = np.stack(references)
            yield Trials(Claims(probes, which, drawn), labels == 1, kinds_of, scans.origins[drawn[which, 0]])


def _columns(probes: np.ndarray, references: int, labels: np.ndarray, kind: int) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(probes, references, labels, kind))


def _mixed(rows: np.ndarray, copies: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """About half of the rows give way to their altered copies. None if none does."""
    swapped = (copies[rows] >= 0) & (random.random(len(rows)) < 0.5)
    return np.where(swapped, copies[rows], rows) if swapped.any() else None
