"""Special functions, and the rarer elementwise ones."""

from __future__ import annotations

import math
from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.tensor import Tensor
from minitensor.torch import return_types
from minitensor.torch.door.arguments import binary
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.tables import functions, in_place_methods, methods, overwriting, renamed

_Frexp = return_types.define("frexp", "mantissa exponent")
_LOG_2 = math.log(2)


def _float_power(input: Any, exponent: Any) -> Tensor:
    wide = mt.complex128 if mt.result_type(input, exponent) in dtypes.COMPLEX else mt.float64
    return mt.pow(*[mt.astype(x, wide) if isinstance(x, Tensor) else x for x in (input, exponent)])


def _heaviside(input: Tensor, values: Tensor) -> Tensor:
    return mt.where(input == 0, values, mt.astype(input > 0, input.dtype)).detach()


def _ldexp(input: Tensor, other: Tensor) -> Any:
    return mt.ldexp(input, other) if other.dtype in dtypes.INTEGER else input * 2.0**other


def _polygamma(input: Tensor, n: int) -> Tensor:
    return mt.polygamma(n, input)


in_place_methods(
    {
        **{
            n: renamed(getattr(mt, n))
            for n in ["digamma", "i0", "lgamma", "logit", "mvlgamma", "sinc"]
        },
        **{n: binary(getattr(mt, n), to_float=True) for n in ["igamma", "igammac", "xlogy"]},
        **{n: binary(getattr(mt, n)) for n in ["gcd", "lcm", "nextafter"]},
        "conj_physical": lambda input: mt.conj(input) if input.dtype in dtypes.COMPLEX else input,
        "float_power": _float_power,
        "heaviside": _heaviside,
        "ldexp": _ldexp,
    }
)
methods(
    {
        "frexp": lambda input: _Frexp(*mt.frexp(input)),
        "isreal": lambda input: (
            mt.imag(input) == 0
            if input.dtype in dtypes.COMPLEX
            else mt.ones_like(input, dtype=mt.bool)
        ),
        "logaddexp2": binary(lambda a, b: mt.logaddexp(a * _LOG_2, b * _LOG_2) / _LOG_2),
    }
)
functions({"polygamma": renamed(mt.polygamma)})
add_member(Tensor, "polygamma", _polygamma)
add_member(Tensor, "polygamma_", overwriting(_polygamma, "polygamma_"))
