"""The operators, in which a 0-d tensor does not widen the other operand."""

from __future__ import annotations

from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import binary
from minitensor.torch.door.classes import add_member, engine_calls, native
from minitensor.torch.door.tables import Function

_FUNCTIONS = {
    "add": mt.add,
    "sub": mt.subtract,
    "mul": mt.multiply,
    "truediv": mt.divide,
    "floordiv": mt.floor_divide,
    "mod": mt.remainder,
    "pow": mt.pow,
    "and": mt.bitwise_and,
    "or": mt.bitwise_or,
    "xor": mt.bitwise_xor,
    "lshift": mt.bitwise_left_shift,
    "rshift": mt.bitwise_right_shift,
    "lt": mt.less,
    "le": mt.less_equal,
    "gt": mt.greater,
    "ge": mt.greater_equal,
    "eq": mt.equal,
    "ne": mt.not_equal,
}
_NUMBERS = (float, int, complex, np.generic, np.ndarray)


def _operator(name: str, function: Function) -> Function:
    """It tests for the engine itself, and only where the result may differ, which is quicker."""
    own, mixed = native(Tensor, f"__{name}__"), binary(function, to_float=function is mt.divide)

    def call(self: Tensor, other: Any) -> Any:
        if isinstance(other, Tensor):
            if other._spec.dtype is self._spec.dtype or engine_calls():
                return function(self, other)
            return mixed(self, other)
        if isinstance(other, _NUMBERS):
            return function(self, other)
        return own(self, other) if engine_calls() else NotImplemented

    return call


def _reflected(name: str, function: Function) -> Function:
    """It gives way to a list's own operator, as in `[0] * length` and `found += labels`."""
    own = native(Tensor, f"__r{name}__")

    def call(self: Tensor, other: Any) -> Any:
        if isinstance(other, _NUMBERS):
            return function(other, self)
        return own(self, other) if isinstance(other, Tensor) or engine_calls() else NotImplemented

    return call


for _name in ("add", "mul"):
    add_member(Tensor, f"__r{_name}__", _reflected(_name, _FUNCTIONS[_name]), shared=True)
for _name, _function in _FUNCTIONS.items():
    add_member(Tensor, f"__{_name}__", _operator(_name, _function), shared=True)
add_member(Tensor, "__reversed__", lambda self: self.flip(0))
add_member(Tensor, "__pos__", lambda self: self)
