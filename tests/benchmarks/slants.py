"""The fused views against the paper's literal procedure."""

from dataclasses import replace

import numpy as np
import torch

from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Kind
from sigtorch.enrolment.presets import PRESETS
from sigtorch.evaluation.protocols import Holdout
from sigtorch.evaluation.results import Cell
from sigtorch.features.global_shape import NAMES, GlobalFeatures
from tests.benchmarks.experiments import make_grid
from tests.reference.views import literal_slants
from tests.scans import CPU, packed

SLANTS = [NAMES.index("global_slant"), NAMES.index("local_slant")]


def _with_literal_slants(batch):
    rows = GlobalFeatures()(batch).cpu()
    angles = [literal_slants(ink, lambda view: CPU.thin(packed([view])).image(0).numpy()) for ink in batch.inks]
    rows[:, SLANTS] = torch.tensor(angles).float()
    return rows


def slants(bench):
    """Slant angles from fused and from literal views, and the random-forgery EER that each gives."""
    dataset = load_dataset(bench.root)
    dataset = replace(dataset, samples=[sample for sample in dataset.samples if sample.kind == Kind.GENUINE])
    fused, grid_features = PRESETS["azzopardi"].features
    literal = replace(fused, name="literal", extractor=_with_literal_slants)
    sets = (fused,), (literal,), (fused, grid_features), (literal, grid_features)
    cells = [
        Cell(replace(PRESETS["azzopardi"], features=kinds), Holdout(name="holdout", references=15)) for kinds in sets
    ]
    grid = make_grid(bench, dataset, cells, 10)
    apart = np.abs(grid.tables["global", False] - grid.tables["literal", False])
    for slant in SLANTS:
        equal, near = (np.mean(apart[:, slant] <= limit) for limit in (0, 5))
        print(f"{NAMES[slant]}: equal {equal:.0%}, within 5 degrees {near:.0%}")
    for result in grid.evaluate(cells):
        print(f"{result.features}: {result.mean.measures.eer_random_pct:.2f}%")
