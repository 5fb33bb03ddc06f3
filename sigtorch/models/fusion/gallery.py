"""A table of stroke features, and what has been worked out about its rows and about pairs of them."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.features.strokes import edges, habits, harmonics, layout, measures, parts, patterns, planes
from sigtorch.features.strokes.turning import TURNS, UNTURNED, turned
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.matching import ZERO, blend_distances
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.products import paired_products
from sigtorch.kernels.transfer import upload
from sigtorch.models.fusion.metric import Metric
from sigtorch.models.pairs import Memory
from sigtorch.models.stroke_distance import backward_distance, discounted_distance, match_both_ways
from sigtorch.threads import parallel_map

VIEWS_KEPT, PAIRS_KEPT = 20_000, 1_200_000  # about 0.6 and 0.45 GB at most
VIEWS_AT_ONCE = {"cpu": 16, "cuda": 4096}  # on a CPU, what fits in its cache
# A view's columns: its vectors in a row, their squared lengths, its styles, leanings, patches and any of an encoder.
VECTORS, LENGTHS, STYLE, LEANINGS, PATCHES = range(5)
# Edges, with the habits beside them, bear any pen and scanner. The grain doesn't.
STYLES = {"edges": edges.SIZE + habits.SIZE, "grain": patterns.GRAIN_SIZE}
VECTOR_PARTS = "outline", "habits", "patterns", "edges", "grain"
ENCODER, ENCODER_HABITS = "encoder", "encoder habits"  # the names of its distances
HABITS_IN_STYLE = 0.35  # at their own size they would outweigh the edges
RIDGE_SHARE = 0.5  # of the references' mean squared distance: they show only some of the ways in which a hand varies
LEAST_DISTANCE = 1e-3  # of a patch, which a copy reaches; vectors are whole numbers, and have 1


class Claims(NamedTuple):
    """Probes, each against one of several sets of equally many references. Both are rows of the gallery."""

    probes: np.ndarray
    sets: np.ndarray  # for each probe, a row of `references`
    references: np.ndarray  # (sets, k)

    def select(self, chosen: np.ndarray | slice) -> "Claims":
        used, sets = np.unique(self.sets[chosen], return_inverse=True)
        return Claims(self.probes[chosen], sets, self.references[used])


class Gallery:
    """Rows are numbered through the tables in turn. A view is a row at one turn, numbered row * len(TURNS) + turn."""

    def __init__(self, tables: Sequence[Tensor], backend: Backend, metric: Metric | None = None) -> None:
        if tables[0].dtype != torch.uint8 or not layout.is_turnable(tables[0]):
            raise SigtorchError("classifier=fusion needs the stroke features, with upright=false")
        self.backend, self._metric = backend, metric
        self._parts, self._starts = [parts(table) for table in tables], np.cumsum([0, *map(len, tables)])
        self._views, self._pairs = Memory(VIEWS_KEPT), Memory(PAIRS_KEPT)
        self._view_count = int(self._starts[-1]) * len(TURNS)
        self.measures = measures.read(torch.cat([split.measures for split in self._parts]))
        self.has_encoder = self._parts[0].learnt.shape[1] > 0

    def share(self, count: int) -> "Gallery":
        """The same rows, with a memory of its own: one of `count` that together are as large as this one's."""
        other = copy(self)
        other._views, other._pairs = Memory(VIEWS_KEPT // count), Memory(PAIRS_KEPT // count)
        return other

    def take(self, part: str, rows: np.ndarray) -> Tensor:
        """One of `Parts` for these rows, on the device."""
        tables, pieces = self._starts.searchsorted(rows, "right") - 1, []
        for number in np.unique(tables):
            values = getattr(self._parts[number], part)
            piece = values.index_select(0, upload(rows[tables == number] - self._starts[number], values.device))
            pieces.append(upload(piece, self.backend.device) if piece.is_cpu else piece)
        if len(pieces) == 1:
            return pieces[0]
        return torch.cat(pieces)[upload(tables.argsort(stable=True).argsort(), self.backend.device)]

    def distances(self, claims: Claims, turns: np.ndarray) -> dict[str, np.ndarray]:
        """The logarithm of each kind of distance from each probe, at its turn, to its set of references."""
        probes, sets = claims.probes * len(TURNS) + turns, claims.references * len(TURNS) + UNTURNED
        own, theirs = _slots(self._views, self._turned, probes, sets)
        pairs = (
            probes[:, None] * self._view_count + sets[claims.sets],
            sets[..., None] * self._view_count + sets[:, None],
        )
        towards, among = _slots(self._pairs, self._compared, *pairs)
        found = self._patch_distances(own, theirs[claims.sets], towards)
        found |= self._vector_distances(among, towards, claims.sets)
        return {name: np.log(values) for name, values in found.items()}

    def leanings(self, claims: Claims, turns: np.ndarray) -> dict[str, np.ndarray]:
        """How much more each probe, at its turn, leans towards forgery than its references do. It takes a metric."""
        if self._metric is None:
            return {}
        probes, sets = claims.probes * len(TURNS) + turns, claims.references * len(TURNS) + UNTURNED
        slots = _slots(self._views, self._turned, probes, sets)
        own, theirs = (self._views.columns[LEANINGS][upload(each, self.backend.device)].cpu().numpy() for each in slots)
        return dict(zip(self._metric.leanings, (own - theirs.mean(1)[claims.sets]).T, strict=True))

    def styles(self, rows: np.ndarray) -> dict[str, Tensor]:
        """Each of the STYLES of these rows as they stand: whole numbers in float32, on the device."""
        bends, usual, grain = (self.take(part, rows.ravel()).float() for part in ("edges", "habits", "grain"))
        styles = _styles(bends, usual.sub_(ZERO), grain).unflatten(0, rows.shape)
        return dict(zip(STYLES, styles.split(list(STYLES.values()), -1), strict=True))

    def style_products(self, probes: np.ndarray, turns: np.ndarray, weights: Tensor, rows: np.ndarray) -> np.ndarray:
        """(STYLES, probes): of each probe at its turn with its row of the int16 weights."""
        pairs = np.stack([self._views.slots(probes * len(TURNS) + turns, self._turned), rows], 1)
        found = paired_products(self._views.columns[STYLE], weights, pairs, list(STYLES.values()), self.backend)
        return found.cpu().numpy().T

    def _patch_distances(self, probes: np.ndarray, references: np.ndarray, pairs: np.ndarray) -> dict[str, np.ndarray]:
        """All three arguments are slots: of views, of (claims, k) views, and of those pairs."""
        kinds, (scalars, *matches) = self._views.columns[PATCHES:], self._pairs.columns
        behind = scalars.numpy()[:, len(self.vector_sizes) :]

        def both_ways(kind: int) -> np.ndarray:
            forward = blend_distances(kinds[kind], probes, references, matches[kind], pairs, self.backend)
            return np.stack([forward.cpu().numpy(), backward_distance(behind[pairs, kind])]).clip(LEAST_DISTANCE)

        found = dict(zip(("forward", "backward"), both_ways(0), strict=True))
        return found | {ENCODER: both_ways(1).sum(0)} if self.has_encoder else found

    def _vector_distances(self, among: np.ndarray, towards: np.ndarray, sets: np.ndarray) -> dict[str, np.ndarray]:
        squares = self._pairs.columns[0].numpy()[:, : len(self.vector_sizes)]
        inner, outer = np.moveaxis(squares[among], -1, 1), np.moveaxis(squares[towards], -1, 1)
        apart = discounted_distance(inner, outer, sets, RIDGE_SHARE * inner.mean((2, 3)) + 1)
        return dict(zip(self.vector_sizes, apart.clip(1).T, strict=True))

    @property
    def vector_sizes(self) -> dict[str, int]:
        own = {name: getattr(self._parts[0], name).shape[1] for name in VECTOR_PARTS}
        if self.has_encoder:
            own[ENCODER_HABITS] = habits.SIZE
        return own | (self._metric.sizes if self._metric else {})

    @full_precision()
    def _turned(self, views: np.ndarray) -> list[Tensor]:
        """The columns of these views."""

        def turn(chunk: np.ndarray) -> list[Tensor]:
            rows, turns = chunk // len(TURNS), upload(chunk % len(TURNS), self.backend.device)
            patches = [turned(self.take("patches", rows), turns, (harmonics.HEIGHT, harmonics.WIDTH))[0]]
            outlines = self.take("outlines", rows)[torch.arange(len(rows), device=turns.device), turns]
            own = {
                "outline": outlines.float() - ZERO,
                "habits": habits.describe(patches[0]).float() - ZERO,
                "patterns": self.take("patterns", rows).float(),
                "edges": edges.turned(self.take("edges", rows), turns),
                "grain": self.take("grain", rows).float(),
            }
            if self.has_encoder:
                patches.append(turned(self.take("learnt", rows), turns, (planes.HEIGHT, planes.WIDTH), steer=False)[0])
                own[ENCODER_HABITS] = habits.describe(patches[1]).float() - ZERO
            learnt, leanings = self._metric.apply(own) if self._metric else ([], own["grain"].new_empty(len(rows), 0))
            vectors = torch.cat([*own.values(), *learnt], 1).short()
            lengths = self._products(vectors, np.arange(len(rows)).repeat(2).reshape(-1, 2))
            styles = _styles(own["edges"], own["habits"], own["grain"]).short()
            return [vectors, lengths, styles, leanings, *patches]

        return [torch.cat(column) for column in zip(*self.in_chunks(turn, views, VIEWS_AT_ONCE), strict=True)]

    def _compared(self, pairs: np.ndarray) -> list[Tensor]:
        """Columns for these pairs of views: on the host their vectors' squared distances and their mean backward
        distances, and on the device their forward matches."""
        slots = self._views.slots(np.stack(np.divmod(pairs, self._view_count), 1), self._turned)
        columns = self._views.columns
        lengths = columns[LENGTHS][upload(slots, self.backend.device)].sum(1)
        squares = (lengths - 2 * self._products(columns[VECTORS], slots)).double()
        matches, behind = zip(
            *(match_both_ways(kind, slots[:, 0], slots[:, 1], self.backend) for kind in columns[PATCHES:]), strict=True
        )
        return [torch.column_stack([squares, *behind]).cpu(), *matches]

    def _products(self, vectors: Tensor, pairs: np.ndarray) -> Tensor:
        return paired_products(vectors, vectors, pairs, list(self.vector_sizes.values()), self.backend)

    def in_chunks[T](self, work: Callable[[np.ndarray], T], items: np.ndarray, sizes: dict[str, int]) -> list[T]:
        """Side by side on a CPU. A GPU gets one chunk after another."""
        size = sizes[self.backend.device.type]
        chunks = [items[start : start + size] for start in range(0, len(items), size)]
        threaded = len(chunks) > 1 and self.backend.device.type == "cpu"
        return parallel_map(work, chunks) if threaded else list(map(work, chunks))


def _styles(bends: Tensor, usual: Tensor, grain: Tensor) -> Tensor:
    return torch.cat([bends, (HABITS_IN_STYLE * usual).round_(), grain], 1)


def _slots(
    memory: Memory, compute: Callable[[np.ndarray], list[Tensor]], first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of two arrays of keys in one call, since a second might empty the memory."""
    slots = memory.slots(np.concatenate([first.ravel(), second.ravel()]), compute)
    return slots[: first.size].reshape(first.shape), slots[first.size :].reshape(second.shape)
