"""Arithmetic, comparisons and the elementary functions."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, view
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.ops import writing
from minitensor.ops.parts import Component, PlainSign
from minitensor.torch.door.arguments import agreed, binary, read_only
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.tables import (
    Function,
    by_position,
    function,
    functions,
    in_place_forms,
    in_place_method,
    in_place_methods,
    method,
    methods,
    renamed,
)
from minitensor.torch.objects.conversion import storable

# PyTorch's names for each function. The last is ours.
_UNARY = """
    absolute/abs arccos/acos arccosh/acosh arcsin/asin arcsinh/asinh arctan/atan arctanh/atanh ceil
    cos cosh erf erfc erfinv exp expm1 floor log log10 log1p log2 neg/negative reciprocal relu rsqrt
    sigmoid sin sinh sqrt square tan tanh fix/trunc logical_not
"""
_PREDICATES = "isfinite isinf isnan signbit angle"
_BINARY = """
    floor_divide remainder fmod eq/equal ne/not_equal lt/less le/less_equal gt/greater
    ge/greater_equal logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift bitwise_right_shift
"""
_BINARY_TO_FLOAT = "arctan2/atan2 hypot copysign"
_LOGICAL = ("logical_and", "logical_or", "logical_xor")  # which promote nothing


def _rows(text: str) -> list[tuple[str, Function]]:
    rows = [row.split("/") for row in text.split()]
    return [(name, getattr(mt, row[-1])) for row in rows for name in row]


def _unary(f: Function) -> Function:
    return by_position(f, lambda input: f(input))


for _name, _native in _rows(f"{_UNARY} {_PREDICATES}"):
    # The method that a tensor may have already means the same.
    (functions if hasattr(Tensor, _name) else methods)({_name: _unary(_native)})
in_place_forms({name: _unary(f) for name, f in _rows(_UNARY)})
in_place_methods(
    {
        name: renamed(f) if name in _LOGICAL else binary(f)
        for name, f in _rows(_BINARY)
        if name != "equal"
    }
)
in_place_methods({name: binary(f, to_float=True) for name, f in _rows(_BINARY_TO_FLOAT)})
methods({name: binary(f) for name, f in _rows("maximum minimum fmax fmin logaddexp")})

_divide = binary(mt.divide, to_float=True)


def _adding(f: Function) -> Function:
    def _add(input: Any, other: Any, operand: Any = None, *, alpha: Any = 1) -> Any:
        if operand is not None:  # the older order, add(input, alpha, other)
            alpha, other = other, operand
        return f(input, other if type(alpha) is int and alpha == 1 else other * alpha)

    return _add


def _adding_result(add: Function, f: Function) -> Function:
    def _add(input: Any, tensor1: Any, tensor2: Any, last: Any = None, *, value: Any = 1) -> Any:
        if last is not None:  # the older order, addcmul(input, value, tensor1, tensor2)
            value, tensor1, tensor2 = tensor1, tensor2, last
        scaled = tensor1 if type(value) is int and value == 1 else tensor1 * value
        return add(input, f(scaled, tensor2))

    return _add


def _div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None:
        return _divide(input, other)
    input, other = agreed(input, other)
    if rounding_mode == "floor":
        return mt.floor_divide(input, other)
    if rounding_mode != "trunc":
        raise RuntimeError(f"div: rounding_mode is None, 'trunc' or 'floor', not {rounding_mode!r}")
    if mt.result_type(input, other) in dtypes.FLOATING:
        return mt.trunc(mt.divide(input, other))
    return mt.floor_divide(input - mt.fmod(input, other), other)


def _clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp: give at least one of min and max")
    return mt.clip(*agreed(input, min, max))


def _round(input: Tensor, *, decimals: int = 0) -> Tensor:
    if not decimals:
        return mt.round(input)
    scale = 10.0 ** abs(decimals)
    return mt.round(input * scale) / scale if decimals > 0 else mt.round(input / scale) * scale


@in_place_method
def sign(input: Tensor) -> Tensor:
    """1, -1, or 0 for zero and NaN."""
    if input.dtype is mt.bool:
        return input.clone()
    return apply(PlainSign(), input) if input.dtype in dtypes.REAL else mt.sign(input)


@in_place_method
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`value` where the mask is true, and `input` elsewhere."""
    if isinstance(value, Tensor):
        value = mt.astype(value, input.dtype, copy=False)
    shape = input._spec.shape
    if mask._spec.ndim > len(shape) or (1 in shape and mask._spec.shape != shape):
        input = mt.broadcast_to(input, mt.broadcast_shapes(shape, mask._spec.shape))
    return mt.masked_fill(input, mask, storable(value, input._spec.dtype))


