"""Which writers a method may learn from. Those are never tested."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.experiments.corpus import Corpus
from sigtorch.experiments.population import Population
from sigtorch.grouping import places
from sigtorch.models.development import Development

Choice = float | int | str | Sequence[object] | None
FORMS = "a share such as 0.5, a count, a list of writers, odd, even, or folds such as 11folds"


@dataclass(frozen=True)
class Source:
    """Some writers of a data set, as a mask."""

    corpus: Corpus
    writers: np.ndarray


def development_writers(population: Population, choice: Choice, seed: int) -> list[np.ndarray]:
    """A mask of writers for each round of evaluation: one round, or one a fold."""
    present = population.tested & (population.count(population.genuine) > 0)
    if choice is None:
        return [np.zeros(len(present), bool)]
    drawn = places(~present, population.writer_tickets("development", seed))
    if isinstance(choice, str) and (match := re.fullmatch(r"(\d+)folds", choice)):
        if not 2 <= int(match[1]) <= present.sum() // 2:
            raise SigtorchError(f"development={choice}: {present.sum()} writers make 2 to {present.sum() // 2} folds")
        return [present & (drawn % int(match[1]) != fold) for fold in range(int(match[1]))]
    if isinstance(choice, float) and 0 < choice < 1:
        chosen = drawn < round(choice * present.sum())
    elif type(choice) is int and choice > 0:
        chosen = _by_number(population.names, present) < choice
    elif choice in ("odd", "even"):
        chosen = _parities(population.names, choice) == (choice == "odd")
    elif isinstance(choice, Sequence) and not isinstance(choice, str):
        chosen = _listed(population.names, choice)
    else:
        raise SigtorchError(f"development must be {FORMS}; got {choice!r}")
    if not (present & chosen).any():
        raise SigtorchError(f"development={choice} takes none of the {present.sum()} writers")
    return [present & chosen]


def _number(name: str) -> int | None:
    digits = re.findall(r"\d+", name)
    return int(digits[-1]) if digits else None


def _parities(names: Sequence[str], choice: object) -> np.ndarray:
    if nameless := [name for name in names if _number(name) is None]:
        raise SigtorchError(f"development={choice} needs numbered writers; {nameless[0]} has no number")
    return np.array([(_number(name) or 0) % 2 for name in names])


def _by_number(names: Sequence[str], present: np.ndarray) -> np.ndarray:
    """Each writer's turn. Odd numbers go first: sigtorch was tuned on those, so they are the last that should test."""
    numbers = [_number(name) or 0 for name in names]
    order = sorted(range(len(names)), key=lambda at: (not present[at], numbers[at] % 2 == 0, numbers[at], names[at]))
    return np.argsort(order)


def _listed(names: Sequence[str], wanted: Sequence[object]) -> np.ndarray:
    """Hydra reads 007 as a number, so a number stands for the name that has its value."""
    known: dict[object, int] = {int(name): at for at, name in enumerate(names) if name.isdecimal()}
    known.update({name: at for at, name in enumerate(names)})
    if missing := [writer for writer in wanted if writer not in known]:
        raise SigtorchError(f"development names the writer {missing[0]}, who is not in the data")
    return np.isin(np.arange(len(names)), [known[writer] for writer in wanted])


def gather(sources: Sequence[Source], seed: int) -> Development:
    """A manifest's `test` rows stay out, and a scan that two sets share counts in the first."""
    inks, labels, first, taken = [], [], 0, np.empty(0, np.uint64)
    for number, source in enumerate(sources):
        population = source.corpus.population.only(source.writers)
        if population.dataset.embeddings is not None:
            raise SigtorchError(f"{population.dataset.name} holds embeddings; training needs images")
        rows = population.ordered((population.kind != "") & (population.split != "test"))
        rows = rows[~np.isin(population.identity[rows], taken)]
        taken = np.concatenate([taken, population.identity[rows]])
        writers = _in_order_of_appearance(population.writer[rows])
        inks += [source.corpus.extracted.inks[row] for row in rows.tolist()]
        labels.append(
            (first + writers, population.genuine[rows], np.full(len(rows), number), population.identity[rows])
        )
        first += len(np.unique(writers))
    writers, genuine, sets, identities = map(np.concatenate, zip(*labels, strict=True))
    names = " and ".join(source.corpus.dataset.name for source in sources)
    if not genuine.any():
        raise SigtorchError(f"{names} has no genuine signature to train on")
    reading = sources[0].corpus.reading
    return Development(
        name=names,
        inks=inks,
        writers=writers,
        genuine=genuine,
        sets=sets,
        identities=identities,
        fresh=np.ones(len(inks), bool),
        options=reading.options,
        cleaning=reading.cleaning,
        seed=seed,
    )


def _in_order_of_appearance(writers: np.ndarray) -> np.ndarray:
    """Numbered so, renaming them changes nothing."""
    _, firsts, numbers = np.unique(writers, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers]
