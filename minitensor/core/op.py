"""Op: one value that says how an operation promotes, what it returns and how it differentiates."""

from __future__ import annotations

import enum
import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, dataclass_transform

from minitensor.core import dtypes
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.errors import AutogradError, ShapeError
from minitensor.core.promotion import Promote
from minitensor.core.shapes import Shape, broadcast
from minitensor.core.spec import Array, Spec, dense

if TYPE_CHECKING:
    from minitensor.core.tensor import Tensor

# A gradient for each operand. One that is given as a function is computed only if it is needed.
Gradients: TypeAlias = Sequence["Tensor | Callable[[], Tensor] | None"]


class Transform(enum.Flag):
    """What the dispatcher may do to an operand. It does nothing that is not flagged."""

    NONE = 0
    CAST = 1  # takes part in promotion, and is cast to the promoted dtype
    CONTIGUOUS = 2  # is copied into row-major order if it is not in it
    MOVE = 4  # may be moved to the other operands' device, as any 0-d value on the CPU may


class Keep(enum.Flag):
    """The values that an op's gradient rule reads. The rule sees only the shapes of the rest."""

    NOTHING = 0
    OPERANDS = 1
    RESULT = 2
    OTHERS = 4  # the gradient of each operand reads only the other operands, as in a product


@dataclass_transform(eq_default=False, frozen_default=True)
class OpType(type):
    """Makes each op a frozen record of its annotated attributes. Equal ones give the same instance.

    So an op hashes by identity, which keeps the plan cache fast, and ops whose attributes differ
    can never compare equal. (Real dataclasses would add a third to the time of the import.)
    """

    fields: tuple[str, ...]

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        if "name" not in namespace:
            cls.name = re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()
        hints = inspect.get_annotations(cls)
        own = [field for field, hint in hints.items() if "ClassVar" not in str(hint)]
        cls.fields = (*getattr(cls, "fields", ()), *own)

    if not TYPE_CHECKING:
        __call__ = functools.lru_cache(maxsize=4096, typed=True)(type.__call__)


class Op(metaclass=OpType):
    """An operation. Annotated attributes, such as a reduction's axes, are its arguments."""

    name: ClassVar[str]
    promote: ClassVar[Promote] = Promote.COMMON
    accepts: ClassVar[frozenset[DType]] = dtypes.ALL  # the promoted dtypes that it is defined for
    transforms: ClassVar[tuple[Transform, ...]] = (Transform.CAST,)  # the last entry repeats
    keeps: ClassVar[Keep] = Keep.OPERANDS
    # How many of the results, the last ones, exist for the gradient rule. They have no gradient of
    # their own, and the rule gets them after the operands.
    byproducts: ClassVar[int] = 0
    differentiable: ClassVar[bool] = True
    computes: ClassVar[bool] = True  # false if it only moves values, so halves need no widening
    # Whether a Python number beside a half-precision tensor stays float32, so as to round once.
    wide_scalars: ClassVar[bool] = False
    # The op in NumPy, `numpy(*arrays)`. It serves small inputs, and any that have no other kernel.
    numpy: ClassVar[Any] = None
    numpy_into: ClassVar[Any] = None  # or `numpy_into(*arrays, *results)`, which spares a copy
    numpy_serves: ClassVar[frozenset[DType]] = dtypes.ALL  # the dtypes that NumPy gets right
    may_warn: ClassVar[bool] = True  # false if NumPy's warnings need not be turned off for it
    best_in_numpy: ClassVar[bool] = False  # if so, no size is worth a compile on the CPU
    # `fault(*arrays)`: the exception to raise when a compiled kernel has met a bad value.
    fault: ClassVar[Any] = None

    def __init__(self, *values: Any) -> None:
        vars(self).update(zip(type(self).fields, values, strict=True))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("an op is shared by all its uses, so it cannot be changed")

    def infer(self, *args: Any, **kwargs: Any) -> Spec | tuple[Spec, ...]:
        """`infer(dtype, *operands)`: the results, from the promoted dtype and transformed specs."""
        raise NotImplementedError

    def fixed_dtype(self) -> DType | None:
        """The dtype that operands are cast to, if the attributes settle it and not promotion."""
        return None

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        """The NumPy form for some specs, if what they settle makes it quicker on small inputs.

        It takes the operands and returns the result: a new array, in row-major order.
        """
        return None

    def numpy_into_for(self, *operands: Spec) -> Callable[..., object] | None:
        """The same for a call in place, with the arguments of `numpy_into`."""
        return None

    def transform_of(self, index: int) -> Transform:
        """What may be done to one of the operands."""
        return self.transforms[min(index, len(self.transforms) - 1)]

    def result_device(self, device: Device) -> Device:
        """Where the results lie, given where the operands do."""
        return device

    def by_value(self, operand: Spec, is_last: bool) -> bool:
        """Whether a GPU kernel takes an operand from the host as an argument, with no copy."""
        return False

    def vjp(self, *args: Any, **kwargs: Any) -> Gradients:
        """`vjp(grad, out, *operands)`: the operands' gradients, from the result's.

        A rule is made of ops, so it differentiates again. It need not undo broadcasting or
        casting. If the op has several results, `grad` and `out` are tuples, with None for the
        gradient of a result that was not used.
        """
        raise AutogradError(f"{self.name} has no gradient rule; detach() its operands")

    def __repr__(self) -> str:
        attributes = ", ".join(f"{key}={value}" for key, value in vars(self).items())
        return f"{self.name}({attributes})" if attributes else self.name