@function
def where(condition: Any, input: Any = None, other: Any = None) -> Any:
    """`input` where the condition holds and `other` elsewhere; or, with neither, where it holds."""
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if condition._spec.dtype is mt.uint8:
        condition = mt.astype(condition, mt.bool)
    if not isinstance(input, Tensor) and not isinstance(other, Tensor):
        input = mt.tensor(input, device=condition.device)
    return mt.where(condition, *agreed(input, other))


@method
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have one shape and equal elements."""
    return input.shape == other.shape and bool(mt.all(mt.equal(input, other)))


@function
def view_as_complex(input: Tensor) -> Tensor:
    """Complex numbers from the pairs along the last axis. It is a read-only copy."""
    if input.shape[-1:] != (2,):
        raise ShapeError(f"view_as_complex: the last length must be 2, got {input.shape}")
    return read_only(mt.complex(input[..., 0], input[..., 1]))


def _of_complex(f: Function) -> Function:
    return lambda input: read_only(f(input)) if input.dtype in dtypes.COMPLEX else input


def _real(input: Tensor) -> Tensor:
    return view(_REAL, input) if input._spec.dtype in dtypes.COMPLEX else input


def _imag(input: Tensor) -> Tensor:
    is_complex = input._spec.dtype in dtypes.COMPLEX
    return view(_IMAGINARY, input) if is_complex else read_only(mt.imag(input))


_REAL, _IMAGINARY = Component(False), Component(True)
add_member(Tensor, "real", property(_real))
add_member(Tensor, "imag", property(_imag))
add_member(Tensor, "where", lambda self, condition, other: where(condition, self, other))
in_place_methods(
    {
        "div divide": _div,
        "true_divide": _divide,
        "pow": lambda input, exponent: mt.pow(*agreed(input, exponent)),
        "clamp clip": _clamp,
        "clamp_min": lambda input, min: _clamp(input, min),
        "clamp_max": lambda input, max: _clamp(input, None, max),
        "round": _round,
        "sgn": lambda input: mt.sign(input) if input.dtype in dtypes.COMPLEX else sign(input),
        "frac": lambda input: input - mt.trunc(input),
        "exp2": lambda input: mt.pow(2.0, input),
        "deg2rad": lambda input: input * (math.pi / 180),
        "rad2deg": lambda input: input * (180 / math.pi),
        "bitwise_not": _unary(mt.bitwise_invert),
        "lerp": lambda input, end, weight: mt.lerp(*agreed(input, end, weight)),
        "nan_to_num": renamed(mt.nan_to_num),
    }
)
methods(
    {
        "add": _adding(binary(mt.add)),
        "sub subtract": _adding(binary(mt.subtract)),
        "mul multiply": binary(mt.multiply),
        "addcmul": _adding_result(operator.add, binary(mt.multiply)),
        "addcdiv": _adding_result(operator.add, _divide),
        # Optimizers are written with these, so they do without a temporary, as `+=` does.
        "add_": _adding(functools.partial(writing.update, "add")),
        "sub_ subtract_": _adding(functools.partial(writing.update, "subtract")),
        "mul_ multiply_": lambda input, other: writing.update("multiply", input, other),
        "addcmul_": _adding_result(operator.iadd, binary(mt.multiply)),
        "addcdiv_": _adding_result(operator.iadd, _divide),
        "positive resolve_conj resolve_neg": lambda input: input,
        "conj": _of_complex(mt.conj),
        "isposinf": lambda input: input == math.inf,
        "isneginf": lambda input: input == -math.inf,
        "isclose": renamed(mt.isclose),
        "allclose": renamed(mt.allclose),
    }
)
functions(
    {
        "rsub": lambda input, other, *, alpha=1: other - input * alpha,
        "real": _real,
        "imag": _imag,
        "complex": lambda real, imag: mt.complex(real, imag),
        "polar": lambda abs, angle: mt.polar(abs, angle),
        "view_as_real": lambda input: read_only(mt.stack([mt.real(input), mt.imag(input)], -1)),
        "detach": lambda input: input.detach(),
        "zero_": lambda input: input.zero_(),
    }
)
