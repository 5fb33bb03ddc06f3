"""Which samples train and which test."""

import typing
from dataclasses import dataclass

import numpy as np

from sigtorch.errors import SigtorchError, require_choice, require_count, require_share
from sigtorch.experiments.population import Population
from sigtorch.grouping import places
from sigtorch.seeding import lottery


class TooFewSamples(SigtorchError):
    """For one protocol. A sweep goes on with its others."""


class Trials(typing.Protocol):
    """What any protocol makes of a population, for one repeat."""

    @property
    def repeat(self) -> int: ...
    @property
    def writers(self) -> np.ndarray: ...
    @property
    def references(self) -> np.ndarray: ...
    @property
    def probes(self) -> np.ndarray: ...
    @property
    def left_out(self) -> list[str]: ...


@dataclass(frozen=True)
class Split:
    """Sample indices in the order of their pixels' hashes, and the writers (by population index) in column order."""

    repeat: int
    writers: np.ndarray
    column: np.ndarray  # each sample's writer's column, or -1
    references: np.ndarray
    genuine: np.ndarray
    forged: np.ndarray
    left_out: list[str]

    @property
    def probes(self) -> np.ndarray:
        return np.concatenate([self.genuine, self.forged])


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str

    uses_frames = False

    def split(self, population: Population, writers: int | None, *, seed: int, repeat: int) -> Trials:
        """`writers` of those with enough samples, drawn anew for each repeat; None takes them all."""
        train, test = self.divide(population, lottery(population.identity, "split", seed, repeat))
        able = self.suffices(population.count(train), population.count(test & population.genuine))
        chosen, left_out = draw_writers(population, self, able, writers, seed=seed, repeat=repeat)
        references, genuine, forged = (
            population.ordered(among & chosen[population.writer])
            for among in (train, test & population.genuine, test & population.forged)
        )
        enrolled = enrolment_order(population.writer[references])
        columns = np.full(len(able), -1)
        columns[enrolled] = np.arange(len(enrolled))
        return Split(repeat, enrolled, columns[population.writer], references, genuine, forged, left_out)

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
    needs = "3 genuine samples that are not framed"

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
    """A fixed number of references a writer. The other genuine samples test, or `tests` of them; so with forgeries."""

    references: int
    tests: int | None = None
    forgeries: int | None = None

    def __post_init__(self) -> None:
        require_count("references", self.references)
        require_count("tests", 1 if self.tests is None else self.tests)
        require_count("forgeries", 1 if self.forgeries is None else self.forgeries)

    def divide(self, population: Population, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        place = places(np.where(population.genuine, population.writer, -1), tickets)
        test = (place >= self.references) & (place < self.references + (self.tests or len(place)))
        forged = places(np.where(population.forged, population.writer, -1), tickets) < (self.forgeries or len(place))
        return population.genuine & (place < self.references), np.where(population.genuine, test, forged)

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


def enrolment_order(writers: np.ndarray) -> np.ndarray:
    """The distinct writers in order of first appearance, so that renaming them changes no number."""
    return writers[np.sort(np.unique(writers, return_index=True)[1])]


def draw_writers(
    population: Population, protocol: Protocol, able: np.ndarray, count: int | None, *, seed: int, repeat: int
) -> tuple[np.ndarray, list[str]]:
    """A mask of `count` of the `able` writers, and the names of those who are not able."""
    if able.sum() < 2:
        raise TooFewSamples(
            f"Too few samples for protocol {protocol.name}: it needs 2 writers who each have {protocol.needs}. "
            f"{able.sum()} of {population.tested.sum()} test writers in {population.dataset.name} qualify; "
            f"the most genuine samples that any has is {population.count(population.genuine).max()}."
        )
    left_out = [population.names[writer] for writer in np.flatnonzero(population.tested & ~able)]
    drawn = places(~able, population.writer_tickets("writers", seed, repeat))
    return able & (drawn < (count or len(able))), left_out


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How every cell of a run is evaluated."""

    seed: int = 0
    repeats: int = 1
    unseen: float = 0.25  # the share of writers withheld in the refit that measures unseen impostors
    impostors: str = "test"  # or `all`: other writers' training samples too, as the first paper counts them

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        require_count("repeats", self.repeats)
        require_share("unseen", self.unseen)
        require_choice("impostors", self.impostors, "test", "all")
