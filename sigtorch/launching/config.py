"""The sweep's settings for callers that are not the sweep command, and the checks that all callers share."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sigtorch.errors import SigtorchError, require_choice, require_count, require_number
from sigtorch.launching import CONF
from sigtorch.launching.arguments import GROUPS, default_settings, dotted, prepare, require_known

NUMBER_OR_WORD = ("quantisation.codewords",)


@contextmanager
def hydra_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise SigtorchError(str(error).split("\nConfig search path")[0].split("\n    full_key")[0].strip()) from None


def compose(overrides: Sequence[str] = (), keys: Mapping[str, Any] | None = None) -> DictConfig:
    """`overrides` are written as on the command line. `keys` hold Python values, dotted or in nested dicts."""
    values = {key: _plain(value) for key, value in dotted(keys or {}) if not isinstance(value, Mapping)}
    choices = {group: values.pop(group) for group in GROUPS if group in values}
    chosen = [f"{group}={_choice(choice)}" for group, choice in choices.items() if choice is not None]
    with hydra_errors():
        config = deepcopy(_composed(*prepare(overrides), *chosen))
        for key, value in values.items():
            require_known(key)
            OmegaConf.update(config, key, value, merge=False, force_add=True)
        check(config)
    return config


@lru_cache
def _composed(*overrides: str) -> DictConfig:
    """Hydra takes many times as long to compose it as to copy it."""
    with _own_hydra():
        return hydra.compose("config", list(overrides))


def _choice(choice: object) -> str:
    return f"[{','.join(map(str, choice))}]" if isinstance(choice, list) else str(choice)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return os.fspath(value).replace("${", r"\${") if isinstance(value, str | os.PathLike) else value


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra is a singleton, and the caller may be a Hydra program too."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


def check(config: DictConfig) -> None:
    """Each setting is of its default's kind. Ranges are checked by the parts that use them."""
    for key, default in dotted(default_settings()):
        value = OmegaConf.select(config, key)
        if isinstance(default, dict) and not OmegaConf.is_dict(value):
            raise SigtorchError(f"{key} is a section: set {key}.{next(iter(default))}=..., not {key}={value}")
        if isinstance(default, bool):
            require_choice(key, value, True, False)
        elif isinstance(default, int | float) and key not in NUMBER_OR_WORD:
            require_number(key, value)
    for key in ("threads", "batch_size"):
        require_count(key, 1 if config[key] is None else config[key])
    require_count("seed", config.seed, 0)


def as_list(value: Any) -> list[Any]:
    """Of a setting that takes nothing, one value or a list."""
    return [] if value is None else list(value) if OmegaConf.is_list(value) else [value]
