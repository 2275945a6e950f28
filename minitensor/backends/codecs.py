"""Reading and writing the dtypes that lie in memory as something else: halves and booleans."""

from __future__ import annotations

from typing import Any, NamedTuple

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.scalar_math import Scalar, halves, identity


class Codec(NamedTuple):
    """The formulas from a stored value to a number, and back."""

    load: Any = identity
    store: Any = identity


def _to_bool(x: Scalar) -> Scalar:
    return x != 0


def codec(dtype: DType) -> Codec:
    if dtype is dtypes.float16:
        return Codec(halves.from_float16, halves.to_float16)
    if dtype is dtypes.bfloat16:
        return Codec(halves.from_bfloat16, halves.to_bfloat16)
    return Codec(_to_bool, _to_bool) if dtype is dtypes.bool_ else Codec()
