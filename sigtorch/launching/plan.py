"""A composed config, checked and turned into a plain `Plan`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from sigtorch.data.layouts import MANIFEST_HELP
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Dataset
from sigtorch.data.synthetic import synthetic_dataset
from sigtorch.errors import SigtorchError, require_choice, require_count, require_share
from sigtorch.experiments.cells import Cell
from sigtorch.experiments.corpus import Reading
from sigtorch.experiments.pairs import Pairs
from sigtorch.experiments.plan import Plan
from sigtorch.experiments.protocols import Holdout, Rules
from sigtorch.experiments.rounds import Learning
from sigtorch.extraction.store import default_folder
from sigtorch.extraction.work import Options
from sigtorch.imaging.frames import Frames
from sigtorch.imaging.ink import Cleaning
from sigtorch.kernels.backend import Backend
from sigtorch.launching.cells import make_cells
from sigtorch.launching.config import as_list, check
from sigtorch.launching.methods import Own
from sigtorch.launching.parts import idle_settings


def make_plan(config: DictConfig, given: Sequence[str], *, device: str, own: Own | None = None) -> Plan:
    """`given` are the keys that the user set."""
    check(config)
    require_choice("data.duplicates", config.data.duplicates, "drop", "keep")
    require_share("data.max_failed", config.data.max_failed)
    for count in config.reference_curve if OmegaConf.is_list(config.reference_curve) else [None]:
        require_count("each item of the list reference_curve", count)
    options = _options(config, device)
    rules = Rules(**{key: config[key] for key in ("seed", "repeats", "unseen", "impostors")})
    datasets = _datasets(config.data)
    cells = make_cells(config, own or Own(), embeddings=datasets[0].embeddings is not None)
    for dataset in datasets:
        if dataset.pairs is not None and not all(isinstance(cell.protocol, Pairs) for cell in cells):
            raise SigtorchError(f"{dataset.name} is a list of pairs: evaluate it with experiment=pairs")
    keep_copies = config.data.duplicates == "keep"
    choice = as_list(config.development) if OmegaConf.is_list(config.development) else config.development
    return Plan(
        datasets=datasets,
        training_sets=[_load(root, "data.train", config.data.train_pattern) for root in as_list(config.data.train)],
        cells=cells,
        reference_curve=list(config.reference_curve),
        reading=Reading(
            options=options, cleaning=_cleaning(cells), keep_copies=keep_copies, max_failed=config.data.max_failed
        ),
        learning=Learning(choice=choice, seen=config.data.seen, seed=config.seed),
        rules=rules,
        frames=Frames(**config.frames),
        threads=config.threads,
        notes=_warnings(config, given, cells),
    )


def _options(config: DictConfig, device: str) -> Options:
    engines = {"thinning": config.thinning.engine, "cells": config.cells.engine, "kernels": config.kernels}
    return Options(
        backend=Backend.choose(device, **engines),
        cache=Path(str(config.cache_dir or default_folder())).expanduser() if config.cache else None,
        cache_limit_gb=config.cache_limit_gb,
        batch_size=config.batch_size,
    )


def _cleaning(cells: Sequence[Cell]) -> Cleaning:
    first, *others = dict.fromkeys(cell.method.cleaning for cell in cells)
    if others:
        raise SigtorchError(f"The methods of one sweep must clean scans alike; got {first} and {others[0]}")
    return first


def _warnings(config: DictConfig, given: Sequence[str], cells: Sequence[Cell]) -> list[str]:
    """Not errors, since a multirun gives one setting to jobs that need it and to jobs that don't."""
    idle = idle_settings(config, [cell.method for cell in cells])
    if "references" in given and not isinstance(cells[0].protocol, Holdout):
        idle.append(f"references has no effect on {cells[0].protocol.name}: it belongs to protocol=holdout.")
    return [f"Warning: {sentence}" for sentence in idle]


def _datasets(data: DictConfig) -> list[Dataset]:
    first = synthetic_dataset(**data.synthetic) if data.root is None else _load(data.root, "data.root", data.pattern)
    if data.compare is None:
        return [first]
    second = _load(data.compare, "data.compare", data.compare_pattern)
    return [first, replace(second, name=f"{second.name} (compared)") if second.name == first.name else second]


def _load(root: object, key: str, pattern: str | None) -> Dataset:
    if root == "":
        raise SigtorchError(f"{key} is empty: give a folder, a manifest or an .npz file")
    dataset = load_dataset(str(root), pattern=pattern)
    if dataset.found["writers"] < 2 and key != "data.train":
        advice = " ".join([*dataset.notes, MANIFEST_HELP])
        raise SigtorchError(f"{root} reads as one writer's scans, and a sweep needs two. If it holds more: {advice}")
    return dataset
