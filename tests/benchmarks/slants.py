"""The fused views against the paper's literal procedure."""

from dataclasses import replace

import numpy as np
import torch

import sigtorch
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Kind
from sigtorch.extraction.streaming import extract
from sigtorch.extraction.work import Options, Request
from sigtorch.features.global_shape import NAMES, GlobalFeatures
from sigtorch.launching.methods import make_method
from tests.reference.views import literal_slants
from tests.scans import CPU, packed

SLANTS = [NAMES.index("global_slant"), NAMES.index("local_slant")]


class LiteralSlants(GlobalFeatures):
    def __call__(self, batch):
        rows = super().__call__(batch).cpu()
        angles = [literal_slants(ink, lambda view: CPU.thin(packed([view])).image(0).numpy()) for ink in batch.inks]
        rows[:, SLANTS] = torch.tensor(angles).float()
        return rows


def slants(bench):
    """Slant angles from fused and from literal views, and the random-forgery EER that each gives."""
    samples = load_dataset(bench.root, pattern=bench.pattern).samples
    requests = [Request("fused", GlobalFeatures()), Request("literal", LiteralSlants())]
    found = extract([sample for sample in samples if sample.kind == Kind.GENUINE], requests, Options(backend=CPU))
    apart = np.abs(found.tables["fused"] - found.tables["literal"])[list(found.inks)]
    for slant in SLANTS:
        equal, near = (np.mean(apart[:, slant] <= limit) for limit in (0, 5))
        print(f"{NAMES[slant]}: equal {equal:.0%}, within 5 degrees {near:.0%}")
    keys = bench.keys | bench.references | {"cache": True, "repeats": 10}
    for features in ("global", "global+grid"):
        fused = make_method(features=features, classifier="rbfnn")
        literal = replace(fused.features[0], name="literal", extractor=LiteralSlants())
        for method in (fused, replace(fused, features=(literal, *fused.features[1:]))):
            (row,) = sigtorch.evaluate(method=method, **keys).rows
            print(f"{method.features_name}: {row['eer_random_pct']:.2f}%")
