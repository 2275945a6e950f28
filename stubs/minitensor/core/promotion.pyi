# Made from the source by tools/make_stubs.py.
"""Type promotion: the one dtype in which a mixed op computes."""

import enum
from collections.abc import Iterable
from minitensor.core.dtypes import DType, Kind

PYTHON_KINDS: dict[type, Kind] = ...

class Promote(enum.Enum):
    """How an op finds its dtype from the operands that take part in promotion."""

    COMMON = "the common dtype"
    TO_FLOAT = "the common dtype, with integers as the default float"

def scalar_kind(scalar_type: type) -> Kind | None:
    """The kind of a Python or NumPy scalar type, or None if it is not a number's type."""

def promote_pair(a: DType, b: DType) -> DType:
    """The dtype that two tensors promote to."""

def promote(operands: Iterable[DType | Kind], rule: Promote = Promote.COMMON) -> DType:
    """The dtype for a mix of tensors (given by dtype) and scalars (given by kind)."""
