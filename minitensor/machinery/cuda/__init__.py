"""Compiling CUDA kernels, and running them on a GPU or on the simulator."""
