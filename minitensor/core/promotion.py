"""Type promotion: the one dtype in which a mixed op computes."""

from __future__ import annotations

import enum
import functools
from collections.abc import Iterable

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError

PYTHON_KINDS: dict[type, Kind] = dict(zip((bool, int, float, complex), Kind, strict=True))


class Promote(enum.Enum):
    """How an op finds its dtype from the operands that take part in promotion."""

    COMMON = "the common dtype"
    TO_FLOAT = "the common dtype, with integers as the default float"


def scalar_kind(scalar_type: type) -> Kind | None:
    """The kind of a Python or NumPy scalar type, or None if it is not a number's type."""
    if scalar_type in PYTHON_KINDS:
        return PYTHON_KINDS[scalar_type]
    if issubclass(scalar_type, np.generic):
        dtype = dtypes.from_numpy(np.dtype(scalar_type))
        return None if dtype is None else dtype._kind
    for builtin, kind in PYTHON_KINDS.items():
        if issubclass(scalar_type, builtin):
            return kind
    return None


def promote_pair(a: DType, b: DType) -> DType:
    """The dtype that two tensors promote to."""
    if a is b:
        return a
    low, high = sorted((a, b), key=lambda dtype: (dtype._kind, dtype.itemsize))
    if low._kind != high._kind:
        widens = low is dtypes.float64 and high._kind == Kind.COMPLEX
        return dtypes.complex128 if widens else high
    if low in dtypes.HALF and high in dtypes.HALF:
        return dtypes.float32
    if (a in dtypes.UNSIGNED) == (b in dtypes.UNSIGNED):
        return high
    signed, unsigned = (b, a) if a in dtypes.UNSIGNED else (a, b)
    if unsigned is dtypes.uint64:
        raise DTypeError(f"no dtype holds both {a} and {b}; cast one of them with astype")
    return dtypes.BY_NAME[f"int{8 * max(signed.itemsize, 2 * unsigned.itemsize)}"]


def promote(operands: Iterable[DType | Kind], rule: Promote = Promote.COMMON) -> DType:
    """The dtype for a mix of tensors (given by dtype) and scalars (given by kind)."""
    operands = list(operands)
    scalars = max((x for x in operands if isinstance(x, Kind)), default=Kind.BOOL)
    # Highest kind first, so that the order of the operands cannot matter.
    tensors = sorted((x for x in operands if isinstance(x, DType)), key=lambda x: -x._kind)
    result = functools.reduce(promote_pair, tensors) if tensors else dtypes.bool_
    if scalars > result._kind:
        keeps_precision = result._kind == Kind.REAL
        result = dtypes.complex_dtype(result) if keeps_precision else dtypes.DEFAULTS[scalars]
    if rule is Promote.TO_FLOAT and result._kind < Kind.REAL:
        return dtypes.default_float()
    return result
