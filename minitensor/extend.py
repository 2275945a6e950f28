"""Defining your own ops, and your own kernels for the built-in ones."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from minitensor.autograd.walk import shared
from minitensor.core import dtypes as types
from minitensor.core import registry
from minitensor.core.devices import DeviceLike, as_device
from minitensor.core.dispatch import apply_many
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import AutogradError, DeviceError, DTypeError, ShapeError
from minitensor.core.op import Elementwise, Gradients, Keep, Op, OpType, View
from minitensor.core.promotion import Promote
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor

__all__ = ["ElementwiseFunction", "KernelHandle", "elementwise", "register_kernel"]

GradientRule: TypeAlias = Callable[..., Tensor | Sequence[Tensor | None]]


class ElementwiseFunction(Protocol):
    """What `elementwise` makes of a formula."""

    __name__: str

    def __call__(self, *operands: Operand) -> Tensor: ...


def _dtypes(names: Iterable[DTypeLike] | None, default: frozenset[DType]) -> frozenset[DType]:
    if isinstance(names, str | DType):
        raise TypeError(f"dtypes must be a list, such as [{names!r}]")
    return default if names is None else frozenset(map(as_dtype, names))


def elementwise(
    *, gradient: GradientRule | None = None, dtypes: Iterable[DTypeLike] | None = None
) -> Callable[[Callable[..., complex]], ElementwiseFunction]:
    """Make an op of a function of numbers. It broadcasts, promotes, vectorises and uses threads.

    `gradient(grad, out, *operands)` is written with tensors and returns each operand's gradient.
    `dtypes` are those that the op computes in, by default the real floats; if none of them is an
    integer, integer operands become float32.

    >>> import math
    >>> @mt.extend.elementwise(gradient=lambda grad, out, x: grad * -2 * x * out)
    ... def bell(x: float) -> float:
    ...     return math.exp(-x * x)
    >>> mt.grad(bell)(mt.tensor(1.0))
    tensor(-0.7357589, shape=(), dtype=float32)
    """
    accepts = _dtypes(dtypes, types.REAL)

    def define(formula: Callable[..., complex]) -> ElementwiseFunction:
        formula = getattr(formula, "py_func", formula)
        if not inspect.isfunction(formula):
            raise TypeError(f"elementwise: expected a Python function, got {formula!r}")
        name, signature = formula.__name__, inspect.signature(formula)

        def vjp(self: Op, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
            assert gradient is not None
            returned = gradient(grad.clone(), out, *operands)
            shares = list(returned) if isinstance(returned, Sequence) else [returned]
            if len(shares) != len(operands) or not all(
                x is None or isinstance(x, Tensor) for x in shares
            ):
                raise AutogradError(
                    f"{name}: the rule must return a tensor or None for each operand"
                )
            return [None if x is None else shared(x) for x in shares]

        members = {
            "name": name,
            "scalar": staticmethod(formula),
            "accepts": accepts,
            "promote": Promote.TO_FLOAT if accepts <= types.FLOATING else Promote.COMMON,
            "keeps": Keep.OPERANDS | Keep.RESULT,
            "wide_scalars": True,
            **({"vjp": vjp} if gradient else {}),
        }
        op = OpType(name, (Elementwise,), members)()

        @functools.wraps(formula, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def function(*operands: Operand) -> Tensor:
            if len(operands) != len(signature.parameters):
                raise TypeError(
                    f"{name} takes {len(signature.parameters)} operands, got {len(operands)}"
                )
            return apply_many(op, *operands)[0]

        vars(function)["_op"] = type(op)
        return function

    return define


class KernelHandle:
    """A registered kernel. It serves until `remove()` is called, or a `with` block ends."""

    _kernels: list[Kernel]

    def __init__(self, kernels: list[Kernel]) -> None:
        self._kernels = kernels

    def remove(self) -> None:
        """Go back to the kernel that served before."""
        while self._kernels:
            registry.unregister(self._kernels.pop())

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self.remove()


def _subclasses(cls: type[Op]) -> Iterator[type[Op]]:
    for child in cls.__subclasses__():
        yield child
        yield from _subclasses(child)


def _ops_named(op: str | Callable[..., object]) -> list[type[Op]]:
    if hasattr(op, "_op"):
        return [op._op]
    name = op if isinstance(op, str) else getattr(op, "__name__", repr(op))
    found = [cls for cls in _subclasses(Op) if cls.name == name and not issubclass(cls, View)]
    if not found:
        raise ValueError(
            f"register_kernel: no op that runs a kernel is named {name!r}; mt.explain shows the "
            "names of the ops that a function is made of"
        )
    return found


def register_kernel(
    op: str | Callable[..., object],
    kernel: Callable[..., Any],
    *,
    dtypes: Iterable[DTypeLike] | None = None,
    device: DeviceLike = "cpu",
    layout: Literal["strided", "contiguous"] = "strided",
) -> KernelHandle:
    """Have `kernel` compute an op, given by its function or by the name that `explain` shows.

    It gets the promoted operands as read-only NumPy arrays, and the op's attributes (such as `axes`
    and `keepdims` for `sum`) as keywords, and returns the result. It goes before all kernels
    registered earlier, for the given promoted dtypes. The op's gradient rule stays.

    >>> import numpy as np
    >>> with mt.extend.register_kernel(mt.exp, np.exp, dtypes=["float64"]):
    ...     mt.explain(mt.exp, mt.ones(5000, dtype="float64")).steps[0].backend
    'numpy'
    """
    if not callable(kernel):
        raise TypeError(
            f"register_kernel: the kernel must be callable, not {type(kernel).__name__}"
        )
    if layout not in ("strided", "contiguous"):
        raise ValueError(
            f"register_kernel: layout must be 'strided' or 'contiguous', not {layout!r}"
        )
    if as_device(device) != "cpu":
        raise DeviceError("register_kernel: a NumPy kernel serves only the CPU; see `elementwise`")
    name, place = getattr(kernel, "__name__", "kernel"), as_device(device).type
    backend: Any = "numba" if type(kernel).__module__.startswith("numba") else "numpy"
    build = functools.partial(_user_run, kernel, name)
    served = _dtypes(dtypes, types.ALL)
    kernels = [
        Kernel(name, cls, build, backend, place, served, layout, exact=True)
        for cls in _ops_named(op)
    ]
    registry.load(place)  # the built-in ones first, so that these go before them
    for entry in kernels:
        registry.register(entry)
    return KernelHandle(kernels)


def _user_run(kernel: Callable[..., Any], name: str, call: Call) -> Run:
    count, attributes = len(call.operands), vars(call.op)

    def run(*arrays: Array) -> None:
        operands = [x.view() for x in arrays[:count]]
        for x in operands:
            x.flags.writeable = False
        returned = kernel(*operands, **attributes)
        values = [np.asarray(x) for x in (returned if isinstance(returned, tuple) else (returned,))]
        got, wanted = [x.shape for x in values], [x.shape for x in call.results]
        if got != wanted:
            raise ShapeError(f"{call.op.name}: kernel {name} returned shapes {got}, not {wanted}")
        for result, value in zip(arrays[count:], values, strict=True):
            if value.dtype.kind == "c" and result.dtype.kind != "c":
                raise DTypeError(
                    f"{call.op.name}: kernel {name} returned complex values for {result.dtype}"
                )
            np.copyto(result, value, casting="unsafe")

    return run
