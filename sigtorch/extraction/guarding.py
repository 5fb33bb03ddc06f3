"""Calling extractors that may be a user's own: their networks' modes, their errors, and what they return."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from inspect import unwrap
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError, blaming
from sigtorch.extraction.parts import module_of, parts_of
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
    # A fault in one of our own needs its traceback.
    with nullcontext() if module_of(request.extractor).startswith("sigtorch.") else blaming(f"features {request.name}"):
        values = request.extractor(batch)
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


def _defined_at(extractor: object) -> str:
    code = getattr(_function(extractor), "__code__", None)
    return f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""
