"""Making an op of a user's kernel, in the form that the built-in ones have."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar, overload

from minitensor.core import dtypes as types
from minitensor.core import registry
from minitensor.core.devices import Device
from minitensor.core.dispatch import apply_many, as_tensor
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import DeviceError, DTypeError
from minitensor.core.op import Gradients, Keep, Op, OpType, Transform
from minitensor.core.promotion import Promote, promote
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Operand, Tensor
from minitensor.extend.declarations import Declaration, Size, dtype_of, shape_of
from minitensor.extend.launching import Written
from minitensor.extend.rules import GradientRule, chosen_dtypes, follow, no_rule
from minitensor.machinery.signatures import Parameter
from minitensor.ops.families import cast

_Result = TypeVar("_Result", Tensor, tuple[Tensor, ...])
_Kernel: TypeAlias = Callable[..., None]
_Place: TypeAlias = Literal["cpu", "cuda"]


class _UserOp(Op):
    numbers: tuple[tuple[str, Any], ...]
    text: str  # of those, since 0.0 and -0.0 are equal

    declared: ClassVar[Declaration]
    rule: ClassVar[Any]
    written: ClassVar[dict[str, Written]]  # by device

    keeps = Keep.OPERANDS | Keep.RESULT

    def transform_of(self, index: int) -> Transform:
        is_typed = self.declared.inputs[index].element is not None
        return Transform.CONTIGUOUS | (Transform.NONE if is_typed else Transform.CAST)

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        known = self.declared.lengths(operands, dict(self.numbers))
        return tuple(dense(shape_of(p, known), dtype_of(p, dtype)) for p in self.declared.outputs)

    def result_device(self, device: Device) -> Device:
        if device.type not in self.written:
            raise DeviceError(
                f"it has no kernel for {device}; move the operands with to(), or add one with "
                f"@{self.name}.kernel(device={device.type!r})"
            )
        return device

    def fault(self, *arrays: Array) -> Exception:
        return self.written["cpu"].error_of(self, arrays)

    def vjp(self, grad: Any, out: Any, *operands: Tensor) -> Gradients:
        if self.rule is None:
            raise no_rule(
                self.name, "kernel", [p.name for p in self.declared.inputs], dict(self.numbers)
            )
        return follow(self.name, self.rule, grad, out, operands, dict(self.numbers))


class KernelFunction(Generic[_Result]):
    """What `kernel` makes of a function. It takes the kernel's inputs and numbers."""

    __name__: str
    _op: type[_UserOp]
    _sizes: Mapping[str, Size]

    def __init__(self, op: type[_UserOp], first: _Kernel, sizes: Mapping[str, Size]) -> None:
        self._op, self._sizes = op, sizes
        names = "__module__", "__name__", "__qualname__", "__doc__"
        vars(self).update({name: getattr(first, name) for name in names})
        vars(self)["__signature__"] = op.declared.signature

    def __call__(self, *arguments: Operand, **keywords: Operand) -> _Result:
        op, declared = self._op, self._op.declared
        try:
            bound = declared.signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{op.name}{declared.signature}: {error}") from None
        bound.apply_defaults()
        numbers = tuple(declared.given_numbers(bound.arguments).items())
        given = [(p, as_tensor(op.name, bound.arguments[p.name])) for p in declared.inputs]
        # Numba has no half precision, so a kernel gets those values in float32.
        common = promote([x.dtype for p, x in given if not p.element] or [types.float32])
        results = apply_many(op(numbers, repr(numbers)), *[self._operand(*pair) for pair in given])
        if common in types.HALF:
            pairs = zip(declared.outputs, results, strict=True)
            results = tuple(x if p.element else cast(x, common) for p, x in pairs)
        found: Any = results if len(results) > 1 else results[0]
        return found  # type: ignore[no-any-return]

    def _operand(self, p: Parameter, x: Tensor) -> Tensor:
        wanted = as_dtype(p.element) if p.element else types.compute_dtype(x.dtype)
        if promote([x.dtype, wanted]) is not wanted:
            raise DTypeError(
                f"{self.__name__}: {p.name} is declared as {wanted}, which cannot hold {x.dtype}; "
                "cast it with astype"
            )
        return cast(x, wanted)

    def kernel(
        self,
        *,
        device: _Place,
        items: Size | None = None,
        threads: int = 256,
        check_bounds: bool = True,
    ) -> Callable[[_Kernel], KernelFunction[_Result]]:
        """Give the op a kernel for another device, with the same inputs, outputs and numbers."""

        def add(function: _Kernel) -> KernelFunction[_Result]:
            function = _checked(function, device)
            own: Declaration = Declaration(function, device, self._sizes)
            first = self._op.declared
            if _interface(own) != _interface(first):
                raise TypeError(
                    f"{own.name}: declare the inputs, outputs and numbers as {first.name} does"
                )
            axis = next(iter(own.outputs[0].axes), 0)
            if items is None and (isinstance(axis, int) or axis.startswith("*")):
                raise TypeError(
                    f"{own.name}: pass items= to extend.kernel, since {own.outputs[0].name} has no "
                    "named first axis to count them by"
                )
            written = Written(function, own, device, items, threads, check_bounds)
            self._op.written[device] = written
            backend: registry.Backend = "numba" if device == "cpu" else "cuda"
            registry.register(registry.Kernel(own.name, self._op, written.build, backend, device))
            return self

        return add


def _interface(declared: Declaration) -> list[Any]:
    groups = declared.inputs, declared.outputs, declared.numbers
    return [[(p.name, p.annotation) for p in group] for group in groups]


def _checked(function: _Kernel, device: str) -> _Kernel:
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        raise TypeError(f"kernel: expected a Python function, got {function!r}")
    if device not in ("cpu", "cuda"):
        raise DeviceError(f"kernel: device must be 'cpu' or 'cuda', not {device!r}")
    return function


@overload
def kernel(function: _Kernel, /) -> KernelFunction[Tensor]: ...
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
def kernel(
    function: _Kernel | None = None,
    /,
    *,
    outputs: int = 1,
    items: Size | None = None,
    sizes: Mapping[str, Size] | None = None,
    gradient: GradientRule | None = None,
    dtypes: Iterable[DTypeLike] | None = None,
    device: _Place = "cpu",
    threads: int = 256,
    check_bounds: bool = True,
) -> KernelFunction[Any] | Callable[[_Kernel], KernelFunction[Any]]:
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
    accepts = frozenset(map(types.compute_dtype, chosen_dtypes(dtypes, types.WIDE_REAL)))

    def define(function: _Kernel) -> KernelFunction[Any]:
        declared = Declaration(_checked(function, device), device, sizes or {})
        if len(declared.outputs) != outputs:
            raise TypeError(
                f"{declared.name}: pass outputs={len(declared.outputs)} to extend.kernel"
            )
        is_promoted = any(p.element is None for p in declared.inputs)
        members = {
            "name": declared.name,
            "declared": declared,
            "rule": gradient and staticmethod(gradient),
            "written": {},
            "accepts": accepts if is_promoted else types.ALL,
            "promote": Promote.TO_FLOAT if accepts <= types.FLOATING else Promote.COMMON,
        }
        op: Any = OpType(declared.name, (_UserOp,), members)
        made: KernelFunction[Any] = KernelFunction(op, function, sizes or {})
        options: Any = {"items": items, "threads": threads, "check_bounds": check_bounds}
        return made.kernel(device=device, **options)(function)

    return define if function is None else define(function)
