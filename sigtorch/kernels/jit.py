"""Numba's decorator with this project's options, and the bit counts that Numba lacks."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

type Function = Callable[..., Any]

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_config: Any = numba.config
_njit: Any = numba.njit  # its annotations leave out most options


def bare_kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale.

    The caller allocates every array. Without reference counts a kernel compiles several times as fast.
    """
    return _cached(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """For work of a few microseconds, which is less than winning the GIL back would cost."""
    return _cached(function)


def helper(function: Function) -> Function:
    """A step of a kernel, which allocates nothing and can't be called from Python."""
    return _njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def _cached(function: Function, **options: bool) -> Function:
    folder, users_own = cache_folder(), _config.CACHE_DIR
    _config.CACHE_DIR = str(folder or "")  # Numba reads it as it decorates
    try:
        return _njit(cache=folder is not None, **_OPTIONS, **options)(function)
    finally:
        _config.CACHE_DIR = users_own


@cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept. With nowhere to write, each process compiles its own.

    Numba's cache takes no lock, so nodes of different CPU types must not share a folder. It also notices changes to
    a kernel's own file alone, so the name covers the files that kernels are built from.
    """
    here = Path(__file__).parent
    processor = _config.CPU_NAME or binding.get_host_cpu_name(), _config.CPU_FEATURES or get_host_cpu_features()
    sources = [(here / name).read_bytes() for name in ("jit.py", "lanes.py", "rules.py")]
    name = f"sigtorch-{hashlib.sha256(repr((processor, sources)).encode()).hexdigest()[:16]}"
    bases = [here / "__pycache__", Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "numba")]
    if _config.CACHE_DIR:
        bases.insert(0, Path(_config.CACHE_DIR).absolute())
    return next((base / name for base in bases if base.is_absolute() and _writable(base / name)), None)


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _on_a_word(result: Any, generate: Callable[[Any, Any], Any]) -> Any:
    """An instruction on a uint64, from `generate(builder, word)`."""

    def typed(_context: Any, word: Any) -> Any:
        return result(numba.uint64), lambda _context, builder, _signature, args: generate(builder, args[0])

    return intrinsic(typed)


_DEFINED_AT_ZERO = ir.IntType(1)(0)
count_bits = _on_a_word(numba.int64, lambda b, word: b.ctpop(word))
lowest_bit = _on_a_word(numba.int64, lambda b, word: b.cttz(word, _DEFINED_AT_ZERO))
highest_bit = _on_a_word(numba.int64, lambda b, word: b.sub(word.type(63), b.ctlz(word, _DEFINED_AT_ZERO)))
without_lowest_bit = _on_a_word(numba.uint64, lambda b, word: b.and_(word, b.sub(word, word.type(1))))
