"""Tensor: its autograd attributes, and the operators and methods that lead to the ops.

The ops are built on Tensor, so methods look them up in the root package when they are called.
"""

from __future__ import annotations

import copy
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType, ModuleType
from typing import Any, Never, Self, TypeAlias, Union

import numpy as np

import minitensor as mt
from minitensor.core import dlpack, dtypes, graph, numpy_protocols
from minitensor.core.devices import Device, DeviceLike, as_device
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.errors import AutogradError, DeviceError, DTypeError, ShapeError, not_a_tensor
from minitensor.core.graph import LEAF, Node, node_of
from minitensor.core.hooks import HookHandle
from minitensor.core.methods import Methods
from minitensor.core.modes import active, note_made
from minitensor.core.spec import Array, Spec
from minitensor.core.watching import observer, opaque, users_frame

Number: TypeAlias = bool | int | float | complex | np.number[Any] | np.bool_
Operand: TypeAlias = Union["Tensor", Array, Number]
IndexItem: TypeAlias = Union[
    int, np.integer[Any], slice, EllipsisType, "Tensor", Array, Sequence[Any], None
]
Index: TypeAlias = IndexItem | tuple[IndexItem, ...]

API_VERSIONS: tuple[str, ...] = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Tensor(Methods):
    """An n-dimensional array that can record its history for autograd.

    Make one with `mt.tensor`, `mt.asarray` or a creation function. A method does what the
    function of the same name does.

    >>> x = mt.tensor([1.0, 2.0], requires_grad=True)
    >>> (x * x).sum().backward()
    >>> x.grad
    tensor([2., 4.], shape=(2,), dtype=float32)
    """

    __slots__ = ()

    # The operators of masked arrays and sparse matrices then give way to ours.
    __array_priority__: float = 1000.0

    def __init__(self, *args: Never, **kwargs: Never) -> None:
        raise TypeError("make a tensor with mt.tensor(data) or mt.asarray(data)")

    __hash__ = object.__hash__  # by identity, although == compares elements

    # Autograd

    @property
    def requires_grad(self) -> bool:
        """Whether ops on this tensor are recorded, so that gradients can flow back to it."""
        return self._tracked and node_of(self) is not None

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        self.requires_grad_(value)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Start or stop recording ops on this tensor, and return it."""
        if watching := observer.get():
            watching.consult(self)
        if bool(requires_grad) == self.requires_grad:
            return self
        if not self.is_leaf:
            raise AutogradError("requires_grad_: this tensor is an op's result; use detach()")
        if requires_grad and self.dtype not in dtypes.FLOATING:
            raise DTypeError(f"requires_grad: {self.dtype} has no gradient; cast to a float dtype")
        # A leaf keeps its one node while it is frozen, and with it its hooks and pending graphs.
        node = self._node or getattr(self, "_frozen", None) or Node(LEAF, self._spec, ())
        node.spec, node.holder = self._spec, weakref.ref(self) if requires_grad else None
        self._base, self._frozen = None, node
        graph.attach(self, node if requires_grad else None)
        return self

    @property
    def is_leaf(self) -> bool:
        """Whether the tensor has no history before itself. Gradients collect in leaves."""
        return self.grad_fn is None

    @property
    def grad_fn(self) -> Node | None:
        """The last step of the tensor's history, whose `name` is the op's; None for a leaf."""
        node = node_of(self)
        return None if node is None or node.op is LEAF else node

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has found for this tensor, if any.

        Only a leaf keeps one, unless `retain_grad` has been called.
        """
        if watching := observer.get():
            watching.grad(self, True)
        if self._grad is None and (node := self._node) and not node.holder and node.op is not LEAF:
            _warn_of_no_grad(node)
        return self._grad

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        if value is not None:
            if not isinstance(value, Tensor):
                raise TypeError(f"grad: expected a tensor or None, got {not_a_tensor(type(value))}")
            if value.shape != self.shape:
                raise ShapeError(f"grad has shape {value.shape}, but the tensor has {self.shape}")
            if value.device is not self.device:
                raise DeviceError(f"grad is on {value.device}, but the tensor on {self.device}")
            if value.dtype is not self.dtype:
                raise DTypeError(f"grad is {value.dtype}; cast it with astype(mt.{self.dtype})")
        if watching := observer.get():
            watching.grad(self, False)
        self._grad = value

    def backward(
        self,
        gradient: Tensor | None = None,
        *,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add this tensor's gradient with respect to each leaf to that leaf's `grad`.

        Anything but one real number needs `gradient`, the gradient with respect to itself.
        """
        mt.autograd.backward(self, [gradient], retain_graph, create_graph, inputs=inputs)

    def retain_grad(self) -> None:
        """Have `backward` fill in `grad` although this tensor is not a leaf."""
        self._history("retain_grad").holder = weakref.ref(self)

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> HookHandle:
        """Call `hook` with each gradient of this tensor. What it returns replaces the gradient."""
        node = self._history("register_hook")
        node.hooks = {} if node.hooks is None else node.hooks
        return HookHandle(node.hooks, hook)

    def _history(self, name: str) -> Node:
        node = node_of(self)
        if node is None:
            raise AutogradError(
                f"{name}: the tensor does not require grad; compute it, outside no_grad, from a "
                "tensor made with requires_grad=True. History is lost in item(), argmax, a "
                "comparison and mt.tensor(tensors), for which write mt.stack. Under no_grad, "
                "`w = w - step` loses it too; write `w -= step`"
            )
        return node

    def detach(self) -> Tensor:
        """A tensor over the same memory, with no history."""
        out = wrap(self._data, self._spec)
        out._version = graph.version_of(self)
        return out

    # Copies and conversions

    def clone(self) -> Tensor:
        """A contiguous copy, through which gradients flow."""
        return mt.astype(self, self._spec.dtype)

    def contiguous(self) -> Tensor:
        """This tensor if it is contiguous, or else a contiguous copy."""
        return self if self._spec.contiguous else self.clone()

    def astype(
        self, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
    ) -> Tensor:
        """A copy in another dtype. With `copy=False`, this tensor if it has that dtype already."""
        return mt.astype(self, dtype, copy=copy, device=device)

    def to(
        self,
        target: DTypeLike | DeviceLike | None = None,
        /,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Tensor:
        """This tensor with another dtype or on another device; itself if nothing changes."""
        if isinstance(target, DType) and dtype is None:
            dtype = target
        else:
            device, dtype = sort_target(target, device, dtype)
        return mt.astype(
            self, self._spec.dtype if dtype is None else dtype, copy=False, device=device
        )

    def to_device(self, device: DeviceLike, /, *, stream: int | None = None) -> Tensor:
        """The array API's spelling of `to(device)`."""
        if stream is not None:
            raise ValueError("to_device: minitensor runs on the default stream only")
        return self.to(device=device)

    def cpu(self) -> Tensor:
        """The same as `to("cpu")`."""
        return self.to("cpu")

    def cuda(self) -> Tensor:
        """The same as `to("cuda")`."""
        return self.to("cuda")

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"array API version {api_version!r} is not one of {API_VERSIONS}")
        return mt

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        self._check_whole("__dlpack__")
        numpy_protocols.check_unrecorded("__dlpack__", self, BufferError)
        if self.device == "cpu":
            options = {"stream": stream, "dl_device": dl_device, "copy": copy}
            return dlpack.export(self.numpy(), max_version=max_version, **options)
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if copy is False or tuple(dl_device) != (1, 0):
                raise BufferError(f"a tensor on {self.device} cannot be shared with {dl_device}")
            return dlpack.of_a_copy(self.detach().cpu().__dlpack__(max_version=max_version))
        opaque("another library's access to a tensor")
        array: Any = self._data
        is_writable = array.writeable and not node_of(self)
        # Before version 1 there is no way to say that memory is read-only.
        shareable = is_writable or (max_version or (0,))[0] >= 1
        shareable &= min(self._spec.strides, default=0) >= 0
        if copy is False and not shareable:
            raise BufferError("a reversed or read-only tensor needs a copy here, but copy=False")
        if shareable and not copy:
            return dlpack.export_from_device(array, stream, max_version, writable=is_writable)
        array = self.detach().clone()._data
        return dlpack.of_a_copy(dlpack.export_from_device(array, stream, max_version))

    def __reduce__(self) -> tuple[Any, ...]:
        leaf = type(self), self._on_host(), self.requires_grad, self._grad, str(self.device)
        return _rebuild, leaf, vars(self) or None

    def __copy__(self) -> Self:
        return self.__deepcopy__({})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        grad = copy.deepcopy(self._grad, memo)
        result: Self = _rebuild(type(self), self, self.requires_grad, grad, self.device)
        memo[id(self)] = result  # an attribute may lead back to the tensor
        vars(result).update(copy.deepcopy(vars(self), memo))
        return result

    # Reading and writing elements

    def __getitem__(self, index: Index, /) -> Tensor:
        """The chosen elements, as in NumPy: a view for slices, and a copy for masks and lists."""
        return mt.ops.indexing.read(self, index)

    def __setitem__(self, index: Index, value: Operand | Sequence[Any], /) -> None:
        """Overwrite the chosen elements with `value`, which is broadcast."""
        mt.ops.indexing.write(self, index, value)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, value: Operand, /) -> bool:
        return bool(mt.any(self == value))

    def copy_(self, source: Operand, /) -> Self:
        """Overwrite the elements with `source`, which is broadcast, and return this tensor."""
        mt.ops.writing.assign("copy_", self, source)
        return self

    def fill_(self, value: Operand, /) -> Self:
        """Set every element to `value`, and return this tensor."""
        mt.ops.writing.assign("fill_", self, value)
        return self

    def zero_(self) -> Self:
        """Set every element to zero, and return this tensor."""
        mt.ops.writing.assign("zero_", self, False)
        return self

    # Operators

    def __neg__(self) -> Tensor:
        return mt.negative(self)

    def __pos__(self) -> Tensor:
        return mt.positive(self)

    def __abs__(self) -> Tensor:
        return mt.abs(self)

    def __invert__(self) -> Tensor:
        return mt.bitwise_invert(self)

    def __add__(self, other: Operand, /) -> Tensor:
        return mt.add(self, other)

    def __radd__(self, other: Operand, /) -> Tensor:
        return mt.add(other, self)

    def __iadd__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("add", self, other)

    def __sub__(self, other: Operand, /) -> Tensor:
        return mt.subtract(self, other)

    def __rsub__(self, other: Operand, /) -> Tensor:
        return mt.subtract(other, self)

    def __isub__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("subtract", self, other)

    def __mul__(self, other: Operand, /) -> Tensor:
        return mt.multiply(self, other)

    def __rmul__(self, other: Operand, /) -> Tensor:
        return mt.multiply(other, self)

    def __imul__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("multiply", self, other)

    def __truediv__(self, other: Operand, /) -> Tensor:
        return mt.divide(self, other)

    def __rtruediv__(self, other: Operand, /) -> Tensor:
        return mt.divide(other, self)

    def __itruediv__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("divide", self, other)

    def __floordiv__(self, other: Operand, /) -> Tensor:
        return mt.floor_divide(self, other)

    def __rfloordiv__(self, other: Operand, /) -> Tensor:
        return mt.floor_divide(other, self)

    def __ifloordiv__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("floor_divide", self, other)

    def __mod__(self, other: Operand, /) -> Tensor:
        return mt.remainder(self, other)

    def __rmod__(self, other: Operand, /) -> Tensor:
        return mt.remainder(other, self)

    def __imod__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("remainder", self, other)

    def __pow__(self, other: Operand, /) -> Tensor:
        return mt.pow(self, other)

    def __rpow__(self, other: Operand, /) -> Tensor:
        return mt.pow(other, self)

    def __ipow__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("pow", self, other)

    def __matmul__(self, other: Tensor | Array, /) -> Tensor:
        return mt.matmul(self, other)

    def __rmatmul__(self, other: Tensor | Array, /) -> Tensor:
        return mt.matmul(other, self)

    def __imatmul__(self, other: Tensor | Array, /) -> Self:
        return mt.ops.writing.update("matmul", self, other)

    def __and__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_and(self, other)

    def __rand__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_and(other, self)

    def __iand__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("bitwise_and", self, other)

    def __or__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_or(self, other)

    def __ror__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_or(other, self)

    def __ior__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("bitwise_or", self, other)

    def __xor__(self, other: Operand, /) -> Tensor:
        if self._spec.dtype in dtypes.FLOATING:
            raise DTypeError(f"bitwise_xor: {self.dtype} is not supported; a power is x ** y")
        return mt.bitwise_xor(self, other)

    def __rxor__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_xor(other, self)

    def __ixor__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("bitwise_xor", self, other)

    def __lshift__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_left_shift(self, other)

    def __rlshift__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_left_shift(other, self)

    def __ilshift__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("bitwise_left_shift", self, other)

    def __rshift__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_right_shift(self, other)

    def __rrshift__(self, other: Operand, /) -> Tensor:
        return mt.bitwise_right_shift(other, self)

    def __irshift__(self, other: Operand, /) -> Self:
        return mt.ops.writing.update("bitwise_right_shift", self, other)

    def __lt__(self, other: Operand, /) -> Tensor:
        return mt.less(self, other)

    def __le__(self, other: Operand, /) -> Tensor:
        return mt.less_equal(self, other)

    def __gt__(self, other: Operand, /) -> Tensor:
        return mt.greater(self, other)

    def __ge__(self, other: Operand, /) -> Tensor:
        return mt.greater_equal(self, other)

    def __eq__(self, other: Operand, /) -> Tensor:  # type: ignore[override]
        return mt.equal(self, other) if _comparable(other) else NotImplemented

    def __ne__(self, other: Operand, /) -> Tensor:  # type: ignore[override]
        return mt.not_equal(self, other) if _comparable(other) else NotImplemented


