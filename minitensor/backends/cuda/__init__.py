"""CUDA kernels, made from the same scalar formulas as the CPU's."""
