"""Making tensors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

import minitensor as mt
from minitensor.core import convert, dlpack, dtypes
from minitensor.core.devices import CPU, Device, DeviceLike, as_device
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, DTypeLike, Kind, as_dtype
from minitensor.core.errors import AutogradError, DTypeError, ShapeError
from minitensor.core.memory import allocator
from minitensor.core.op import Elementwise, Transform
from minitensor.core.plan import planned
from minitensor.core.promotion import scalar_kind
from minitensor.core.shapes import Shape, ShapeLike, as_int, as_ints, spread
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Number, Tensor, wrap
from minitensor.core.watching import made
from minitensor.ops.slices import diagonal
from minitensor.ops.sorting import ValuesAndIndices
from minitensor.ops.views import matrices
from minitensor.scalar_math import Scalar


def finished(x: Tensor, device: DeviceLike | None, requires_grad: bool) -> Tensor:
    """A new tensor with the options that all creation functions share."""
    x = x if device is None else mt.astype(x, x._spec.dtype, copy=False, device=device)
    return x.requires_grad_() if requires_grad else x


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
    wanted = None if dtype is None else as_dtype(dtype)
    if isinstance(data, Tensor):
        result = mt.astype(data.detach(), wanted or data.dtype, device=device)
    else:
        result = convert.from_data("tensor", data, wanted, True)
    return finished(result, device, requires_grad)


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
    wanted = None if dtype is None else as_dtype(dtype)
    if type(obj) is np.ndarray or (x := _with_history(obj, wanted, copy)) is None:
        x, copy = convert.from_data("asarray", obj, wanted, copy), copy and None
        if device is None:
            return x
    spec = x._spec
    changes = (wanted is not None and wanted is not spec.dtype) or (
        device is not None and as_device(device) is not spec.device
    )
    if copy is False and changes:
        raise ValueError(
            f"asarray: this dtype or device needs a copy of a {spec} tensor, but copy=False"
        )
    return (
        mt.astype(x, wanted or spec.dtype, copy=bool(copy), device=device) if changes or copy else x
    )


def _with_history(obj: object, dtype: DType | None, copy: bool | None) -> Tensor | None:
    """What is a tensor already, or a list of some that require grad; None for plain data."""
    if isinstance(obj, Tensor):
        return obj
    if isinstance(obj, ValuesAndIndices):  # from a caller that expects NumPy's median, perhaps
        raise DTypeError("asarray: got a pair of values and indices; take its `values`")
    return None if copy is False else convert.with_history("asarray", obj, dtype)


def from_dlpack(
    x: object, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor, with no history, over the memory of another library's array."""
    if not hasattr(x, "__dlpack__"):
        is_capsule = type(x).__name__ == "PyCapsule"
        cure = "pass the array itself, without to_dlpack" if is_capsule else "try mt.asarray"
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__; {cure}")
    if not isinstance(x, Tensor | np.ndarray):
        x = dlpack.consume(x, copy and None)
    return asarray(x.detach() if isinstance(x, Tensor) else x, device=device, copy=copy)


class Generate(Elementwise):
    """A new tensor whose values come from their positions and from some 0-d operands."""

    shape: Shape
    dtype: DType
    device: Device

    transforms: ClassVar[tuple[Transform, ...]] = (Transform.NONE,)
    positional = True
    differentiable = False

    def infer(self, dtype: DType, *operands: Spec) -> Spec:
        return dense(self.shape, self.dtype)

    def result_device(self, device: Device) -> Device:
        return self.device

    def positions(self) -> Array:
        return np.arange(math.prod(self.shape), dtype=np.uint64)


class Full(Generate):
    computes = may_warn = False
    transforms = (Transform.CAST,)

    @property
    def best_in_numpy(self) -> bool:  # type: ignore[override]
        """Until it is large enough for several threads to pay."""
        return math.prod(self.shape) * self.dtype.itemsize < 1 << 21

    @staticmethod
    def scalar(position: Scalar, value: Scalar) -> Scalar:
        return value

    def fixed_dtype(self) -> DType:
        return self.dtype

    def numpy_into(self, value: Array, out: Array) -> None:
        if out.size < 4096 or any(value.tobytes()):
            out[...] = value
        else:
            out.view(np.uint8).fill(0)  # several times as fast


