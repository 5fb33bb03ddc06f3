"""The hot loops: Numba on the CPU, Triton on CUDA, and plain torch as their definition."""
