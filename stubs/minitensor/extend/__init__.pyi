# Made from the source by tools/make_stubs.py.
"""Defining your own ops, and your own kernels for the built-in ones."""

from minitensor.extend.arities import ElementwiseFunction
from minitensor.extend.cooperating import atomic_add, shuffle, syncthreads
from minitensor.extend.declarations import Input, Output, Scratch, Shared
from minitensor.extend.kernels import KernelFunction, kernel
from minitensor.extend.overriding import KernelHandle, register_kernel
from minitensor.extend.pointwise import elementwise

__all__ = [
    "ElementwiseFunction",
    "Input",
    "KernelFunction",
    "KernelHandle",
    "Output",
    "Scratch",
    "Shared",
    "atomic_add",
    "elementwise",
    "kernel",
    "register_kernel",
    "shuffle",
    "syncthreads",
]