_new = object.__new__


def wrap(data: Array, spec: Spec) -> Tensor:
    """A tensor, with no history, over an array that `spec` describes."""
    x = _new(Tensor)
    x._data = data
    x._spec = spec
    x._version = x._node = x._base = x._grad = None
    x._tracked = False
    if active:
        note_made(x)
    return x


def sort_target(
    target: Any, device: DeviceLike | None, dtype: DTypeLike | None
) -> tuple[Device | None, DTypeLike | None]:
    """The device and the dtype that the arguments of a `to` method ask for."""
    if isinstance(target, Tensor):
        raise DTypeError("to: got a tensor; to match it, write to(other.device, other.dtype)")
    if isinstance(target, Device) or (isinstance(target, str) and target not in dtypes.BY_NAME):
        if device is not None:
            raise TypeError("to: got two devices")
        if isinstance(target, str) and not target.startswith(("cpu", "cuda")):
            _refuse_target(target)
        device = target
    elif target is not None:
        if dtype is not None:
            raise TypeError("to: got two dtypes")
        dtype = target
    return (
        None if device is None else as_device(device),
        None if dtype is None else dtypes.as_dtype(dtype),
    )


def _refuse_target(target: str) -> Never:
    if guess := dtypes.nearest(target):
        raise DTypeError(f"to: {target!r} is not a dtype; did you mean {guess!r}?")
    raise DeviceError(
        f"to: {target!r} is not a device, such as 'cpu', 'cuda' or 'cuda:1', or a dtype, such as "
        "'float32'"
    )


def _warn_of_no_grad(node: Node) -> None:
    warnings.warn(
        f"grad: this tensor is the result of {node.name}, not a leaf, so backward leaves its grad "
        "None. To update a weight, write `w -= lr * w.grad` inside `with mt.no_grad():`, since "
        "`w = w - ...` makes a new tensor. To make a leaf, call detach().requires_grad_(). To see "
        "the gradient of a result, call its retain_grad() before backward",
        stacklevel=users_frame()[1],
    )


def _comparable(other: object) -> bool:
    # A list is let through to get its error; anything else, such as None, is just unequal.
    return isinstance(other, (Tensor, int, float, np.ndarray, np.generic, complex, list, tuple))


def _rebuild(
    cls: type[Tensor], data: object, requires_grad: bool, grad: Tensor | None, device: DeviceLike
) -> Any:
    """A leaf with its own copy of the values. Pickles name this function."""
    values = mt.tensor(data, device=device)
    x = _new(cls)
    for slot in ("_data", "_spec", "_version", "_node", "_base", "_tracked"):
        setattr(x, slot, getattr(values, slot))
    x.requires_grad_(requires_grad)
    x._grad = grad
    return x
