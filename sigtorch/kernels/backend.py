"""Which device runs, and which kernels it runs."""

import re
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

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

    @staticmethod
    def choose(device: str = "auto", *, thinning: str = "auto") -> "Backend":
        require_choice("thinning.engine", thinning, "auto", "conv")
        chosen = _device(str(device))
        family = "numba" if chosen.type == "cpu" else "triton" if find_spec("triton") else "torch"
        return Backend(chosen, family, thinning == "conv" or family == "torch")

    @property
    def kernels(self) -> ModuleType:
        return import_module(f"sigtorch.kernels.{_MODULES[self.family]}")

    @property
    def names(self) -> dict[str, str]:
        return {"views": self.family, "thinning": "conv" if self.conv_thinning else self.family}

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
    return torch.device("cuda", index)
