# Made from the source by tools/make_stubs.py.
"""The dtype that Python's floats, and new tensors, get."""

from minitensor.core.dtypes import DType, DTypeLike

def get_default_dtype() -> DType:
    """The floating dtype that is used where none is given; at first, float32.

    >>> mt.get_default_dtype()
    minitensor.float32
    """

def set_default_dtype(dtype: DTypeLike) -> None:
    """Set the dtype of Python's floats, of new tensors and layers, and of integers' quotients.

    It holds for the whole process. Python's complex numbers get the complex dtype that fits it.

    >>> mt.set_default_dtype(mt.float64)
    >>> mt.zeros(2).dtype, mt.tensor(1j).dtype
    (minitensor.float64, minitensor.complex128)
    >>> mt.set_default_dtype(mt.float32)
    """
