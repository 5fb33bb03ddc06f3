"""CPU tensors that pose as CUDA ones, so that every CUDA path runs in CI. It proves placement and counts, never speed.

    with simulated(tf32=True) as log:                # two GPUs; `with gpu():` takes a real one where there is one
        log.run_out_of_memory("extract", after=10)   # or simulated(memory=BYTES)
        ...                                          # anything, with device="cuda" or "cuda:1"
    log.count("launch", "extract"), log.count("blocking"), log.busiest("blocking"), log.peak_bytes

As on CUDA, mixed devices and `.numpy()` are refused, convolutions use TF32 unless told not to, and dividing by a
number multiplies by its reciprocal. A Triton kernel runs in the interpreter, unless tests/stand_ins has a quicker form.
"""

import contextlib
import functools
import threading
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from tests.simulated_memory import PINNED, Log, device_of, place_of
from tests.stand_ins import stand_ins

CPU = torch.device("cpu")
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # CUDA takes host indices, and copies them
# The host waits for these: for a value, for the size of the result, or for an error code.
WAITING = {
    *("_local_scalar_dense", "equal", "allclose", "nonzero", "bincount", "masked_select"),
    *("unique_consecutive", "_unique2", "unique_dim", "_linalg_check_errors", "linalg_lstsq", "cholesky_inverse"),
    *("_linalg_eigh", "_linalg_svd"),
}
NO_KERNEL = {"empty", "new_empty", "empty_like", "empty_strided", "_unsafe_view", "lift_fresh", "_local_scalar_dense"}
FACTORS = {"mm": (0, 1), "bmm": (0, 1), "addmm": (1, 2), "baddbmm": (1, 2), "convolution": (0, 1)}
NO_INTEGERS = {*FACTORS, "mv", "addmv", "dot", "avg_pool2d", "max_pool2d_with_indices", "im2col"}  # CUDA has none
RECIPROCAL = {"div": torch.ops.aten.mul.Tensor, "div_": torch.ops.aten.mul_.Tensor}


class _Thread(threading.local):
    current = torch.device("cuda", 0)
    making = None  # the device that the running factory function was asked for
    inherited = None  # that of the running function's input: composite functions make temporaries there


_thread = _Thread()
_interpreter = threading.Lock()  # Triton's interpreter keeps its state in globals


@contextlib.contextmanager
def _unobserved():
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        yield


def _gpu_named(value):
    if isinstance(value, str | torch.device) and str(value).startswith("cuda"):
        index = str(value).partition(":")[2]
        return torch.device("cuda", int(index)) if index else _thread.current
    return None


class Functions(TorchFunctionMode):
    """Answers for the Python surface: `.device`, `.to`, `.numpy`, and `device=` in factories."""

    def __init__(self, log):
        super().__init__()
        self.log = log

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        device = device_of(args[0]) if args and isinstance(args[0], Tensor) else None
        if name == "__get__":
            answers = {"device": device, "is_cpu": False, "is_cuda": True} if device else {}
            attribute = getattr(func.__self__, "__name__", "")
            return answers[attribute] if attribute in answers else func(*args)
        if name == "__set__":
            with _unobserved():
                return func(*args)
        if name in ("numpy", "__array__") and device and not kwargs.get("force"):
            raise TypeError(f"can't convert {device} device type tensor to numpy. Use Tensor.cpu() first.")
        if name in ("numpy", "tolist") and device:
            return func(self.move(args[0].detach(), None))
        if name in ("cpu", "cuda"):
            return self.move(args[0], _gpu_named(name), kwargs.get("non_blocking"))
        if name == "to":
            return self.to(*args, **kwargs)
        if name == "is_pinned":
            return place_of(args[0]) == PINNED
        if name == "pin_memory":
            return self.log.place(args[0].clone(), PINNED)
        if kwargs.pop("pin_memory", False):
            return self.log.place(func(*args, **kwargs), PINNED)
        if name == "record_stream":
            return None
        if name == "_parse_to":
            return func(*args, **kwargs)
        return self.call(func, name, device, args, kwargs)

    def call(self, func, name, device, args, kwargs):
        asked = _gpu_named(kwargs.get("device"))
        if (name == "new_tensor" and device) or (name in ("tensor", "as_tensor", "asarray") and asked):
            with _unobserved():
                made = func(*args, **kwargs | {"device": CPU})
            return self.move(made, asked or device)
        if name == "one_hot" and device:  # only the CPU's form checks its range with .item()
            with _unobserved():
                made = func(*args, **kwargs)
            self.log.launch(2)
            return self.log.place(made, device)
        if (asked or device) and kwargs.get("generator") is not None:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        _thread.making, _thread.inherited = asked, None if "device" in kwargs else device
        try:
            return func(*args, **kwargs | ({"device": CPU} if asked else {}))
        finally:
            _thread.making = _thread.inherited = None

    def to(self, tensor, *args, non_blocking=False, copy=False, memory_format=torch.preserve_format, **kwargs):
        target, dtype = device_of(tensor), tensor.dtype
        for value in (*args, *kwargs.values()):
            if isinstance(value, Tensor):
                target, dtype = device_of(value), value.dtype
            elif isinstance(value, torch.dtype):
                dtype = value
            elif isinstance(value, str | torch.device):
                target = _gpu_named(value)
        return self.move(tensor, target, non_blocking).to(dtype, copy=copy, memory_format=memory_format)

    def move(self, tensor, target, non_blocking=False):
        if device_of(tensor) == target:
            return tensor
        with _unobserved():
            moved = tensor.clone()
        self.log.place(moved, target or (PINNED if non_blocking else None))
        self.log.copy(tensor, moved, non_blocking)
        return moved


