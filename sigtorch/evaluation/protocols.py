"""Which samples train and which test."""

from dataclasses import dataclass

import numpy as np

from sigtorch.errors import SigtorchError, require_choice, require_count, require_share
from sigtorch.evaluation.population import Population, places
from sigtorch.seeding import lottery


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str

    uses_frames = False

    def divide(self, population: Population, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the genuine samples that train, and of the samples of any kind that test. Low tickets train."""
        raise NotImplementedError

    def suffices(self, training: np.ndarray, tests: np.ndarray) -> np.ndarray:
        """From each writer's counts of genuine samples, whether the writer can take part."""
        return (training > 0) & (tests > 0)

    @property
    def needs(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class FrameProtocol(Protocol):
    """The first paper's protocols, as shares of a writer's free and framed samples."""

    train_free: float
    train_framed: float
    test_framed: bool

    uses_frames = True
    needs = "3 free genuine samples"

    def __post_init__(self) -> None:
        require_share("protocol.train_free", self.train_free)
        require_share("protocol.train_framed", self.train_framed)

    def divide(self, population: Population, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups = np.where(population.genuine, 2 * population.writer + population.framed + 1, 0)
        quota = np.bincount(groups)[groups] * np.where(population.framed, self.train_framed, self.train_free)
        train = population.genuine & (places(groups, tickets) < np.floor(quota + 0.5))
        return train, ~train & (self.test_framed | ~population.framed)

    def suffices(self, training: np.ndarray, tests: np.ndarray) -> np.ndarray:
        return (training > 1) & (tests > 0)


@dataclass(frozen=True, kw_only=True)
class Holdout(Protocol):
    """A fixed number of references a writer. The other genuine samples test, or `tests` of them."""

    references: int
    tests: int | None = None

    def __post_init__(self) -> None:
        require_count("references", self.references)
        require_count("tests", 1 if self.tests is None else self.tests)

    def divide(self, population: Population, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        place = places(np.where(population.genuine, population.writer, -1), tickets)
        test = (place >= self.references) & (place < self.references + (self.tests or len(place)))
        return population.genuine & (place < self.references), test | ~population.genuine

    @property
    def needs(self) -> str:
        return f"{self.references + 1} distinct genuine samples (references={self.references} and a test)"


@dataclass(frozen=True, kw_only=True)
class Given(Protocol):
    """The manifest's own split. A forgery marked `train` is not used at all."""

    needs = "a genuine sample marked train in the manifest's split column, and some marked test"

    def divide(self, population: Population, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        test = (population.split == "test") | (population.forged & (population.split == ""))
        return population.genuine & (population.split == "train"), test

    def suffices(self, training: np.ndarray, tests: np.ndarray) -> np.ndarray:
        return (training > 0) & tests[training > 0].any()


@dataclass(frozen=True)
class Split:
    """Sample indices in the order of their pixels' hashes, and the writers (by population index) in column order."""

    writers: np.ndarray
    column: np.ndarray  # each sample's writer's column, or -1
    train: np.ndarray
    genuine: np.ndarray
    forged: np.ndarray
    left_out: list[str]


def enrolment_order(writers: np.ndarray) -> np.ndarray:
    """The distinct writers in order of first appearance, so that renaming them changes no number."""
    return writers[np.sort(np.unique(writers, return_index=True)[1])]


def make_split(population: Population, protocol: Protocol, writers: int | None, *, seed: int, repeat: int) -> Split:
    """`writers` of those with enough samples, drawn anew for each repeat; None takes them all."""
    train, test = protocol.divide(population, lottery(population.identity, "split", seed, repeat))
    able = protocol.suffices(population.count(train), population.count(test & population.genuine))
    left_out = [name for name, enough in zip(population.names, able, strict=True) if not enough]
    if able.sum() < 2:
        raise SigtorchError(
            f"Too few samples for protocol {protocol.name}: it needs 2 writers who each have {protocol.needs}. "
            f"{able.sum()} of {len(able)} writers in {population.dataset.name} qualify; "
            f"the most genuine samples that any has is {population.count(population.genuine).max()}."
        )
    if writers is not None:
        able &= places(~able, writer_tickets(population, "writers", seed, repeat)) < writers
    order = population.identity.argsort()
    order = order[able[population.writer[order]]]
    training = order[train[order]]
    enrolled = enrolment_order(population.writer[training])
    columns = np.full(len(able), -1)
    columns[enrolled] = np.arange(len(enrolled))
    genuine, forged = (order[(test & among)[order]] for among in (population.genuine, population.forged))
    return Split(enrolled, columns[population.writer], training, genuine, forged, left_out)


def writer_tickets(population: Population, *purpose: object) -> np.ndarray:
    identities = np.zeros(len(population.names), np.uint64)
    np.maximum.at(identities, population.writer[population.genuine], population.identity[population.genuine])
    return lottery(identities, *purpose)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How every cell of a run is evaluated."""

    seed: int = 0
    repeats: int = 1
    folds: int = 5
    unseen: float = 0.25  # the share of writers withheld in the refit that measures unseen impostors
    impostors: str = "test"  # or `all`: other writers' training samples too, as the first paper counts them

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        require_count("repeats", self.repeats)
        require_count("folds", self.folds, 2)
        require_share("unseen", self.unseen)
        require_choice("impostors", self.impostors, "test", "all")
