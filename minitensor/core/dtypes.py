"""The fifteen data types."""

from __future__ import annotations

import enum
from typing import Any, Literal, TypeAlias

import numpy as np

from minitensor.core.errors import DTypeError
from minitensor.core.loading import first_use


class Kind(enum.IntEnum):
    """Families of dtypes, in the order in which they promote."""

    BOOL = 0
    INTEGER = 1
    REAL = 2
    COMPLEX = 3


class DType:
    """The type of a tensor's elements. There is one instance of each, such as `mt.float32`.

    It equals whatever a `dtype` argument takes for it, and hashes as NumPy's dtype does.

    >>> import numpy as np
    >>> mt.float32 == np.float32 and mt.float32 == "float32"
    True
    """

    # Dispatch hashes dtypes often. A slot that holds a built-in method is as quick as can be.
    __slots__ = ("__hash__", "_kind", "_numpy", "itemsize", "name")

    name: str
    """Such as "float32"."""
    itemsize: int
    """The bytes that one element takes."""
    _kind: Kind
    _numpy: np.dtype[Any]

    def __init__(self, name: str, kind: Kind) -> None:
        self.name, self._kind = name, kind
        self._numpy = np.dtype(name)
        self.itemsize = self._numpy.itemsize
        self._hash_as(self._numpy)

    def _hash_as(self, model: object) -> None:
        object.__setattr__(self, "__hash__", hash(model).conjugate)  # an integer's is itself

    def __eq__(self, other: object) -> bool:
        found = _named_by(other)
        return NotImplemented if found is None else found is self

    def __repr__(self) -> str:
        return f"minitensor.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return as_dtype, (self.name,)


class _BFloat16(DType):
    """NumPy gets this dtype from ml_dtypes, which is slow to import, so it loads on first use."""

    __slots__ = ()

    def __init__(self) -> None:
        self.name, self._kind, self.itemsize = "bfloat16", Kind.REAL, 2
        self._hash_as(self.name)

    def __getattr__(self, name: str) -> np.dtype[Any]:
        if name != "_numpy":
            raise AttributeError(name)
        with first_use():
            import ml_dtypes
        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        self._numpy = dtype
        return dtype


bool_: DType = DType("bool", Kind.BOOL)
"""True or false, in one byte."""
int8: DType = DType("int8", Kind.INTEGER)
"""Signed integers of 8 bits."""
int16: DType = DType("int16", Kind.INTEGER)
"""Signed integers of 16 bits."""
int32: DType = DType("int32", Kind.INTEGER)
"""Signed integers of 32 bits."""
int64: DType = DType("int64", Kind.INTEGER)
"""Signed integers of 64 bits. It is the default for integers."""
uint8: DType = DType("uint8", Kind.INTEGER)
"""Unsigned integers of 8 bits."""
uint16: DType = DType("uint16", Kind.INTEGER)
"""Unsigned integers of 16 bits."""
uint32: DType = DType("uint32", Kind.INTEGER)
"""Unsigned integers of 32 bits."""
uint64: DType = DType("uint64", Kind.INTEGER)
"""Unsigned integers of 64 bits."""
float16: DType = DType("float16", Kind.REAL)
"""Half precision: about 3 digits, and at most 65,504."""
bfloat16: DType = _BFloat16()
"""Half precision with float32's range, and about 2 digits."""
float32: DType = DType("float32", Kind.REAL)
"""Single precision, with about 7 digits. It is the default for floats."""
float64: DType = DType("float64", Kind.REAL)
"""Double precision, with about 16 digits."""
complex64: DType = DType("complex64", Kind.COMPLEX)
"""Complex numbers whose parts are float32."""
complex128: DType = DType("complex128", Kind.COMPLEX)
"""Complex numbers whose parts are float64."""

DTypeName: TypeAlias = Literal[
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128",
]  # fmt: skip
DTypeLike: TypeAlias = DType | DTypeName | np.dtype[Any] | type[np.number[Any] | np.bool_]
"""What a `dtype` argument takes: `mt.float32`, its name, or NumPy's dtype or scalar type."""

