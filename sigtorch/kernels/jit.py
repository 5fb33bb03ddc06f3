"""Numba's decorator with this project's options, and the bit counts that Numba lacks."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic

_LEAN: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale."""
    return numba.njit(cache=True, nogil=True, **_LEAN)(function)


def bare_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose caller allocates every array. Without reference counts it compiles several times as fast."""
    return numba.njit(cache=True, nogil=True, _nrt=False, **_LEAN)(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A step of a kernel, which allocates nothing and can't be called from Python."""
    return numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_LEAN)(function)


def brief_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """For work of a few microseconds, which is less than winning the GIL back would cost."""
    return numba.njit(cache=True, **_LEAN)(function)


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


@intrinsic
def _without_lowest_bit(_context: Any, word: Any) -> Any:
    return numba.uint64(numba.uint64), lambda _c, b, _s, args: b.and_(args[0], b.sub(args[0], args[0].type(1)))


without_lowest_bit: Any = _without_lowest_bit


@intrinsic
def _highest_bit(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], context.get_constant(numba.boolean, False)))

    return numba.int64(numba.uint64), generate


highest_bit: Any = _highest_bit