class View(Op):
    """An op that runs no kernel: its result is another window on its operand's memory."""

    __slots__ = ("specs",)

    transforms = (Transform.NONE,)
    keeps = Keep.NOTHING
    keeps_specs: ClassVar[bool] = True
    if TYPE_CHECKING:
        specs: ClassVar[dict[Spec, Spec]]  # the result's, by the operand's: all of a view's plan

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        object.__setattr__(self, "specs", {})

    def result_dtype(self, dtype: DType) -> DType:
        return dtype

    def view(self, array: Array) -> Array:
        """The window, in NumPy's terms."""
        raise NotImplementedError


class Elementwise(Op):
    """An op that applies one scalar formula across its broadcast operands."""

    # `scalar(*values)`, a plain function that back ends compile into their loops.
    scalar: ClassVar[Any]
    # Whether the formula's first argument is the element's position. All operands are then 0-d.
    positional: ClassVar[bool] = False
    # Whether the last operand is a vector of constants, which the formula gets whole, as a tuple.
    constants: ClassVar[bool] = False
    # Whether its loop reads each one-element operand just once, which makes more loops to compile.
    hoists_scalars: ClassVar[bool] = False
    # By dtype: what the formula comes to, in a form that vectorises, below some size of operand.
    usual: ClassVar[Mapping[DType, tuple[Any, float]]] = MappingProxyType({})

    def by_value(self, operand: Spec, is_last: bool) -> bool:
        return operand.ndim == 0 or (is_last and self.constants)

    def formula(self, dtype: DType) -> Any:
        """The scalar formula for a promoted dtype."""
        return self.scalar

    def result_dtype(self, dtype: DType) -> DType:
        """The result's dtype, given the promoted one."""
        return dtype

    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]:
        return dense(broadcast(x.shape for x in operands), self.result_dtype(dtype))


class Reduction(Op):
    """An op that folds some axes away. Back ends may fold parts in any grouping, then merge them.

    The scalar formulas are `step(state, x, position)`, `merge(a, b)` and `finish(state, count)`,
    where `position` counts along the reduced axes and `count` is their size.
    """

    axes: tuple[int, ...]
    keepdims: bool

    step: ClassVar[Any]
    merge: ClassVar[Any]
    prefers_order: ClassVar[bool] = False  # whether to fold neighbours together where that is cheap
    # The dtypes for which a plain loop of `step` vectorises, so that it needs no lanes of states.
    vectorises: ClassVar[frozenset[DType]] = frozenset()
    needs_elements: ClassVar[bool] = False  # whether an empty axis is an error

    @staticmethod
    def start(dtype: DType) -> Any:
        """The state before any element: a NumPy scalar, or a tuple of them."""
        raise NotImplementedError

    @staticmethod
    def finish(state: Any, count: Any) -> Any:
        return state

    def result_dtype(self, dtype: DType) -> DType:
        """The result's dtype, given the promoted one."""
        return dtype

    def count(self, shape: Shape) -> float:
        """What `finish` is told of the number of elements that went into each result."""
        count = 1
        for axis in self.axes:
            count *= shape[axis]
        return count

    def fold(self, ufunc: Any, x: Array, dtype: Any = None) -> Any:
        """For the NumPy form: reduce this op's axes with a ufunc."""
        return ufunc.reduce(x, self.axes, dtype, None, self.keepdims)

    def kept_shape(self, shape: Shape) -> Shape:
        """The result's shape with the reduced axes kept."""
        return tuple([1 if axis in self.axes else n for axis, n in enumerate(shape)])

    def infer(self, dtype: DType, x: Spec) -> Spec:
        if self.needs_elements and any(x.shape[axis] == 0 for axis in self.axes):
            raise ShapeError(
                f"an axis to reduce is empty in shape {x.shape}, so there is no answer"
            )
        shape = tuple(n for axis, n in enumerate(x.shape) if axis not in self.axes)
        return dense(self.kept_shape(x.shape) if self.keepdims else shape, self.result_dtype(dtype))
