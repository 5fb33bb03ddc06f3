"""One part of a sweep, from its YAML to an object."""

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError, describe_failure
from sigtorch.launching import CONF
from sigtorch.methods.plugins import look_in_current_folder
from sigtorch.seeding import seeded

Settings = dict[str, Any]


def option(config: DictConfig, axis: str, name: str) -> Settings:
    path = CONF / axis / f"{name}.yaml"
    if not path.exists():
        raise SigtorchError(f"There is no {axis} named {name}")
    return resolved(OmegaConf.load(path), config)


def resolved(node: Any, config: DictConfig) -> Any:
    if not OmegaConf.is_dict(node):
        raise SigtorchError(f"Expected a _target_ and its settings; got {node!r}")
    return OmegaConf.to_container(OmegaConf.create(OmegaConf.to_container(node), parent=config), resolve=True)


def build(settings: Settings, key: str, seed: int = 0) -> Any:
    """Under the seed, so that a network with random weights is the same one every time."""
    if "_target_" not in settings:
        raise SigtorchError(f"{key} needs a _target_")
    if not str(settings["_target_"]).startswith("sigtorch."):
        look_in_current_folder()
    try:
        with seeded(seed):
            return instantiate(settings, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        plain = isinstance(cause, SigtorchError | ImportError | InstantiationException)
        raise SigtorchError(f"{key}: {cause if plain else describe_failure(cause)}") from None
