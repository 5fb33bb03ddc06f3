"""A composed config, checked and turned into a plain `Plan`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from omegaconf import DictConfig, OmegaConf

from sigtorch.data.layouts import MANIFEST_HELP
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Dataset
from sigtorch.data.synthetic import synthetic_dataset
from sigtorch.errors import SigtorchError, require_choice, require_count, require_share
from sigtorch.evaluation.protocols import Holdout, Rules
from sigtorch.extraction.cache import default_folder
from sigtorch.extraction.pipeline import Options
from sigtorch.imaging.frames import Frames
from sigtorch.kernels.backend import Backend
from sigtorch.launching.cells import make_cells
from sigtorch.launching.config import check
from sigtorch.launching.methods import Own
from sigtorch.reporting.terminal import say
from sigtorch.run import Plan


def make_plan(config: DictConfig, overrides: list[str], *, out: Path, device: str) -> Plan:
    check(config)
    _check(config)
    if config.threads:
        torch.set_num_threads(config.threads)
    options = Options(
        backend=Backend.choose(device, thinning=config.thinning.engine),
        cache=Path(config.cache_dir or default_folder()).expanduser() if config.cache else None,
        despeckle=config.despeckle,
        frames=Frames(**config.frames),
        batch_size=config.batch_size,
    )
    rules = Rules(**{key: config[key] for key in ("seed", "repeats", "folds", "unseen", "impostors")})
    datasets = _datasets(config.data)
    cells = make_cells(config, Own(), embeddings=datasets[0].embeddings is not None)
    settings: Any = OmegaConf.to_container(config, resolve=True)
    if any(item.startswith("references=") for item in overrides) and not isinstance(cells[0].protocol, Holdout):
        say(f"references has no effect on {cells[0].protocol.name}: it belongs to protocol=holdout.", "yellow")
    return Plan(
        experiment=config.experiment.name,
        datasets=datasets,
        cells=cells,
        out=out,
        options=options,
        rules=rules,
        keep_copies=config.data.duplicates == "keep",
        max_failed=config.data.max_failed,
        write_scores=config.scores,
        reference_curve=list(config.reference_curve),
        settings=settings | {"overrides": overrides},
    )


def _check(config: DictConfig) -> None:
    for key in ("cache", "scores", "despeckle"):
        require_choice(key, config[key], True, False)
    for key in ("threads", "batch_size"):
        require_count(key, 1 if config[key] is None else config[key])
    for count in config.reference_curve if OmegaConf.is_list(config.reference_curve) else [None]:
        require_count("each item of the list reference_curve", count)
    require_choice("data.duplicates", config.data.duplicates, "drop", "keep")
    require_share("data.max_failed", config.data.max_failed)


def _datasets(data: DictConfig) -> list[Dataset]:
    first = synthetic_dataset(**data.synthetic) if data.root is None else _load(data.root, "data.root")
    if data.compare is None:
        return [first]
    second = _load(data.compare, "data.compare")
    return [first, replace(second, name=f"{second.name} (compared)") if second.name == first.name else second]


def _load(root: object, key: str) -> Dataset:
    if root == "":
        raise SigtorchError(f"{key} is empty: give a folder, a manifest or an .npz file")
    dataset = load_dataset(str(root))
    if dataset.found["writers"] < 2:
        raise SigtorchError(
            f"{root} reads as one writer's scans, and a sweep needs two. If it holds more: {MANIFEST_HELP}"
        )
    return dataset
