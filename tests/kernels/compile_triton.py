"""Build each Triton kernel for sm_80 and sm_90, with the argument types of its real launches.

Needs no GPU, but a process without the interpreter. The launches are seen on the simulated device.
"""

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import mangle_type

from sigtorch.features.global_shape import GlobalFeatures
from sigtorch.features.strokes import StrokeFeatures, parts
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.matching import blend_distances, match
from tests.simulated_cuda import simulated

with simulated() as log:
    batch = Batch([np.eye(20, dtype=np.uint8) * 255], Backend(torch.device("cuda", 0), "triton"))
    GlobalFeatures()(batch)
    patches, first = parts(StrokeFeatures()(batch)).patches, np.array([0])
    matches = match(patches, first, first, batch.backend)
    blend_distances(patches, first, first[None], matches, first[None], batch.backend)

for (name, _), (kernel, args, options) in log.triton_launches.items():
    values = dict(zip(kernel.arg_names, args, strict=True))
    constants = {param.name: values[param.name] for param in kernel.params if param.is_constexpr}
    signature = {key: "constexpr" if key in constants else mangle_type(value) for key, value in values.items()}
    for capability in (80, 90):
        target = GPUTarget("cuda", capability, 32)
        built = triton.compile(ASTSource(kernel, signature, constants), target=target, options=options)
        print(f"{name} for sm_{capability}: {len(built.asm['cubin'])} bytes of cubin")
