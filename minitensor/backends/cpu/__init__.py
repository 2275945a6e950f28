"""Numba kernels for the CPU, with their compiler, disk cache and thread pool."""