def full(
    shape: ShapeLike,
    fill_value: Number | Tensor,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor with one value everywhere. Its dtype is by default that of the value's kind."""
    wanted = None if dtype is None else as_dtype(dtype)
    if not isinstance(fill_value, Tensor):
        wanted = convert.number_spec("full", type(fill_value), wanted).dtype
        return _filled(as_ints("full", shape), fill_value, wanted, device, requires_grad)
    if fill_value.ndim:
        raise ShapeError(f"full: the value must be 0-d, not of shape {fill_value.shape}")
    result = mt.astype(mt.broadcast_to(fill_value, shape), wanted or fill_value.dtype)
    return finished(result, device, requires_grad)


def _filled(
    shape: Shape, value: Number, dtype: DTypeLike | None, device: DeviceLike | None, tracked: bool
) -> Tensor:
    dtype = None if dtype is None else as_dtype(dtype)
    place = None if device is None or device is CPU else as_device(device)
    x = apply(_filling(shape, dtype, place), value)
    return x.requires_grad_() if tracked else x


@planned
def _filling(shape: Shape, dtype: DType | None, device: Device | None) -> Full:
    return Full(shape, dtype or dtypes.default_float(), device or CPU)


def empty(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor whose values are not set. The shape is a tuple or separate integers."""
    spec = dense(spread("empty", (shape, *lengths)), as_dtype(dtype, dtypes.default_float()))
    if spec.dtype is dtypes.bool_:  # stray bytes are not valid booleans
        return zeros(spec.shape, dtype=spec.dtype, device=device, requires_grad=requires_grad)
    spec = spec.on(as_device(device))
    return finished(made(wrap(allocator(spec)(), spec), False), None, requires_grad)


def zeros(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor of zeros, float32 by default. The shape is a tuple or separate integers."""
    shape = as_ints("zeros", (shape, *lengths) if lengths else shape)
    return _filled(shape, False, dtype, device, requires_grad)


def ones(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor of ones, float32 by default. The shape is a tuple or separate integers."""
    shape = as_ints("ones", (shape, *lengths) if lengths else shape)
    return _filled(shape, True, dtype, device, requires_grad)


def options_like(
    name: str, x: Tensor, dtype: DTypeLike | None, device: DeviceLike | None
) -> dict[str, Any]:
    like = as_tensor(name, x)._spec
    dtype = as_dtype(dtype, like.dtype)
    return {"shape": like.shape, "dtype": dtype, "device": device or like.device}


def empty_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """An uninitialised tensor with the shape of `x`, and by default its dtype and device."""
    return empty(**options_like("empty_like", x, dtype, device), requires_grad=requires_grad)


def zeros_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Zeros with the shape of `x`, and by default its dtype and device."""
    like = as_tensor("zeros_like", x)._spec
    dtype = like.dtype if dtype is None else dtype
    return _filled(like.shape, False, dtype, device or like.device, requires_grad)


def ones_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Ones with the shape of `x`, and by default its dtype and device."""
    like = as_tensor("ones_like", x)._spec
    dtype = like.dtype if dtype is None else dtype
    return _filled(like.shape, True, dtype, device or like.device, requires_grad)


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
    return full(
        **options_like("full_like", x, dtype, device),
        fill_value=fill_value,
        requires_grad=requires_grad,
    )


def plain_numbers(name: str, *values: Any) -> tuple[list[Any], Kind]:
    """Arguments as Python numbers, and the highest of their kinds."""
    if any(isinstance(x, Tensor) and x.requires_grad for x in values):
        raise AutogradError(
            f"{name}: its bounds get no gradient; scale and shift a fixed range instead"
        )
    numbers = [x.item() if isinstance(x, Tensor | np.generic) else x for x in values]
    kinds = [scalar_kind(type(x)) for x in numbers]
    if None in kinds:
        raise DTypeError(f"{name}: expected numbers, got {values}")
    return numbers, max(kind for kind in kinds if kind is not None)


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
    result = zeros(n_rows, n_rows if n_cols is None else n_cols, dtype=dtype, device=device)
    diagonal(result, offset=k).fill_(True)
    return finished(result, device, requires_grad)


def meshgrid(*arrays: Tensor, indexing: Literal["xy", "ij"] = "xy") -> tuple[Tensor, ...]:
    """Coordinate grids from vectors. With "xy" the first two axes are swapped, as for a plot."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    vectors = [as_tensor("meshgrid", x) for x in arrays]
    if any(x.ndim > 1 for x in vectors):
        raise ShapeError(f"meshgrid: expected vectors, got shapes {[x.shape for x in vectors]}")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = [
        x.reshape([x.size if other == axis else 1 for other in range(len(axes))])
        for x, axis in zip(vectors, axes, strict=True)
    ]
    return tuple(x.clone() for x in mt.broadcast_arrays(*lines))


def _triangle(
    name: str, x: Tensor, k: int, is_inside: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """`is_inside` compares each column with that in which its row meets the k-th diagonal."""
    like = matrices(name, x)._spec
    (rows, columns), device = like.shape[-2:], like.device
    k = max(-rows, min(as_int(name, k), columns))
    meets = mt.arange(k, k + rows, device=device).reshape(rows, 1)
    return mt.where(is_inside(mt.arange(columns, device=device), meets), x, False)


def tril(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros above its k-th diagonal."""
    return _triangle("tril", x, k, mt.less_equal)


def triu(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros below its k-th diagonal."""
    return _triangle("triu", x, k, mt.greater_equal)