class Operators(TorchDispatchMode):
    """Sees each operator: puts its results on its inputs' device, refuses what CUDA refuses, and counts."""

    def __init__(self, log):
        super().__init__()
        self.log = log

    @classmethod
    def _should_skip_dynamo(cls):  # nothing is compiled, and the guard against it takes seconds to import
        return False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            return self.run(func, func.overloadpacket.__name__, list(args), kwargs or {})

    def run(self, func, name, args, kwargs):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        devices = {device_of(tensor) for tensor in tensors} - {None}
        if _thread.making or not tensors:
            devices = {_thread.making or _thread.inherited} - {None}
        if not devices:
            return func(*args, **kwargs)
        if name == "copy_" and device_of(args[0]) != device_of(args[1]):
            if args[1].ndim or device_of(args[1]):
                self.log.copy(args[1], args[0], non_blocking=len(args) > 2 and args[2])
            else:
                self.log.launch()  # a host scalar is filled in
            return func(*args, **kwargs)
        if not _thread.making:
            self.check(func, name, args, tensors, devices)
        if name in WAITING or (name == "repeat_interleave" and "output_size" not in kwargs):
            self.log.add("blocking")
        if not func.is_view and name not in NO_KERNEL:
            self.log.launch()
        func, args = _with_cuda_rounding(func, name, args, kwargs)
        result, device = func(*args, **kwargs), devices.pop()
        for leaf in tree_leaves(result):
            if isinstance(leaf, Tensor):
                self.log.place(leaf, device)
        return result

    def check(self, func, name, args, tensors, devices):
        strays = [tensor for tensor in tensors if tensor.ndim and not device_of(tensor)]
        if name in INDEXING and device_of(args[0]):
            for index in (index for index in args[1] if index is not None):
                if not device_of(index):
                    self.log.copy(index, args[0], non_blocking=False)
                    strays = [tensor for tensor in strays if tensor is not index]
                elif index.dtype == torch.bool:
                    self.log.add("blocking")
        if len(devices) > 1 or strays or (name.endswith("_") and not device_of(tensors[0])):
            raise RuntimeError(f"Expected all tensors to be on the same device, but {func} found {devices} and cpu")
        if name in NO_INTEGERS and not args[0].is_floating_point():
            raise NotImplementedError(f"{func} is not implemented for {args[0].dtype} on CUDA")


def _with_cuda_rounding(func, name, args, kwargs):
    if name in FACTORS:
        switch = torch.backends.cudnn.conv if name == "convolution" else torch.backends.cuda.matmul
        if switch.fp32_precision == "tf32":
            return func, [_as_tf32(value) if at in FACTORS[name] else value for at, value in enumerate(args)]
    if name in RECIPROCAL and isinstance(args[1], int | float) and args[1] and not kwargs:
        return RECIPROCAL[name], [args[0], 1 / args[1]]
    return func, args


