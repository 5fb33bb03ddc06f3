"""Development writers for a caller that only trains."""

import os
from collections.abc import Sequence

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError
from sigtorch.experiments.corpus import Corpus, Reading
from sigtorch.experiments.development import Choice, Source, development_writers, gather
from sigtorch.experiments.watcher import Watcher
from sigtorch.extraction.work import Options
from sigtorch.imaging.ink import Cleaning
from sigtorch.models.development import Development


def load_development(
    roots: Sequence[str | os.PathLike[str]],
    *,
    options: Options,
    pattern: str | Sequence[str | None] | None = None,
    writers: Choice = None,
    cleaning: Cleaning = Cleaning(),
    seed: int = 0,
    watcher: Watcher | None = None,
) -> Development:
    """Of each set, the `writers` that a sweep's `development` would take, or all. `pattern` may have one for each."""
    patterns = [pattern] * len(roots) if isinstance(pattern, str | None) else pattern
    reading, sources = Reading(options=options, cleaning=cleaning), []
    for root, own_pattern in zip(roots, patterns, strict=True):
        corpus = Corpus.read(load_dataset(os.fspath(root), pattern=own_pattern), [], reading, watcher or Watcher())
        chosen, *folds = development_writers(corpus.population, writers, seed)
        if folds:
            raise SigtorchError(f"{writers} would train a method for each fold, which only a sweep can do")
        sources.append(Source(corpus, corpus.population.tested if writers is None else chosen))
    return gather(sources, seed)
