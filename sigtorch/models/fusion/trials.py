"""Claims to learn from: development writers with few and many references, as they were scanned and altered."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.imaging.conditions import make_condition
from sigtorch.models.development import Development
from sigtorch.models.fusion.cohort import LEAST_WRITERS, Cohort
from sigtorch.models.fusion.gallery import Claims, Gallery
from sigtorch.seeding import stream

MOST_GENUINE, MOST_FORGED, MOST_WRITERS = 20, 20, 200  # of a writer and of a set: more only cost time
MOST_ALTERED = 1500  # scans of a set that get an altered copy
ALTERATIONS = (
    *(("pen", strength) for strength in (0.7, 0.8, 1.3, 1.5, 2.0)),
    *(("resolution", strength) for strength in (0.4, 0.6, 0.8, 1.5)),
    *(("tilt", strength) for strength in (-15.0, -8.0, 12.0)),
    ("thumbnail", 0.5),
    ("compression", 20.0),
    ("noise", 12.0),
)
COUNTS = (1, 1, 1, 1, 2, 3, 3, 5, 5, 8, 8, 12)  # references in each draw. One alone has weights of its own
COHORTS = (64, 64, 64, 32, 16, 8, 5)  # writers in each of a set's cohorts, if it has so many
STRANGERS = 4  # other writers' signatures tried against each draw
# How much each kind of trial counts, among a set's genuine ones or among its forgeries. Strangers are a class apart.
PLAIN, ALTERED_PROBE, MIXED_REFERENCES, STRANGER = range(4)
SHARES = np.array([0.5, 0.35, 0.15, 1.0])


@dataclass(frozen=True)
class Scans:
    """A row for each chosen scan, and then for each altered copy."""

    table: Tensor
    origins: np.ndarray  # the development row that each came from
    copies: np.ndarray  # for each plain row, its altered copy's, or -1


class Labels(NamedTuple):
    """A value for each claim."""

    genuine: np.ndarray
    kinds: np.ndarray  # PLAIN and so on
    origins: np.ndarray  # the development row of a reference, which gives the claimed writer and the set

    @property
    def forged(self) -> np.ndarray:
        return ~self.genuine & (self.kinds != STRANGER)


class Trials(NamedTuple):
    """With one number of references."""

    claims: Claims
    labels: Labels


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
    owners, genuine = development.writers[scans.origins], development.genuine[scans.origins]
    for k in np.unique(COUNTS):
        draws = [
            draw
            for writer in np.repeat(writers, COUNTS.count(k))
            for draw in _draws(development, scans, writer, k, random)
        ]
        if draws:
            references = np.stack([own for own, _ in draws])
            tried = [(rows, number, kind) for number, (_, kinds) in enumerate(draws) for kind, rows in kinds.items()]
            probes, sets, kinds = np.hstack([np.broadcast_arrays(*columns) for columns in tried])
            claimed = references[sets, 0]
            labels = Labels(genuine[probes] & (owners[probes] == owners[claimed]), kinds, scans.origins[claimed])
            yield Trials(Claims(probes, sets, references), labels)


def _draws(
    development: Development, scans: Scans, writer: int, k: int, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, dict[int, np.ndarray]]]:
    """k of a writer's genuine scans, as they are and then with some altered, each with its probes by kind of trial."""
    plain = scans.origins[: len(scans.copies)]
    own, genuine, sets = development.writers[plain] == writer, development.genuine[plain], development.sets[plain]
    if (own & genuine).sum() <= k:
        return
    references = random.choice(np.flatnonzero(own & genuine), k, replace=False)
    probes = np.setdiff1d(np.flatnonzero(own), references)
    strangers = random.permutation(np.flatnonzero(genuine & ~own & (sets == sets[references[0]])))[:STRANGERS]
    yield references, {PLAIN: probes, ALTERED_PROBE: np.setdiff1d(scans.copies[probes], -1), STRANGER: strangers}
    mixed = _half_altered(references, scans.copies, random)
    if k > 1 and (mixed != references).any():
        yield mixed, {MIXED_REFERENCES: _half_altered(probes, scans.copies, random)}


def draw_cohorts(development: Development, scans: Scans, gallery: Gallery) -> dict[int, list[Cohort]]:
    """For each data set that has enough writers: large and small ones, one of mixed captures, and another set's.

    Among strangers of another script or scanner, a writer's forgers stand out as much as the writer does.
    """
    random, cohorts = np.random.default_rng(stream("fusion cohorts", development.seed)), {}
    plain = scans.origins[: len(scans.copies)]
    owners, sets = development.writers[plain], development.sets[plain]
    for number in np.unique(sets).tolist():
        genuine = np.flatnonzero(development.genuine[plain] & (sets == number))
        writers = np.unique(owners[genuine])
        if len(writers) >= LEAST_WRITERS:
            chosen = (random.permutation(writers)[:count] for count in COHORTS)
            drawn = [random.permutation(genuine[np.isin(owners[genuine], some)]) for some in chosen]
            rows = [*drawn[:2], _half_altered(drawn[2], scans.copies, random), *drawn[3:]]
            cohorts[number] = [Cohort(gallery, own, owners[named]) for own, named in zip(rows, drawn, strict=True)]
    foreign = [own[0] for own in cohorts.values()]
    return {number: [*own, foreign[place - 1]] for place, (number, own) in enumerate(cohorts.items())}


def _half_altered(rows: np.ndarray, copies: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.where((copies[rows] >= 0) & (random.random(len(rows)) < 0.5), copies[rows], rows)
