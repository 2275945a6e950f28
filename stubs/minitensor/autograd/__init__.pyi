# Made from the source by tools/make_stubs.py.
"""Reverse-mode differentiation, beyond `Tensor.backward`."""

from minitensor.autograd.function import Function, FunctionCtx
from minitensor.autograd.functional import hessian, jacobian
from minitensor.autograd.gradients import backward, grad
from minitensor.autograd.checking import gradcheck, gradgradcheck
from minitensor.autograd.recomputing import checkpoint

__all__ = [
    "Function",
    "FunctionCtx",
    "backward",
    "checkpoint",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "hessian",
    "jacobian",
]
