"""Which device runs, and which kernels it runs."""

import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np
import torch

from sigtorch.errors import SigtorchError, require_choice
from sigtorch.kernels import portable
from sigtorch.kernels.strip import Strip

_MODULES = {"numba": "cpu", "triton": "cuda", "torch": "portable"}


@dataclass(frozen=True)
class Backend:
    device: torch.device
    family: str  # numba, triton or torch
    conv_thinning: bool = False
    conv_cells: bool = False

    @staticmethod
    def choose(
        device: str = "auto", *, thinning: str = "auto", kernels: str = "auto", cells: str = "auto"
    ) -> "Backend":
        """`kernels="torch"` selects the plain forms of everything; `thinning` or `cells="conv"`, those of one stage."""
        require_choice("thinning.engine", thinning, "auto", "conv")
        require_choice("cells.engine", cells, "auto", "conv")
        require_choice("kernels", kernels, "auto", "torch")
        chosen = _device(str(device))
        family = "torch" if kernels == "torch" else _fastest_family(chosen)
        return Backend(chosen, family, thinning == "conv" or family == "torch", cells == "conv" or family == "torch")

    @property
    def kernels(self) -> ModuleType:
        return import_module(f"sigtorch.kernels.{_MODULES[self.family]}")

    @property
    def names(self) -> dict[str, str]:
        return {
            "views": self.family,
            "thinning": "conv" if self.conv_thinning else self.family,
            "cells": "conv" if self.conv_cells else self.family,
        }

    @property
    def versions(self) -> dict[str, str]:
        """Of the libraries that compute, by import name: Triton is distributed under several others."""
        modules = ["torch", "numpy", "numba"]
        if self.family == "triton":
            modules.append("triton")
        return {name: str(import_module(name).__version__) for name in modules}

    def thin(self, strip: Strip) -> Strip:
        """Thin a packed strip in place, and return it."""
        (portable if self.conv_thinning else self.kernels).thin(strip)
        return strip


def _device(name: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise SigtorchError(f"device must be auto, cpu, cuda or cuda:N; got {name!r}")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index, count = int(name.partition(":")[2] or 0), torch.cuda.device_count() if torch.cuda.is_available() else 0
    if index >= count:
        raise SigtorchError(f"device={name}, but PyTorch finds {count or 'no'} CUDA GPU(s) here. Try device=auto.")
    gpu = torch.device("cuda", index)
    if not (reason := _failure(lambda: torch.ones(1, device=gpu).item())):
        return gpu
    if name != "auto":
        raise SigtorchError(f"device={name}, but PyTorch cannot run on that GPU ({reason}). Try device=auto.")
    _say_once(f"Using the CPU: PyTorch cannot run on {gpu} ({reason}).")
    return torch.device("cpu")


def _fastest_family(device: torch.device) -> str:
    if device.type == "cpu":
        return "numba"
    # Triton needs a C compiler, Python's headers, a writable cache and a recent card. One launch tries them all.
    if reason := _failure(lambda: Backend(device, "triton").thin(Strip.packed(np.array([1]), 1, device))):
        _say_once(f"Using the plain torch kernels, which are slower: Triton cannot run on {device} ({reason}).")
        return "torch"
    return "triton"


def _failure(attempt: Callable[[], object]) -> str | None:
    """The first line of whatever goes wrong. Drivers and compilers raise errors of many types."""
    try:
        with warnings.catch_warnings(action="ignore"):
            attempt()
    except Exception as error:
        return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    return None


@cache
def _say_once(line: str) -> None:
    print(line, file=sys.stderr)
