"""Stored features must be what today's code makes of the stored ink, or probes would be held against other measures."""

from dataclasses import replace

import numpy as np

from sigtorch.enrolment.gists import gists_of, likeness
from sigtorch.enrolment.scans import Reader, Scans
from sigtorch.errors import SigtorchError
from sigtorch.methods.plugins import is_built_in, name_of

# Differences as shares of a row's length.
ROUNDING = 1e-4  # what another processor or library does to float32
OTHER_DEVICE = 0.02  # what a GPU's half-precision products do to a network's output
SAME_GIST = 0.999  # a gist's values may round the other way


def is_current(witnesses: Scans, reader: Reader) -> bool:
    """Whether these references' features come out as stored. A plug-in that gives others is an error."""
    fresh = recomputed(witnesses, reader)
    current = bool(likeness(witnesses.gists, fresh.gists).diagonal().min() >= SAME_GIST)
    for kind in reader.method.features:
        change = _change(witnesses.features[kind.name], fresh.features[kind.name])
        if change > OTHER_DEVICE and not is_built_in(kind.extractor):
            raise SigtorchError(
                f"The plug-in {name_of(kind.extractor)} gives other features than it did at enrolment. "
                "Use the code, settings and weights that it had then, or enrol again."
            )
        current &= change <= ROUNDING
    return current


def recomputed(references: Scans, reader: Reader) -> Scans:
    """References without ink keep their features: a format 1 method's settings reproduce them for ever."""
    inked = references.inked
    if not inked:
        return references
    inks = list(inked.values())
    features = reader.features(inks, reader.method.requests)
    fresh = replace(references.select(list(inked)), gists=gists_of(inks), features=features)
    inkless = [row for row in range(len(references)) if row not in inked]
    return Scans.joined([fresh, references.select(inkless)]) if inkless else fresh


def _change(stored: np.ndarray, fresh: np.ndarray) -> float:
    if stored.shape != fresh.shape:
        return np.inf
    stored, fresh = (table.reshape(len(table), -1).astype(np.float64) for table in (stored, fresh))
    lengths = np.linalg.norm(stored, axis=1).clip(np.finfo(np.float32).tiny)
    return float((np.linalg.norm(stored - fresh, axis=1) / lengths).max())
