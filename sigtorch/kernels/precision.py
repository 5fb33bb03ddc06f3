"""Float32 products in full precision, whatever the rest of the process has asked for.

TF32 keeps 11 bits of each factor and bfloat16 keeps 8. cuDNN uses TF32 by default, and one call of
`torch.set_float32_matmul_precision` by any library turns it on for matrices too.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

_backends: Any = torch.backends
_SWITCHES = (_backends.cuda.matmul, _backends.cudnn.conv, _backends.mkldnn.matmul, _backends.mkldnn.conv)

# The switches belong to the process, so the first thread in sets them and the last one out puts them back.
_lock = threading.Lock()
_found: list[list[str]] = []


@contextmanager
def full_precision() -> Iterator[None]:
    """A `with` block or a decorator. Sums of whole numbers under 2**24 are then exact on every device."""
    with _lock:
        _found.append([switch.fp32_precision for switch in _SWITCHES])
        for switch in _SWITCHES:
            switch.fp32_precision = "ieee"
    try:
        yield
    finally:
        with _lock:
            for switch, precision in zip(_SWITCHES, _found.pop(), strict=True):
                switch.fp32_precision = precision
