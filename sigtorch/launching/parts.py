"""One part of a sweep, from its YAML to an object."""

from collections.abc import Sequence
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError, describe_failure
from sigtorch.launching import CONF
from sigtorch.launching.arguments import default_settings
from sigtorch.methods import Method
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


def idle_settings(config: DictConfig, methods: Sequence[Method]) -> list[str]:
    """A sentence for each changed setting of a classifier that none of the methods has. Sections bear their names."""
    built = {(method.classifier_settings or {}).get("_target_") for method in methods}
    return [
        f"{name}.{key} has no effect here: it belongs to classifier={name}."
        for name, defaults in default_settings().items()
        if (CONF / "classifier" / f"{name}.yaml").exists()
        for key, default in defaults.items()
        if config[name][key] != default and option(config, "classifier", name)["_target_"] not in built
    ]