BOOL: frozenset[DType] = frozenset({bool_})
SIGNED: frozenset[DType] = frozenset({int8, int16, int32, int64})
UNSIGNED: frozenset[DType] = frozenset({uint8, uint16, uint32, uint64})
INTEGER: frozenset[DType] = SIGNED | UNSIGNED
HALF: frozenset[DType] = frozenset({float16, bfloat16})
WIDE_REAL: frozenset[DType] = frozenset({float32, float64})
REAL: frozenset[DType] = HALF | WIDE_REAL
COMPLEX: frozenset[DType] = frozenset({complex64, complex128})
FLOATING: frozenset[DType] = REAL | COMPLEX
NUMERIC: frozenset[DType] = INTEGER | FLOATING
ORDERED: frozenset[DType] = BOOL | INTEGER | REAL
ALL: frozenset[DType] = BOOL | NUMERIC

DEFAULTS: dict[Kind, DType] = {
    Kind.BOOL: bool_,
    Kind.INTEGER: int64,
    Kind.REAL: float32,
    Kind.COMPLEX: complex64,
}
BY_NAME: dict[str, DType] = {dtype.name: dtype for dtype in ALL}
_ALSO_CALLED = {
    **{"half": "float16", "float": "float32", "double": "float64", "complex": "complex64"},
    **{"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "int": "int64", "long": "int64"},
}
_BY_NUMPY = {dtype._numpy: dtype for dtype in ALL - {bfloat16}}


def default_float() -> DType:
    """The floating dtype to use where none is given, which `set_default_dtype` changes."""
    return DEFAULTS[Kind.REAL]


def from_numpy(dtype: np.dtype[Any]) -> DType | None:
    """Our dtype for one of NumPy's, in either byte order; None if we have none."""
    return _BY_NUMPY.get(dtype) or BY_NAME.get(dtype.name)


def as_dtype(value: object, default: DType | None = None) -> DType:
    """The DType that a `dtype` argument stands for; `default` stands in for None."""
    if isinstance(value, DType):
        return value
    if value is None and default is not None:
        return default
    if found := _named_by(value):
        return found
    guess = nearest(str(getattr(value, "__name__", value)))
    cure = f"did you mean {guess!r}?" if guess else f"use one of {describe(ALL)}"
    raise DTypeError(f"{value!r} is not a dtype; {cure}")


def nearest(text: str) -> str | None:
    """The name of the dtype that some text probably means, for an error message."""
    import difflib

    names = {name: name for name in BY_NAME} | _ALSO_CALLED
    found = difflib.get_close_matches(text.rpartition(".")[2].lower(), names, 1, 0.7)
    return names[found[0]] if found else None


def _named_by(value: object) -> DType | None:
    if isinstance(value, DType):
        return value
    if isinstance(value, np.dtype):
        return from_numpy(value)
    if isinstance(value, type) and issubclass(value, np.generic | bool):
        return BY_NAME.get(value.__name__)
    return BY_NAME.get(value) if isinstance(value, str) else None


def describe(dtypes: frozenset[DType]) -> str:
    """The names of some dtypes, for an error message."""
    ordered = sorted(dtypes, key=lambda dtype: (dtype._kind, dtype.itemsize, dtype.name))
    return ", ".join(dtype.name for dtype in ordered)


def real_dtype(dtype: DType) -> DType:
    """The dtype of a complex dtype's parts; any other dtype itself."""
    return float32 if dtype is complex64 else float64 if dtype is complex128 else dtype


def complex_dtype(dtype: DType) -> DType:
    """The narrowest complex dtype that holds a floating dtype."""
    return complex128 if dtype is float64 or dtype is complex128 else complex64


def compute_dtype(dtype: DType) -> DType:
    """The dtype in which arithmetic happens: float32 for the two half-precision ones."""
    return float32 if dtype in HALF else dtype
