"""Model files: format 2 both ways, and format 1 read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from sigtorch.enrolment.answers import Calibrated
from sigtorch.enrolment.container import Container, Part, reading, write_container
from sigtorch.enrolment.gists import GIST_SIZE
from sigtorch.enrolment.recomputing import is_current
from sigtorch.enrolment.roster import Roster, Writer
from sigtorch.enrolment.scans import Reader, Scans
from sigtorch.kernels.backend import Backend
from sigtorch.methods.files import checksum
from sigtorch.methods.stored import describe, from_format_1, rebuild

WITNESSES = 3  # references whose features are recomputed on opening, to see whether all must be


@dataclass(frozen=True)
class Model:
    """All that a file holds."""

    roster: Roster
    threshold: float
    calibration: Calibrated | None = None


def write_model(path: Path, model: Model) -> None:
    description, arrays = describe(model.roster.reader.method)
    parts, writers = {"method": Part.of(save(arrays))}, []
    for number, name in enumerate(model.roster.writers):
        writer = model.roster.current(name)
        writers.append({"name": name, "references": writer.count, "person": writer.person})
        parts[f"{number}.summary"], parts[f"{number}.details"] = writer.summary, writer.details
    calibration = model.calibration and asdict(model.calibration)
    header = {"method": description, "writers": writers, "threshold": model.threshold, "calibration": calibration}
    write_container(path, header, parts)


def read_model(path: Path, backend: Backend, plugins: Sequence[object]) -> Model:
    container = Container.open(path)
    with reading(path):
        if container.version == 1:
            return _format_1(container, backend)
        model = _format_2(container, backend, plugins)
    return replace(model, roster=_checked(model.roster))


def _format_2(container: Container, backend: Backend, plugins: Sequence[object]) -> Model:
    header = container.header()
    parts = container.parts(header["parts"])
    method = rebuild(header["method"], load(parts["method"].read()), plugins)
    writers = {
        each["name"]: Writer(each["references"], each["person"], parts[f"{number}.summary"], parts[f"{number}.details"])
        for number, each in enumerate(header["writers"])
    }
    calibration = header["calibration"] and Calibrated(**header["calibration"])
    return Model(Roster(Reader(method, backend), writers), float(header["threshold"]), calibration)


def _checked(roster: Roster) -> Roster:
    """A file's features all come from one release, since saving renews them, so one writer can speak for all."""
    for writer in reversed(list(roster.writers.values())):  # any without ink come first
        references = writer.unpack()
        if rows := list(references.inked)[:WITNESSES]:
            current = is_current(references.select(rows), roster.reader)
            return roster if current else replace(roster, stale=frozenset(roster.writers))
    return roster


def _format_1(container: Container, backend: Backend) -> Model:
    """Whole tables of features and digests, with a writer's name for each row."""
    tensors = {name: container.file.get_tensor(name) for name in list(container.file.keys())}
    if container.metadata["checksum"] != checksum(container.metadata["model"], tensors):
        raise ValueError("its checksum does not match")
    header = container.header()
    method, digests = from_format_1(header["method"]), list(map(bytes, tensors["digests"]))
    references = Scans(
        [f"with SHA-256 {digest.hex()[:8]}" for digest in digests],
        digests,
        [None] * len(digests),
        np.zeros((len(digests), GIST_SIZE), np.int8),
        {kind.name: tensors[f"features.{kind.name}"] for kind in method.features},
    )
    rows = defaultdict(list)
    for row, name in enumerate(header["writers"]):
        rows[name].append(row)
    writers = {name: Writer.pack(references.select(rows[name]), person) for person, name in enumerate(rows)}
    return Model(Roster(Reader(method, backend), writers), header["threshold"])
