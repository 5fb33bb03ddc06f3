"""Which writers are one person. Typical shapes find the candidates, and the default method decides."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from sigtorch.enrolment.gists import directions, likeness
from sigtorch.enrolment.resemblance import USUAL_LIKENESS, Judge
from sigtorch.enrolment.scans import Scans
from sigtorch.models.fusion import Fusion

# All of these were set on the odd-numbered writers of the public sets. tests/benchmarks/decisions.py measures them.
CANDIDATE = 0.8  # the product of two typical shapes that deserves a closer look
CANDIDATES = 2  # at most, for each writer
LEAST_LIKENESS = 0.6  # references that agree less are not taken for a variable hand, which would resemble everyone
TYPICAL = 3  # references of each that are compared
ONE_PERSON = -1.5  # their mean log-likelihood ratio. Most people who only sign alike score as forgers do, below it
WRITERS_AT_ONCE = 512


class Crowd:
    """Writers in the order of enrolling. Their `references` are asked for only when they are candidates."""

    def __init__(self, gists: Mapping[str, np.ndarray], references: Callable[[str], Scans], judge: Judge) -> None:
        self._names, self._references, self._judge = list(gists), references, judge
        self._gists = gists

    @cached_property
    def _shapes(self) -> Tensor:
        return torch.stack([_typical_shape(own) for own in self._gists.values()])

    def owner_of(self, scans: Scans, besides: str) -> str | None:
        """The other writer whose signatures these are, if any."""
        products = self._shapes @ _typical_shape(scans.gists)
        products[self._names.index(besides)] = 0
        return self._owner(lambda: scans, products)

    def earlier_selves(self, start: int) -> Iterator[tuple[str, str | None]]:
        """Each writer from the place `start` on, with an earlier one who is the same person."""
        for first in range(start, len(self._names), WRITERS_AT_ONCE):
            last = first + WRITERS_AT_ONCE
            products = (self._shapes[first:last] @ self._shapes[:last].T).tril_(first - 1)
            for name, own in zip(self._names[first:last], products, strict=True):
                yield name, self._owner(partial(self._references, name), own)

    def _owner(self, scans: Callable[[], Scans], products: Tensor) -> str | None:
        best, places = products.topk(min(CANDIDATES, len(products)))
        candidates = (self._names[place] for place in places[best >= CANDIDATE].tolist())
        return next((name for name in candidates if self._one_person(scans(), self._references(name))), None)

    def _one_person(self, first: Scans, second: Scans) -> bool:
        probes, references = (self._judge.strokes(_typical(scans)) for scans in (first, second))
        model = Fusion().fit(references, torch.zeros(len(references), dtype=torch.int64))
        return bool(model.score_claims(probes, torch.zeros(len(probes), dtype=torch.int64)).mean() >= ONE_PERSON)


def _typical_shape(gists: np.ndarray) -> Tensor:
    """The mean gist, lengthened by as much as the signatures' own variation shortens it.

    The product of two such shapes is then about 1 for one person, however steady or variable their hand.
    """
    shapes = directions(gists[gists.any(1)])
    count, total = len(shapes), shapes.sum(0)
    among = (float(total @ total) - count) / (count * (count - 1)) if count > 1 else USUAL_LIKENESS
    return total / max(count, 1) / max(among, LEAST_LIKENESS) ** 0.5


def _typical(scans: Scans) -> Scans:
    scans = scans.select(list(scans.inked))
    return scans.select(np.argsort(-likeness(scans.gists, scans.gists).sum(1), stable=True)[:TYPICAL])
