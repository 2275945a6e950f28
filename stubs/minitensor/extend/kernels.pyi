# Made from the source by tools/make_stubs.py.
"""Making an op of a user's kernel, in the form that the built-in ones have."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar, overload
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Gradients, Op, Transform
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.extend.declarations import Declaration, Size
from minitensor.extend.launching import Written
from minitensor.extend.rules import GradientRule
from minitensor.machinery.signatures import Parameter

_Result = TypeVar("_Result", Tensor, tuple[Tensor, ...])
_Kernel: TypeAlias = Callable[..., None]
_Place: TypeAlias = Literal["cpu", "cuda"]

class _UserOp(Op):
    numbers: tuple[tuple[str, Any], ...]
    text: str
    declared: ClassVar[Declaration]
    rule: ClassVar[Any]
    written: ClassVar[dict[str, Written]]

    def transform_of(self, index: int) -> Transform: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...
    def result_device(self, device: Device) -> Device: ...
    def fault(self, *arrays: Array) -> Exception: ...
    def vjp(self, grad: Any, out: Any, *operands: Tensor) -> Gradients: ...

class KernelFunction(Generic[_Result]):
    """What `kernel` makes of a function. It takes the kernel's inputs and numbers."""

    __name__: str
    _op: type[_UserOp]
    _sizes: Mapping[str, Size]

    def __init__(self, op: type[_UserOp], first: _Kernel, sizes: Mapping[str, Size]) -> None: ...
    def __call__(self, *arguments: Operand, **keywords: Operand) -> _Result: ...
    def _operand(self, p: Parameter, x: Tensor) -> Tensor: ...
    def kernel(
        self,
        *,
        device: _Place,
        items: Size | None = None,
        threads: int = 256,
        check_bounds: bool = True,
    ) -> Callable[[_Kernel], KernelFunction[_Result]]:
        """Give the op a kernel for another device, with the same inputs, outputs and numbers."""

def _interface(declared: Declaration) -> list[Any]: ...
def _checked(function: _Kernel, device: str) -> _Kernel: ...
@overload
def kernel(function: _Kernel, /) -> KernelFunction[Tensor]:
    """Make an op of a kernel: a function that does one item of the work, on arrays with named axes.

    On the CPU its first parameter is the item, and the threads share the items out. On CUDA the
    first two are the block and the thread, and there is a block of so many `threads` for each item.
    The others are `Input`, `Output`, `Scratch` and `Shared` arrays, and numbers. A number that is
    named after an axis gets its length; the op takes the rest, and the inputs.

    `items` is by default the length of the first output's first axis. Like each of the `sizes`,
    which give the axes that no input has, it is a number, an axis's name, or a function of axes and
    numbers. `gradient(grad, out, *inputs, **numbers)` is written with tensors and returns each
    input's gradient. With several `outputs`, the op's result, `grad` and `out` are tuples.

    >>> from typing import Annotated
    >>> from minitensor.extend import Input, Output
    >>> @mt.extend.kernel(sizes={"m": lambda n, width: n - width + 1})
    ... def window_sums(
    ...     i: int, x: Annotated[Input, "n"], out: Annotated[Output, "m"], width: int
    ... ) -> None:
    ...     for j in range(width):
    ...         out[i] += x[i + j]
    >>> window_sums(mt.arange(5.0), width=3)
    tensor([3., 6., 9.], shape=(3,), dtype=float32)
    """

@overload
def kernel(
    *,
    items: Size | None = None,
    sizes: Mapping[str, Size] | None = None,
    gradient: GradientRule | None = None,
    dtypes: Iterable[DTypeLike] | None = None,
    device: _Place = "cpu",
    threads: int = 256,
    check_bounds: bool = True,
) -> Callable[[_Kernel], KernelFunction[Tensor]]: ...
@overload
def kernel(
    *,
    outputs: int,
    items: Size | None = None,
    sizes: Mapping[str, Size] | None = None,
    gradient: GradientRule | None = None,
    dtypes: Iterable[DTypeLike] | None = None,
    device: _Place = "cpu",
    threads: int = 256,
    check_bounds: bool = True,
) -> Callable[[_Kernel], KernelFunction[tuple[Tensor, ...]]]: ...
