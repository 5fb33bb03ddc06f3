"""Fit the weights that sigtorch ships, on the odd-numbered writers of the data sets that are named:

python -m sigtorch.models.fusion.shipping CEDAR UTSIG BENGALI HINDI 'PHONE={kind}/{*}{writer:3}_{*}.png'
"""

import json
import sys
from dataclasses import asdict, replace

import numpy as np

from sigtorch.extraction.store import default_folder
from sigtorch.extraction.work import Options, Request
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.kernels.backend import Backend
from sigtorch.launching.development import load_development
from sigtorch.models.fusion.training import train
from sigtorch.models.fusion.weights import SHIPPED, SHIPPED_METRIC, SHIPPED_SEEN

DECIMALS = 4


def main(arguments: list[str]) -> None:
    """An argument is a data set's path, with `=PATTERN` if it needs one."""
    roots, _, patterns = zip(*(argument.partition("=") for argument in arguments), strict=True)
    options = Options(backend=Backend.choose(), cache=default_folder())
    development = load_development(roots, options=options, pattern=[each or None for each in patterns], writers="odd")
    weights = train(replace(development, requests=(Request("strokes", StrokeFeatures()),)), portable=True)
    assert weights.metric, "too few writers have forgeries"
    weights.metric.save(SHIPPED_METRIC)
    tables = {name: value for name, value in asdict(replace(weights, metric=None)).items() if value is not None}
    rounded = json.loads(json.dumps(tables), parse_float=lambda text: round(float(text), DECIMALS))
    SHIPPED.write_text(json.dumps(rounded, indent=2) + "\n")
    np.save(SHIPPED_SEEN, np.unique(development.identities[development.genuine]))


if __name__ == "__main__":
    main(sys.argv[1:])
