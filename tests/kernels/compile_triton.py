"""Build each Triton kernel for sm_80 and sm_90. Needs no GPU, but a process without the interpreter."""

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from sigtorch.kernels import cuda

KERNELS = [
    (cuda.render_kernel, "*u8 *i64 *i64 *i64 *i32 *i64 *i64 i32", (19, 384, 14, cuda.RENDER_WORDS)),
    (cuda.thin_kernel, "*i32 *i32 *i64", (14, cuda.THIN_WORDS)),
    (cuda.columns_kernel, "*i32 *i64 *i32 *i32", (14, cuda.COLUMN_ROWS)),
]

for kernel, types, constants in KERNELS:
    signature = dict(zip(kernel.arg_names, types.split() + ["constexpr"] * len(constants), strict=True))
    source = ASTSource(kernel, signature, dict(zip(kernel.arg_names[-len(constants) :], constants, strict=True)))
    for capability in (80, 90):
        built = triton.compile(source, target=GPUTarget("cuda", capability, 32))
        print(f"{kernel.__name__} for sm_{capability}: {len(built.asm['cubin'])} bytes of cubin")
