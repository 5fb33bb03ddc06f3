"""Which writers are one person, by the typical shapes of their signatures."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from sigtorch.enrolment.gists import directions

# Set on the odd-numbered writers of the public sets; `python -m tests.benchmarks.decisions` measures what they yield.
ONE_PERSON = 0.9  # the product of two typical shapes
USUAL_LIKENESS = 0.85  # of two signatures by one writer, assumed of a writer who has one
LEAST_LIKENESS = 0.6  # references that agree less are not taken for a variable hand, which would resemble everyone
WRITERS_AT_ONCE = 512


def typical_shape(gists: np.ndarray) -> Tensor:
    """The mean gist, lengthened by as much as the signatures' own variation shortens it.

    The product of two such shapes is then about 1 for one person, however steady or variable their hand.
    """
    shapes = directions(gists[gists.any(1)])
    count, total = len(shapes), shapes.sum(0)
    among = (float(total @ total) - count) / (count * (count - 1)) if count > 1 else USUAL_LIKENESS
    return total / max(count, 1) / max(among, LEAST_LIKENESS) ** 0.5


class Crowd:
    """Writers in the order of enrolling."""

    def __init__(self, gists: Mapping[str, np.ndarray]) -> None:
        self._names = list(gists)
        self._shapes = torch.stack([typical_shape(own) for own in gists.values()])

    def owner_of(self, gists: np.ndarray, besides: str) -> str | None:
        """The other writer whose signatures these look like, if any."""
        products = self._shapes @ typical_shape(gists)
        products[self._names.index(besides)] = 0
        return self._owners(products[None])[0]

    def earlier_selves(self, start: int) -> dict[str, str | None]:
        """For each writer from the place `start` on, an earlier one who looks like the same person."""
        owners = []
        for first in range(start, len(self._names), WRITERS_AT_ONCE):
            last = first + WRITERS_AT_ONCE
            owners += self._owners((self._shapes[first:last] @ self._shapes[:last].T).tril_(first - 1))
        return dict(zip(self._names[start:], owners, strict=True))

    def _owners(self, products: Tensor) -> list[str | None]:
        best, places = (part.tolist() for part in products.max(1))
        return [self._names[place] if top >= ONE_PERSON else None for top, place in zip(best, places, strict=True)]
