# Made from the source by tools/make_stubs.py.
"""Casts, and questions about dtypes."""

from collections.abc import Callable
from typing import NamedTuple
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType, DTypeLike, Kind
from minitensor.core.op import Elementwise, Gradients, Op
from minitensor.core.plan import planned
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.scalar_math import Scalar

KINDS: dict[str, frozenset[DType]] = ...

def _truncate(x: Scalar) -> Scalar:
    """Towards zero, then wrapping like any integer; 0 for what has no 64-bit integer."""

class Cast(Elementwise):
    """A contiguous copy in some dtype. The dispatcher's own transforms use it too."""

    dtype: DType

    def formula(self, dtype: DType) -> Scalar: ...
    def numpy(self, x: Array) -> Array: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def result_dtype(self, dtype: DType) -> DType: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Move(Op):
    """A contiguous copy on another device."""

    device: Device

    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def result_device(self, device: Device) -> Device: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def astype(
    x: Tensor, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Tensor:
    """A copy in another dtype; with `copy=False`, `x` itself if it has that dtype already.

    Floats truncate towards zero to become integers, and integers wrap. NaN and the infinities
    become 0.

    >>> mt.astype(mt.tensor([1.9, -1.9]), mt.int32)
    tensor([ 1, -1], shape=(2,), dtype=int32)
    """

@planned
def _casting(source: DType, target: DType) -> Cast: ...
def _dtype_of(x: object) -> DType: ...
def result_type(*arrays_and_dtypes: Operand | DTypeLike) -> DType:
    """The dtype that an arithmetic op on such operands would have.

    >>> mt.result_type(mt.int64, mt.float16, 1.0)
    minitensor.float16
    """

@planned
def _promoted(*given: DType | Kind) -> DType: ...
def can_cast(from_: DTypeLike | Tensor, to: DTypeLike, /) -> bool:
    """Whether promotion takes the first dtype to the second."""

def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether a dtype is a given one, or of a kind such as "integral" or "real floating"."""

class FloatInfo(NamedTuple):
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType

def finfo(type: DTypeLike | Tensor, /) -> FloatInfo:
    """The limits of a floating dtype, or of a complex dtype's parts."""

def _float_limits(dtype: DType) -> FloatInfo: ...
def iinfo(type: DTypeLike | Tensor, /) -> IntegerInfo:
    """The limits of an integer dtype."""

def _integer_limits(dtype: DType) -> IntegerInfo: ...
