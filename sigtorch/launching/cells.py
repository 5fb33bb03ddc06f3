"""The cells that a config describes: the experiment's, with any axis that the user chose put in."""

from itertools import product
from typing import Any

from omegaconf import DictConfig

from sigtorch.errors import require_count
from sigtorch.evaluation.results import Cell
from sigtorch.launching.config import as_list
from sigtorch.launching.methods import EMBEDDINGS, MethodMaker, Own, build, option, resolved


def make_cells(config: DictConfig, own: Own, *, embeddings: bool) -> list[Cell]:
    counts = as_list(config.writers) or [config.writers]
    for count in counts:
        require_count("writers", 2 if count == "all" else count, 2)
    groups: Any = config.experiment.cells
    if embeddings:
        groups = [{"features": [EMBEDDINGS], "protocol": ["holdout"], "classifier": ["ridge"]}]
    maker, cells = MethodMaker(config, own), {}
    for group in groups:
        chosen = [resolved(config.protocol, config)] if "protocol" in config else []
        protocols = [build(p, "protocol") for p in chosen or [option(config, "protocol", n) for n in group["protocol"]]]
        for method, protocol, count in product(maker.chosen(group), protocols, counts):
            cells[method.label, protocol, count] = Cell(method, protocol, None if count == "all" else count)
    return list(cells.values())
