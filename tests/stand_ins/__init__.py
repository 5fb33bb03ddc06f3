"""Quick forms of Triton kernels for the simulated device, where the interpreter would be too slow.

A function here stands in for the kernel of its own name, which must end in `_kernel`. It gets the launch's arguments,
with tensors as NumPy arrays, and fills the outputs. The kernels themselves are tested in the interpreter.
"""

import pkgutil
from functools import cache
from importlib import import_module


@cache
def stand_ins():
    modules = [import_module(module.name) for module in pkgutil.iter_modules(__path__, f"{__name__}.")]
    return {name: value for module in modules for name, value in vars(module).items() if name.endswith("_kernel")}
