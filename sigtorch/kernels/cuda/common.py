"""What the Triton kernels share."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias

import torch
import triton
import triton.language as tl

from sigtorch.kernels import rules

Plane: TypeAlias = tl.tensor  # noqa: UP040 (Triton evaluates annotations, and accepts only its own types)

# The interpreter pays for each operation, whatever its size, so it gets fewer and larger blocks.
BLOCK_SCALE = 16 if triton.knobs.runtime.interpret else 1


def _jit_rule(rule: Callable[..., Any]) -> Any:
    # Triton wants `tl` and its own `Plane` among a function's globals, and `rules` must import without Triton.
    return triton.jit(FunctionType(rule.__code__, globals(), rule.__name__))


cubic = _jit_rule(rules.cubic)
deletable = _jit_rule(rules.deletable)
inked = _jit_rule(rules.inked)


def launch(kernel: Any, grid: tuple[int, ...], *args: Any, **options: Any) -> None:
    """On the device of the first argument. Products aren't fused with sums, so that floats round as on the CPU."""
    with torch.cuda.device_of(args[0]):
        kernel[grid](*args, enable_fp_fusion=False, **options)
