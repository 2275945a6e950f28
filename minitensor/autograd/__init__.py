"""Reverse-mode differentiation, beyond `Tensor.backward`."""

from typing import TYPE_CHECKING

from minitensor.autograd.function import Function, FunctionCtx
from minitensor.autograd.functional import hessian, jacobian
from minitensor.autograd.gradients import backward, grad
from minitensor.core.stand_ins import defer_functions

if TYPE_CHECKING:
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

defer_functions(globals(), {"checking": "gradcheck gradgradcheck", "recomputing": "checkpoint"})
