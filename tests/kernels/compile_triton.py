"""Build each image kernel for sm_80 and sm_90, with the argument types of its real launches.

Needs no GPU, but a process without the interpreter. The launches are seen on the simulated device.
"""

from importlib import import_module

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import mangle_type

from sigtorch.features.global_shape import GlobalFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend
from tests.simulated_cuda import simulated

with simulated() as log:
    batch = Batch([np.eye(20, dtype=np.uint8) * 255], Backend(torch.device("cuda", 0), "triton"))
    GlobalFeatures()(batch)
    cuda = import_module("sigtorch.kernels.cuda")
    cuda.moments(batch.crops), cuda.patterns(batch.crops, 2)
    cuda.splat(batch.crops, batch.crops.table.new_ones(1, 7), 8, 8)

for name, (kernel, args, options) in log.triton_launches.items():
    values = dict(zip(kernel.arg_names, args, strict=True))
    constants = {param.name: values[param.name] for param in kernel.params if param.is_constexpr}
    signature = {key: "constexpr" if key in constants else mangle_type(value) for key, value in values.items()}
    for capability in (80, 90):
        target = GPUTarget("cuda", capability, 32)
        built = triton.compile(ASTSource(kernel, signature, constants), target=target, options=options)
        print(f"{name} for sm_{capability}: {len(built.asm['cubin'])} bytes of cubin")
