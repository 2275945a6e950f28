# Made from the source by tools/make_stubs.py.
"""Op: one value that says how an operation promotes, what it returns and how it differentiates."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias, dataclass_transform
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.promotion import Promote
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

Gradients: TypeAlias = Sequence["Tensor | Callable[[], Tensor] | None"]

class Transform(enum.Flag):
    """What the dispatcher may do to an operand. It does nothing that is not flagged."""

    NONE = 0
    CAST = 1
    CONTIGUOUS = 2
    MOVE = 4

class Keep(enum.Flag):
    """The values that an op's gradient rule reads. The rule sees only the shapes of the rest."""

    NOTHING = 0
    OPERANDS = 1
    RESULT = 2
    OTHERS = 4

@dataclass_transform(eq_default=False, frozen_default=True)
class OpType(type):
    """Makes each op a frozen record of its annotated attributes. Equal ones give the same instance.

    So an op hashes by identity, which keeps the plan cache fast, and ops whose attributes differ
    can never compare equal. (Real dataclasses would add a third to the time of the import.)
    """

    fields: tuple[str, ...]

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None: ...

class Op(metaclass=OpType):
    """An operation. Annotated attributes, such as a reduction's axes, are its arguments."""

    name: ClassVar[str]
    promote: ClassVar[Promote] = ...
    accepts: ClassVar[frozenset[DType]] = ...
    transforms: ClassVar[tuple[Transform, ...]] = ...
    keeps: ClassVar[Keep] = ...
    byproducts: ClassVar[int] = ...
    differentiable: ClassVar[bool] = ...
    computes: ClassVar[bool] = ...
    wide_scalars: ClassVar[bool] = ...
    numpy: ClassVar[Any] = ...
    numpy_into: ClassVar[Any] = ...
    numpy_serves: ClassVar[frozenset[DType]] = ...
    may_warn: ClassVar[bool] = ...
    best_in_numpy: ClassVar[bool] = ...
    fault: ClassVar[Any] = ...

    def __init__(self, *values: Any) -> None: ...
    def __setattr__(self, name: str, value: object) -> None: ...
    def infer(self, *args: Any, **kwargs: Any) -> Spec | tuple[Spec, ...]:
        """`infer(dtype, *operands)`: the results, from the promoted dtype and transformed specs."""

    def fixed_dtype(self) -> DType | None:
        """The dtype that operands are cast to, if the attributes settle it and not promotion."""

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        """The NumPy form for some specs, if what they settle makes it quicker on small inputs.

        It takes the operands and returns the result: a new array, in row-major order.
        """

    def numpy_into_for(self, *operands: Spec) -> Callable[..., object] | None:
        """The same for a call in place, with the arguments of `numpy_into`."""

    def transform_of(self, index: int) -> Transform:
        """What may be done to one of the operands."""

    def result_device(self, device: Device) -> Device:
        """Where the results lie, given where the operands do."""

    def by_value(self, operand: Spec, is_last: bool) -> bool:
        """Whether a GPU kernel takes an operand from the host as an argument, with no copy."""

    def vjp(self, *args: Any, **kwargs: Any) -> Gradients:
        """`vjp(grad, out, *operands)`: the operands' gradients, from the result's.

        A rule is made of ops, so it differentiates again. It need not undo broadcasting or
        casting. If the op has several results, `grad` and `out` are tuples, with None for the
        gradient of a result that was not used.
        """

    def __repr__(self) -> str: ...

class View(Op):
    """An op that runs no kernel: its result is another window on its operand's memory."""

    __slots__ = ("specs",)
    keeps_specs: ClassVar[bool] = ...
    specs: ClassVar[dict[Spec, Spec]]

    def __init__(self, *values: Any) -> None: ...
    def result_dtype(self, dtype: DType) -> DType: ...
    def view(self, array: Array) -> Array:
        """The window, in NumPy's terms."""

class Elementwise(Op):
    """An op that applies one scalar formula across its broadcast operands."""

    scalar: ClassVar[Any]
    positional: ClassVar[bool] = ...
    constants: ClassVar[bool] = ...
    hoists_scalars: ClassVar[bool] = ...
    usual: ClassVar[Mapping[DType, tuple[Any, float]]] = ...

    def by_value(self, operand: Spec, is_last: bool) -> bool: ...
    def formula(self, dtype: DType) -> Any:
        """The scalar formula for a promoted dtype."""

    def result_dtype(self, dtype: DType) -> DType:
        """The result's dtype, given the promoted one."""

    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]: ...

class Reduction(Op):
    """An op that folds some axes away. Back ends may fold parts in any grouping, then merge them.

    The scalar formulas are `step(state, x, position)`, `merge(a, b)` and `finish(state, count)`,
    where `position` counts along the reduced axes and `count` is their size.
    """

    axes: tuple[int, ...]
    keepdims: bool
    step: ClassVar[Any]
    merge: ClassVar[Any]
    prefers_order: ClassVar[bool] = ...
    vectorises: ClassVar[frozenset[DType]] = ...
    needs_elements: ClassVar[bool] = ...

    @staticmethod
    def start(dtype: DType) -> Any:
        """The state before any element: a NumPy scalar, or a tuple of them."""

    @staticmethod
    def finish(state: Any, count: Any) -> Any: ...
    def result_dtype(self, dtype: DType) -> DType:
        """The result's dtype, given the promoted one."""

    def count(self, shape: Shape) -> float:
        """What `finish` is told of the number of elements that went into each result."""

    def fold(self, ufunc: Any, x: Array, dtype: Any = None) -> Any:
        """For the NumPy form: reduce this op's axes with a ufunc."""

    def kept_shape(self, shape: Shape) -> Shape:
        """The result's shape with the reduced axes kept."""

    def infer(self, dtype: DType, x: Spec) -> Spec: ...
