"""Calling extractors that may be a user's own: their networks' modes, their errors, and what they return."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from inspect import unwrap
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.extraction.parts import is_installed, parts_of
from sigtorch.extraction.work import Request
from sigtorch.imaging.batch import Batch


@contextmanager
def evaluating(extractors: object, device: torch.device) -> Iterator[None]:
    """Every network that they hold is moved to the device, and is in evaluation mode until the block ends.

    With dropout, or batch norm's own statistics, a row would depend on chance and on its batch mates.
    """
    networks = [part for part, _ in parts_of(extractors) if isinstance(part, torch.nn.Module)]
    modes = {module: module.training for network in networks for module in network.modules()}
    try:
        for network in networks:
            network.to(device).eval()
        yield
    finally:
        for module, training in modes.items():
            module.training = training


def call(request: Request, batch: Batch) -> Tensor:
    """The extractor's rows, wherever it left them."""
    try:
        values = request.extractor(batch)
    except (torch.OutOfMemoryError, SigtorchError):
        raise
    except Exception as error:
        if _package(request.extractor) == "sigtorch":
            raise  # our own fault, which needs its traceback
        summary = f"{type(error).__name__}: {error}".splitlines()[0]
        raise SigtorchError(f"features {request.name} failed{_raised_at(error, request)}: {summary}") from error
    try:
        rows = torch.as_tensor(np.array(values) if isinstance(values, np.ndarray) else values)
    except (TypeError, ValueError, RuntimeError):
        raise wrong_output(request, f"expected a tensor of numbers, got {type(values).__name__}") from None
    if rows.ndim < 2 or len(rows) != len(batch) or not rows.numel():
        raise wrong_output(request, f"expected {len(batch)} rows, got shape {tuple(rows.shape)}")
    if rows.is_complex() or rows.is_sparse:
        raise wrong_output(request, f"expected dense real numbers, got {rows.dtype} in {rows.layout}")
    return (rows.float() if rows.is_floating_point() else rows).detach()


def wrong_output(request: Request, problem: str) -> SigtorchError:
    return SigtorchError(f"features {request.name}{_defined_at(request.extractor)}: {problem}")


def _function(extractor: Any) -> Any:
    """What runs when it is called, within any decorators."""
    if isinstance(extractor, partial):
        return _function(extractor.func)
    if isinstance(extractor, torch.nn.Module):
        return unwrap(extractor.forward)
    return unwrap(extractor if hasattr(extractor, "__code__") else extractor.__call__)


def _package(extractor: Any) -> str:
    owner = extractor.func if isinstance(extractor, partial) else extractor
    return str(getattr(owner, "__module__", None)).partition(".")[0]


def _defined_at(extractor: object) -> str:
    code = getattr(_function(extractor), "__code__", None)
    return f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""


def _raised_at(error: Exception, request: Request) -> str:
    """The innermost line of the plug-in's own code, rather than of a library that it called."""
    package = _package(request.extractor)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        module = str(frame.f_globals.get("__name__"))
        if not is_installed(module) or module.partition(".")[0] == package:
            return f" ({frame.f_code.co_filename}, line {line})"
    return ""
