# Made from the source by tools/make_stubs.py.
"""Tensor: its autograd attributes, and the operators and methods that lead to the ops.

The ops are built on Tensor, so methods look them up in the root package when they are called.
"""

from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType, ModuleType
from typing import Any, Never, Self, TypeAlias, Union
import numpy as np
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.graph import Node
from minitensor.core.hooks import HookHandle
from minitensor.core.methods import Methods
from minitensor.core.spec import Array, Spec

Number: TypeAlias = bool | int | float | complex | np.number[Any] | np.bool_
Operand: TypeAlias = Union["Tensor", Array, Number]
IndexItem: TypeAlias = Union[
    int, np.integer[Any], slice, EllipsisType, "Tensor", Array, Sequence[Any], None
]
Index: TypeAlias = IndexItem | tuple[IndexItem, ...]
API_VERSIONS: tuple[str, ...] = ...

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
    __array_priority__: float = ...

    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    __hash__ = object.__hash__

    @property
    def requires_grad(self) -> bool:
        """Whether ops on this tensor are recorded, so that gradients can flow back to it."""

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None: ...
    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Start or stop recording ops on this tensor, and return it."""

    @property
    def is_leaf(self) -> bool:
        """Whether the tensor has no history before itself. Gradients collect in leaves."""

    @property
    def grad_fn(self) -> Node | None:
        """The last step of the tensor's history, whose `name` is the op's; None for a leaf."""

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has found for this tensor, if any.

        Only a leaf keeps one, unless `retain_grad` has been called.
        """

    @grad.setter
    def grad(self, value: Tensor | None) -> None: ...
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

    def retain_grad(self) -> None:
        """Have `backward` fill in `grad` although this tensor is not a leaf."""

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> HookHandle:
        """Call `hook` with each gradient of this tensor. What it returns replaces the gradient."""

    def _history(self, name: str) -> Node: ...
    def detach(self) -> Tensor:
        """A tensor over the same memory, with no history."""

    def clone(self) -> Tensor:
        """A contiguous copy, through which gradients flow."""

    def contiguous(self) -> Tensor:
        """This tensor if it is contiguous, or else a contiguous copy."""

    def astype(
        self, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
    ) -> Tensor:
        """A copy in another dtype. With `copy=False`, this tensor if it has that dtype already."""

    def to(
        self,
        target: DTypeLike | DeviceLike | None = None,
        /,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Tensor:
        """This tensor with another dtype or on another device; itself if nothing changes."""

    def to_device(self, device: DeviceLike, /, *, stream: int | None = None) -> Tensor:
        """The array API's spelling of `to(device)`."""

    def cpu(self) -> Tensor:
        """The same as `to("cpu")`."""

    def cuda(self) -> Tensor:
        """The same as `to("cuda")`."""

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType: ...
    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: dict[int, Any]) -> Self: ...
    def __getitem__(self, index: Index, /) -> Tensor:
        """The chosen elements, as in NumPy: a view for slices, and a copy for masks and lists."""

    def __setitem__(self, index: Index, value: Operand | Sequence[Any], /) -> None:
        """Overwrite the chosen elements with `value`, which is broadcast."""

    def __iter__(self) -> Iterator[Tensor]: ...
    def __contains__(self, value: Operand, /) -> bool: ...
    def copy_(self, source: Operand, /) -> Self:
        """Overwrite the elements with `source`, which is broadcast, and return this tensor."""

    def fill_(self, value: Operand, /) -> Self:
        """Set every element to `value`, and return this tensor."""

    def zero_(self) -> Self:
        """Set every element to zero, and return this tensor."""

    def __neg__(self) -> Tensor: ...
    def __pos__(self) -> Tensor: ...
    def __abs__(self) -> Tensor: ...
    def __invert__(self) -> Tensor: ...
    def __add__(self, other: Operand, /) -> Tensor: ...
    def __radd__(self, other: Operand, /) -> Tensor: ...
    def __iadd__(self, other: Operand, /) -> Self: ...
    def __sub__(self, other: Operand, /) -> Tensor: ...
    def __rsub__(self, other: Operand, /) -> Tensor: ...
    def __isub__(self, other: Operand, /) -> Self: ...
    def __mul__(self, other: Operand, /) -> Tensor: ...
    def __rmul__(self, other: Operand, /) -> Tensor: ...
    def __imul__(self, other: Operand, /) -> Self: ...
    def __truediv__(self, other: Operand, /) -> Tensor: ...
    def __rtruediv__(self, other: Operand, /) -> Tensor: ...
    def __itruediv__(self, other: Operand, /) -> Self: ...
    def __floordiv__(self, other: Operand, /) -> Tensor: ...
    def __rfloordiv__(self, other: Operand, /) -> Tensor: ...
    def __ifloordiv__(self, other: Operand, /) -> Self: ...
    def __mod__(self, other: Operand, /) -> Tensor: ...
    def __rmod__(self, other: Operand, /) -> Tensor: ...
    def __imod__(self, other: Operand, /) -> Self: ...
    def __pow__(self, other: Operand, /) -> Tensor: ...
    def __rpow__(self, other: Operand, /) -> Tensor: ...
    def __ipow__(self, other: Operand, /) -> Self: ...
    def __matmul__(self, other: Tensor | Array, /) -> Tensor: ...
    def __rmatmul__(self, other: Tensor | Array, /) -> Tensor: ...
    def __imatmul__(self, other: Tensor | Array, /) -> Self: ...
    def __and__(self, other: Operand, /) -> Tensor: ...
    def __rand__(self, other: Operand, /) -> Tensor: ...
    def __iand__(self, other: Operand, /) -> Self: ...
    def __or__(self, other: Operand, /) -> Tensor: ...
    def __ror__(self, other: Operand, /) -> Tensor: ...
    def __ior__(self, other: Operand, /) -> Self: ...
    def __xor__(self, other: Operand, /) -> Tensor: ...
    def __rxor__(self, other: Operand, /) -> Tensor: ...
    def __ixor__(self, other: Operand, /) -> Self: ...
    def __lshift__(self, other: Operand, /) -> Tensor: ...
    def __rlshift__(self, other: Operand, /) -> Tensor: ...
    def __ilshift__(self, other: Operand, /) -> Self: ...
    def __rshift__(self, other: Operand, /) -> Tensor: ...
    def __rrshift__(self, other: Operand, /) -> Tensor: ...
    def __irshift__(self, other: Operand, /) -> Self: ...
    def __lt__(self, other: Operand, /) -> Tensor: ...
    def __le__(self, other: Operand, /) -> Tensor: ...
    def __gt__(self, other: Operand, /) -> Tensor: ...
    def __ge__(self, other: Operand, /) -> Tensor: ...
    def __eq__(self, other: Operand, /) -> Tensor:  # type: ignore[override]
        ...
    def __ne__(self, other: Operand, /) -> Tensor:  # type: ignore[override]
        ...

def wrap(data: Array, spec: Spec) -> Tensor:
    """A tensor, with no history, over an array that `spec` describes."""

def sort_target(
    target: Any, device: DeviceLike | None, dtype: DTypeLike | None
) -> tuple[Device | None, DTypeLike | None]:
    """The device and the dtype that the arguments of a `to` method ask for."""

def _refuse_target(target: str) -> Never: ...
def _warn_of_no_grad(node: Node) -> None: ...
def _comparable(other: object) -> bool: ...
def _rebuild(
    cls: type[Tensor], data: object, requires_grad: bool, grad: Tensor | None, device: DeviceLike
) -> Any:
    """A leaf with its own copy of the values. Pickles name this function."""
