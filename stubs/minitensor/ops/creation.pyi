# Made from the source by tools/make_stubs.py.
"""Making tensors."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType, DTypeLike, Kind
from minitensor.core.op import Elementwise, Transform
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Number, Tensor
from minitensor.scalar_math import Scalar

def finished(x: Tensor, device: DeviceLike | None, requires_grad: bool) -> Tensor:
    """A new tensor with the options that all creation functions share."""

def tensor(
    data: object,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A new tensor, with no history, holding a copy of `data`.

    Python values give bool, int64, float32 or complex64; arrays and tensors keep their dtype.

    >>> mt.tensor([[1, 2], [3, 4]], dtype="float64")
    tensor([[1., 2.],
            [3., 4.]], shape=(2, 2), dtype=float64)
    """

def asarray(
    obj: object,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Tensor:
    """`obj` as a tensor, sharing its memory where that can be done. A tensor keeps its history.

    `copy=True` always copies, and `copy=False` raises ValueError if a copy would be needed.
    """

def _with_history(obj: object, dtype: DType | None, copy: bool | None) -> Tensor | None:
    """What is a tensor already, or a list of some that require grad; None for plain data."""

def from_dlpack(
    x: object, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor, with no history, over the memory of another library's array."""

class Generate(Elementwise):
    """A new tensor whose values come from their positions and from some 0-d operands."""

    shape: Shape
    dtype: DType
    device: Device
    transforms: ClassVar[tuple[Transform, ...]] = ...

    def infer(self, dtype: DType, *operands: Spec) -> Spec: ...
    def result_device(self, device: Device) -> Device: ...
    def positions(self) -> Array: ...

class Full(Generate):
    @property
    def best_in_numpy(self) -> bool:  # type: ignore[override]
        """Until it is large enough for several threads to pay."""

    @staticmethod
    def scalar(position: Scalar, value: Scalar) -> Scalar: ...
    def fixed_dtype(self) -> DType: ...
    def numpy_into(self, value: Array, out: Array) -> None: ...

def full(
    shape: ShapeLike,
    fill_value: Number | Tensor,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor with one value everywhere. Its dtype is by default that of the value's kind."""

def _filled(
    shape: Shape, value: Number, dtype: DTypeLike | None, device: DeviceLike | None, tracked: bool
) -> Tensor: ...
@planned
def _filling(shape: Shape, dtype: DType | None, device: Device | None) -> Full: ...
def empty(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor whose values are not set. The shape is a tuple or separate integers."""

def zeros(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor of zeros, float32 by default. The shape is a tuple or separate integers."""

def ones(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor of ones, float32 by default. The shape is a tuple or separate integers."""

def options_like(
    name: str, x: Tensor, dtype: DTypeLike | None, device: DeviceLike | None
) -> dict[str, Any]: ...
def empty_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """An uninitialised tensor with the shape of `x`, and by default its dtype and device."""

def zeros_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Zeros with the shape of `x`, and by default its dtype and device."""

def ones_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Ones with the shape of `x`, and by default its dtype and device."""

def full_like(
    x: Tensor,
    /,
    fill_value: Number | Tensor,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """One value everywhere, with the shape of `x`, and by default its dtype and device."""

def plain_numbers(name: str, *values: Any) -> tuple[list[Any], Kind]:
    """Arguments as Python numbers, and the highest of their kinds."""

def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A matrix with ones on the k-th diagonal and zeros elsewhere."""

def meshgrid(*arrays: Tensor, indexing: Literal["xy", "ij"] = "xy") -> tuple[Tensor, ...]:
    """Coordinate grids from vectors. With "xy" the first two axes are swapped, as for a plot."""

def _triangle(
    name: str, x: Tensor, k: int, is_inside: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """`is_inside` compares each column with that in which its row meets the k-th diagonal."""

def tril(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros above its k-th diagonal."""

def triu(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros below its k-th diagonal."""
