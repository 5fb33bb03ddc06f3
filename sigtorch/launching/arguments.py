"""The command line, before Hydra sees it: keys that exist, and paths that may hold any character."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import OmegaConf

from sigtorch.errors import SigtorchError
from sigtorch.launching import CONF

PATH_KEYS = ("data.root", "data.compare", "data.train", "out", "cache_dir", "backbone.weights", "method")
PATTERN_KEYS = ("data.pattern", "data.compare_pattern", "data.train_pattern")
LIST_KEYS = ("data.train", "method")  # of those, the ones that also take [a,b]
GROUPS = ("experiment", "features", "protocol", "classifier", "launcher")
OPEN_SECTIONS = (*GROUPS, "methods", "hydra")  # whose keys are the user's to add
OWN_CONFIG_FLAGS = ("--config-dir", "-cd", "--config-path", "-cp", "--config-name", "-cn")


@cache
def default_settings() -> dict[str, Any]:
    settings: Any = OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml"))
    return {key: value for key, value in settings.items() if key not in ("defaults", "hydra")}


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each section and each setting, by its full key."""
    for key, value in settings.items():
        yield prefix + key, value
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")


def require_known(key: str) -> None:
    known = [*dict(dotted(default_settings())), *GROUPS]
    if key not in known and key.replace("/", ".").replace("@", ".").partition(".")[0] not in OPEN_SECTIONS:
        nearest = difflib.get_close_matches(key, known, 1) or [name for name in known if name.endswith(f".{key}")]
        hint = f"Did you mean {nearest[0]}?" if nearest else "`python -m sigtorch.sweep --help` lists them all."
        raise SigtorchError(f"There is no setting {key}. {hint}")


def prepare(arguments: Sequence[str]) -> list[str]:
    """Hydra would advise `+key=` for a misspelt key, and then nothing would read it."""
    if not any(argument.startswith(OWN_CONFIG_FLAGS) for argument in arguments):
        for argument in arguments:
            key = argument.partition("=")[0].lstrip("+~")
            is_setting = "=" in argument and not argument.startswith("-")
            if is_setting and not any(f"${{{key}}}" in other for other in arguments):
                require_known(key)
    if {"out=null", "out="} & set(arguments):
        raise SigtorchError("out must name a folder for the results")
    multirun = bool({"-m", "--multirun"} & set(arguments))
    return [_quoted(argument, multirun) for argument in arguments]


def _quoted(argument: str, multirun: bool) -> str:
    """Unquoted, Hydra's grammar rejects most scripts and brackets, and reads 007 as 7."""
    key, _, value = argument.partition("=")
    if key not in PATH_KEYS + PATTERN_KEYS or value in ("", "null") or value.startswith(("'", '"')):
        return argument
    if key in PATTERN_KEYS:
        return f"{key}={_literal(value)}"
    if key in LIST_KEYS and value.startswith("[") and value.endswith("]") and not os.path.exists(value):
        paths = [path.strip(" '\"") for path in value[1:-1].split(",")]
        return f"{key}=[{','.join(map(_path, paths))}]"
    return f"{key}={','.join(map(_path, value.split(',') if multirun and key != 'out' else [value]))}"


def _path(path: str) -> str:
    """`${...}` is an interpolation, unless a file really has that name."""
    path = os.path.expanduser(path)
    return _literal(path.replace("${", r"\${") if os.path.exists(path) else path)


def _literal(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
