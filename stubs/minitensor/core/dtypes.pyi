# Made from the source by tools/make_stubs.py.
"""The fifteen data types."""

import enum
from typing import Any, Literal, TypeAlias
import numpy as np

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

    __slots__ = ("__hash__", "_kind", "_numpy", "itemsize", "name")
    name: str
    'Such as "float32".'
    itemsize: int
    "The bytes that one element takes."
    _kind: Kind
    _numpy: np.dtype[Any]

    def __init__(self, name: str, kind: Kind) -> None: ...
    def _hash_as(self, model: object) -> None: ...
    def __eq__(self, other: object) -> bool: ...
    def __repr__(self) -> str: ...
    def __str__(self) -> str: ...
    def __reduce__(self) -> tuple[object, ...]: ...

class _BFloat16(DType):
    """NumPy gets this dtype from ml_dtypes, which is slow to import, so it loads on first use."""

    __slots__ = ()

    def __init__(self) -> None: ...
    def __getattr__(self, name: str) -> np.dtype[Any]: ...

bool_: DType = ...
"True or false, in one byte."
int8: DType = ...
"Signed integers of 8 bits."
int16: DType = ...
"Signed integers of 16 bits."
int32: DType = ...
"Signed integers of 32 bits."
int64: DType = ...
"Signed integers of 64 bits. It is the default for integers."
uint8: DType = ...
"Unsigned integers of 8 bits."
uint16: DType = ...
"Unsigned integers of 16 bits."
uint32: DType = ...
"Unsigned integers of 32 bits."
uint64: DType = ...
"Unsigned integers of 64 bits."
float16: DType = ...
"Half precision: about 3 digits, and at most 65,504."
bfloat16: DType = ...
"Half precision with float32's range, and about 2 digits."
float32: DType = ...
"Single precision, with about 7 digits. It is the default for floats."
float64: DType = ...
"Double precision, with about 16 digits."
complex64: DType = ...
"Complex numbers whose parts are float32."
complex128: DType = ...
"Complex numbers whose parts are float64."
DTypeName: TypeAlias = Literal[
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
DTypeLike: TypeAlias = DType | DTypeName | np.dtype[Any] | type[np.number[Any] | np.bool_]
"What a `dtype` argument takes: `mt.float32`, its name, or NumPy's dtype or scalar type."
BOOL: frozenset[DType] = ...
SIGNED: frozenset[DType] = ...
UNSIGNED: frozenset[DType] = ...
INTEGER: frozenset[DType] = ...
HALF: frozenset[DType] = ...
WIDE_REAL: frozenset[DType] = ...
REAL: frozenset[DType] = ...
COMPLEX: frozenset[DType] = ...
FLOATING: frozenset[DType] = ...
NUMERIC: frozenset[DType] = ...
ORDERED: frozenset[DType] = ...
ALL: frozenset[DType] = ...
DEFAULTS: dict[Kind, DType] = ...
BY_NAME: dict[str, DType] = ...

def default_float() -> DType:
    """The floating dtype to use where none is given, which `set_default_dtype` changes."""

def from_numpy(dtype: np.dtype[Any]) -> DType | None:
    """Our dtype for one of NumPy's, in either byte order; None if we have none."""

def as_dtype(value: object, default: DType | None = None) -> DType:
    """The DType that a `dtype` argument stands for; `default` stands in for None."""

def nearest(text: str) -> str | None:
    """The name of the dtype that some text probably means, for an error message."""

def _named_by(value: object) -> DType | None: ...
def describe(dtypes: frozenset[DType]) -> str:
    """The names of some dtypes, for an error message."""

def real_dtype(dtype: DType) -> DType:
    """The dtype of a complex dtype's parts; any other dtype itself."""

def complex_dtype(dtype: DType) -> DType:
    """The narrowest complex dtype that holds a floating dtype."""

def compute_dtype(dtype: DType) -> DType:
    """The dtype in which arithmetic happens: float32 for the two half-precision ones."""
