"""The dtype that Python's floats, and new tensors, get."""

from __future__ import annotations

from minitensor.core import dtypes, registry
from minitensor.core.dtypes import DType, DTypeLike, Kind
from minitensor.core.errors import DTypeError


def get_default_dtype() -> DType:
    """The floating dtype that is used where none is given; at first, float32.

    >>> mt.get_default_dtype()
    minitensor.float32
    """
    return dtypes.default_float()


def set_default_dtype(dtype: DTypeLike) -> None:
    """Set the dtype of Python's floats, of new tensors and layers, and of integers' quotients.

    It holds for the whole process. Python's complex numbers get the complex dtype that fits it.

    >>> mt.set_default_dtype(mt.float64)
    >>> mt.zeros(2).dtype, mt.tensor(1j).dtype
    (minitensor.float64, minitensor.complex128)
    >>> mt.set_default_dtype(mt.float32)
    """
    dtype = dtypes.as_dtype(dtype)
    if dtype not in dtypes.REAL:
        raise DTypeError(
            f"set_default_dtype: {dtype} is not one of the real floating dtypes, "
            f"{dtypes.describe(dtypes.REAL)}"
        )
    if dtype is not dtypes.default_float():
        dtypes.DEFAULTS.update({Kind.REAL: dtype, Kind.COMPLEX: dtypes.complex_dtype(dtype)})
        registry.changed()  # plans and recordings have the old promotions in them
