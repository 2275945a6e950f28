"""Compiling for the processor, and the pool of threads that runs the result."""