def _as_tf32(tensor):
    """Rounded to 10 of float32's 23 fraction bits."""
    if tensor.dtype != torch.float32:
        return tensor
    return ((tensor.contiguous().view(torch.int32) + (1 << 12)) & -(1 << 13)).view(torch.float32)


def _describe(value):
    """An argument as Triton's compiler needs it, without keeping a tensor's memory."""
    with _unobserved():
        return torch.empty(0, dtype=value.dtype) if isinstance(value, Tensor) else value


def _triton_launcher(log):
    def with_grid(kernel, grid):
        def launch(*args, **options):
            name = kernel.fn.__name__
            for tensor in (value for value in (*args, *options.values()) if isinstance(value, Tensor)):
                assert device_of(tensor) == _thread.current, f"{name}: a pointer is not on the current device"
                assert tensor.is_contiguous(), f"{name}: a pointer is to strided memory"
            assert 0 < grid[0] < 2**31 and all(0 < size < 2**16 for size in grid[1:]), f"{name}: grid {grid}"
            log.launch()
            log.add("triton")
            flags = tuple(value for value in args if isinstance(value, bool))
            log.triton_launches[name, flags] = kernel, [_describe(value) for value in args], options
            with _unobserved():
                if stand_in := stand_ins().get(name):
                    stand_in(*(value.numpy() if isinstance(value, Tensor) else value for value in args), **options)
                else:
                    with _interpreter:
                        kernel.run(*args, grid=grid, warmup=False, **options)

        return launch

    return with_grid


@contextlib.contextmanager
def _current(device):
    before, _thread.current = _thread.current, _gpu_named(device) or _thread.current
    try:
        yield
    finally:
        _thread.current = before


def _cuda_module(log):
    def wait(*_):
        log.add("blocking")

    def ignore(*_, **__):
        return None

    def queue(*_, **__):
        """A stream or an event. All work is done at once, so only waiting for it counts."""
        return SimpleNamespace(synchronize=wait, record=ignore, wait=ignore, wait_stream=ignore, wait_event=ignore)

    return {
        "is_available": lambda: True,
        "device_count": lambda: 2,
        "current_device": lambda: _thread.current.index,
        "get_device_name": lambda device=None: "simulated",
        "get_device_capability": lambda device=None: (9, 0),
        "mem_get_info": lambda device=None: (log.memory - log.live_bytes, log.memory),
        "device": _current,
        "device_of": lambda tensor: _current(device_of(tensor)),
        "synchronize": wait,
        "empty_cache": ignore,
        "is_current_stream_capturing": lambda: False,
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": ignore,
        "stream": contextlib.nullcontext,
        **dict.fromkeys(("Stream", "Event", "current_stream"), queue),
    }


def _matmul_tf32(on):
    return _set(torch.backends.cuda.matmul, "fp32_precision", "tf32" if on else "ieee")


@contextlib.contextmanager
def _set(owner, name, value):
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextlib.contextmanager
def simulated(*, tf32=False, memory=16 << 30):
    """Two GPUs, which share `memory` bytes. `tf32` switches it on for matrix products, as a user's process may."""
    if torch.cuda.is_available():
        pytest.skip("tensors cached on a real GPU would be mixed with simulated ones")
    import kornia  # noqa: F401 (these look for CUDA as they load)
    import torchvision  # noqa: F401
    from triton.runtime.jit import KernelInterface

    log, run_thread = Log(memory), threading.Thread.run
    stand_ins()

    @functools.wraps(run_thread)
    def run_in_modes(thread):  # modes belong to a thread
        with Functions(log), Operators(log):
            run_thread(thread)

    with (
        mock.patch.multiple(torch.cuda, **_cuda_module(log)),
        mock.patch.object(torch.accelerator, "current_accelerator", lambda check_available=False: None),
        mock.patch.object(KernelInterface, "__getitem__", _triton_launcher(log)),
        mock.patch.object(threading.Thread, "run", run_in_modes),
        _matmul_tf32(tf32),
        Functions(log),
        Operators(log),
    ):
        yield log


@contextlib.contextmanager
def gpu(*, tf32=False):
    """The name of the last real GPU, or else of the second simulated one."""
    with _matmul_tf32(tf32) if torch.cuda.is_available() else simulated(tf32=tf32):
        yield f"cuda:{torch.cuda.device_count() - 1}"
