"""Numba's decorator with this project's options, and the bit counts that Numba lacks."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def brief_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """For work of a few microseconds, which is less than winning the GIL back would cost."""
    return numba.njit(cache=True, error_model="numpy")(function)


@intrinsic
def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def _lowest_bit(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), generate


count_bits: Any = _count_bits
lowest_bit: Any = _lowest_bit
