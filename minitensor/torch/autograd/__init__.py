"""`torch.autograd`."""

from __future__ import annotations

import contextlib
from typing import Any

import minitensor as mt
from minitensor import autograd
from minitensor.autograd import Function, FunctionCtx
from minitensor.core.tensor import Tensor
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.signatures import adapted, refused, unchanged
from minitensor.torch.door.tables import NAMES

_MODES = ("no_grad", "enable_grad", "set_grad_enabled", "inference_mode")
globals().update({name: NAMES[name] for name in _MODES})
__all__ = ["Function", "FunctionCtx", "Variable", "backward", "detect_anomaly", "grad", "gradcheck"]
__all__ += ["gradgradcheck", "once_differentiable", "set_detect_anomaly", *_MODES]

backward = adapted(autograd.backward, "grad_variables inputs", only={"grad_variables": None})
grad = adapted(
    autograd.grad,
    "only_inputs allow_unused is_grads_batched materialize_grads",
    ignored="only_inputs",
    only={"is_grads_batched": False},
)
_CHECKS = "nondet_tol check_undefined_grad check_grad_dtypes check_batched_grad fast_mode"
gradcheck = adapted(autograd.gradcheck, ignored=_CHECKS, only={"check_forward_ad": False})
gradgradcheck = adapted(autograd.gradgradcheck, ignored=_CHECKS, only={"grad_outputs": None})
once_differentiable = unchanged
add_member(FunctionCtx, "mark_dirty", refused("ctx.mark_dirty", "return a changed copy"))


class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_AnyTensor):
    """The old wrapper: a tensor that shares the data's memory, but not its history."""

    def __new__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Any:
        return data.detach().requires_grad_(requires_grad)


def detect_anomaly(check_nan: bool = True) -> mt.detect_anomaly:
    """A block in which the first op to make a NaN raises."""
    return mt.detect_anomaly(infinities=False)


class set_detect_anomaly:
    """`detect_anomaly`, as a block. A bare call changes nothing: it could only add an error."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        self._block: Any = detect_anomaly() if mode else contextlib.nullcontext()

    def __enter__(self) -> None:
        self._block.__enter__()

    def __exit__(self, *exception: Any) -> Any:
        return self._block.__exit__(*exception)
