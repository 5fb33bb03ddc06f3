"""The cells that a config describes: the experiment's, with any axis that the user chose put in."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, product
from typing import Any

from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError, require_choice, require_count
from sigtorch.experiments.cells import Alteration, Cell, Depth
from sigtorch.experiments.corpus import EMBEDDINGS
from sigtorch.experiments.pairs import Pairs
from sigtorch.experiments.protocols import Protocol
from sigtorch.imaging.conditions import CONDITIONS, make_condition
from sigtorch.launching.config import as_list
from sigtorch.launching.methods import MethodMaker, Own
from sigtorch.launching.parts import build, option, resolved
from sigtorch.methods import FeatureKind, Method
from sigtorch.methods.files import checksum
from sigtorch.methods.stored import Arrays, describe_part

ALL_CONDITIONS = (*CONDITIONS, "box:both")


def make_cells(config: DictConfig, own: Own, *, embeddings: bool) -> list[Cell]:
    groups: Any = OmegaConf.to_container(config.experiment.cells, resolve=True)
    if embeddings:
        protocol = "pairs" if groups[0]["protocol"] == ["pairs"] else "holdout"
        groups = [{"features": [EMBEDDINGS], "classifier": [_stand_in(config, [protocol])], "protocol": [protocol]}]
    maker, counts, alterations = MethodMaker(config, own), _writer_counts(config), _alterations(config)
    depth = Depth.DECISIONS if alterations else Depth.EVERYTHING
    rows = []
    for group in groups:
        stand_in = _stand_in(config, group["protocol"])
        methods = maker.declared(group, stand_in) if config.beside else maker.chosen(group, stand_in)
        rows += [(method, group["protocol"]) for method in methods]
    if config.beside:
        added = maker.chosen(groups[0], _stand_in(config, groups[0]["protocol"]))
        rows += [(method, groups[0]["protocol"]) for method in added[: max(1, len(as_list(config.method)))]]
    cells = [
        _checked(Cell(method, protocol, writers, alteration, depth))
        for method, (_, protocols) in zip(_told_apart([method for method, _ in rows]), rows, strict=True)
        for protocol, writers, alteration in product(_protocols(config, protocols), counts, [None, *alterations])
    ]
    return list(dict.fromkeys(cells))


def _protocols(config: DictConfig, names: Sequence[str]) -> list[Protocol]:
    if "protocol" in config:
        return [build(resolved(config.protocol, config), "protocol")]
    return [build(option(config, "protocol", name), "protocol") for name in names]


def _stand_in(config: DictConfig, protocols: Sequence[str]) -> str:
    """The classifier for features that the experiment's own cannot read."""
    return "distance" if isinstance(_protocols(config, protocols)[0], Pairs) else "ridge"


def _writer_counts(config: DictConfig) -> list[int | None]:
    counts = as_list(config.writers)
    for each in counts or [config.writers]:
        require_count("writers, unless it is all,", 2 if each == "all" else each, 2)
    return [None if each == "all" else each for each in counts]


def _alterations(config: DictConfig) -> list[Alteration]:
    """Each is NAME, at its standard strengths, or NAME:STRENGTH; either may end in `:both`."""
    alterations = []
    for text in map(str, ALL_CONDITIONS if config.conditions == "all" else as_list(config.conditions)):
        name, _, strength = text.removesuffix(":both").partition(":")
        require_choice("each of conditions", name, *CONDITIONS)
        try:
            strengths = [float(strength)] if strength else CONDITIONS[name].standard
        except ValueError:
            raise SigtorchError(f"conditions: expected {name}, {name}:NUMBER or {name}:both; got {text}") from None
        alterations += [Alteration(make_condition(name, each), text.endswith(":both")) for each in strengths]
    return alterations


def _checked(cell: Cell) -> Cell:
    if isinstance(cell.protocol, Pairs) and not cell.method.compares_pairs:
        raise SigtorchError(
            f"{cell.method.classifier_name} needs several writers, and a pair has one. Try classifier=distance."
        )
    if cell.alteration and cell.protocol.uses_frames:
        raise SigtorchError(f"conditions cannot be used with protocol {cell.protocol.name}. Try protocol=holdout.")
    return cell


def _told_apart(methods: Sequence[Method]) -> list[Method]:
    """Tables and rows go by name, and files and plug-ins can repeat a name for something else: those get a number."""
    extractors: dict[str, object] = {}
    labels: dict[str, object] = {}
    renamed: dict[Method, Method] = {}
    for method in dict.fromkeys(methods):
        names = [_own_name(kind.name, _extractor_key(kind), extractors) for kind in method.features]
        kinds = tuple(
            kind if name == kind.name else replace(kind, name=name)
            for kind, name in zip(method.features, names, strict=True)
        )
        suffix = _own_name(f"{names} {method.classifier_name}", method, labels).removeprefix(f"{names} ")
        renamed[method] = replace(method, features=kinds, classifier_name=suffix)
    return [renamed[method] for method in methods]


def _own_name(name: str, owner: object, owners: dict[str, object]) -> str:
    candidates = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if owners.setdefault(candidate, owner) == owner)


def _extractor_key(kind: FeatureKind) -> object:
    arrays: Arrays = {}
    description = describe_part(kind.extractor, kind.settings, arrays)
    return id(kind.extractor) if "plugin" in description else checksum(json.dumps(description), arrays)
