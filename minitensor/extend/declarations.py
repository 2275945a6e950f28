"""Reading a user's kernel: what its signature says of its op's operands, results and numbers."""

from __future__ import annotations

import dis
import enum
import inspect
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np

from minitensor.core.dtypes import DType, as_dtype
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.machinery.signatures import Memory, Parameter, parameters_of


class _Role(enum.Enum):
    INPUT = enum.auto()
    OUTPUT = enum.auto()


Input: TypeAlias = Annotated[Array, Memory.DENSE, _Role.INPUT]
"""An operand, which the kernel cannot write. `Annotated[Input, "m", "k"]` names its axes."""
Output: TypeAlias = Annotated[Array, Memory.DENSE, _Role.OUTPUT]
"""A result. It starts as zeros."""
Scratch: TypeAlias = Annotated[Array, Memory.SCRATCH]
"""Memory of a CPU thread's own. It starts as zeros for each item."""
Shared: TypeAlias = Annotated[Array, Memory.SHARED]
"""Memory that a GPU block's threads share. It must be written before it is read."""

# A length or a count: a number, an axis's name, or a function of axes and numbers by their names.
Size: TypeAlias = int | str | Callable[..., int]
Known: TypeAlias = dict[str, Any]

_NUMBERS = {bool: ("b", "a bool"), int: ("iu", "an int of 64 bits"), float: ("iuf", "a float")}
_LEADING = {"cpu": ("item",), "cuda": ("block", "thread")}


class Declaration:
    """A kernel's parameters, by what they are for."""

    name: str
    inputs: list[Parameter]
    outputs: list[Parameter]
    numbers: list[Parameter]  # those that the caller gives
    signature: inspect.Signature  # of the op's function
    _sizes: Mapping[str, Size]

    def __init__(self, kernel: Callable[..., None], device: str, sizes: Mapping[str, Size]) -> None:
        self.name, self._sizes = kernel.__name__, sizes
        parameters = self._parameters(kernel, device)
        self.inputs, self.outputs = (
            [p for p in parameters if role in getattr(p.annotation, "__metadata__", ())]
            for role in _Role
        )
        if not self.inputs or not self.outputs:
            raise TypeError(f"{self.name}: a kernel needs at least one Input and one Output")
        _check_body(kernel, {p.name for p in self.outputs})
        found = {str(axis).lstrip("*") for p in self.inputs for axis in p.axes} | set(sizes)
        self.numbers = [p for p in parameters if p.memory is None and p.name not in found]
        self._check_names(parameters, found | {p.name for p in self.numbers})
        taken = {p.name for p in self.inputs + self.numbers}
        own = inspect.signature(kernel).parameters.values()
        self.signature = inspect.Signature(
            [p.replace(annotation=p.empty) for p in own if p.name in taken]
        )

    def _parameters(self, kernel: Callable[..., None], device: str) -> list[Parameter]:
        try:
            parameters = parameters_of(kernel)
        except NameError as error:
            raise TypeError(
                f"{self.name}: {error}; annotations may use only global names"
            ) from None
        leading, wrong = _LEADING[device], Memory.SHARED if device == "cpu" else Memory.SCRATCH
        first = [p.annotation for p in parameters[: len(leading)]]
        if len(first) < len(leading) or not all(x in (int, inspect.Parameter.empty) for x in first):
            wanted = ", ".join(f"{name}: int" for name in leading)
            raise TypeError(f"{self.name}: the parameters of a {device} kernel begin with {wanted}")
        rest = parameters[len(leading) :]
        if rest and rest[0].annotation is int and any(p.memory for p in rest):
            raise TypeError(
                f"{self.name}: only {' and '.join(leading)} may come before the arrays; divmod "
                f"gives two indices from one, or move {rest[0].name} behind the arrays"
            )
        for p in rest:
            if p.memory is wrong:
                raise TypeError(
                    f"{self.name}: {p.name}: Scratch is for the CPU, and Shared for CUDA"
                )
            is_shape = tuple in (p.annotation, getattr(p.annotation, "__origin__", None))
            if p.memory is None and p.annotation not in (int, float, bool) and not is_shape:
                raise TypeError(
                    f"{self.name}: annotate {p.name} as int, float or bool, or as an array, as in "
                    'Annotated[extend.Input, "rows", "n"]'
                )
            if p.element and not np.issubdtype(p.element, np.generic):
                raise TypeError(f"{self.name}: {p.name}: give a NumPy type, such as np.int64")
        return rest

    def _check_names(self, parameters: list[Parameter], known: set[str]) -> None:
        arrays = {p.name for p in parameters if p.memory}
        for p in parameters:
            if sum(str(axis).startswith("*") for axis in p.axes) > 1:
                raise TypeError(f"{self.name}: {p.name} has more than one starred axis")
            for axis in (x.lstrip("*") for x in p.axes if isinstance(x, str)):
                if axis in arrays:
                    raise TypeError(f"{self.name}: {axis!r} names both an array and an axis")
                if axis not in known:
                    raise TypeError(
                        f"{self.name}: nothing gives the length of {p.name}'s axis {axis!r}; add a "
                        f"parameter `{axis}: int`, or pass sizes={{{axis!r}: lambda ...}}"
                    )

    def given_numbers(self, arguments: Mapping[str, Any]) -> Known:
        """The caller's numbers, as the types that they are declared to be."""
        found: Known = {}
        for p in self.numbers:
            value = arguments[p.name]
            kinds, wanted = _NUMBERS.get(p.annotation, ("", "the lengths of a starred axis"))
            fits = np.isscalar(value) and np.asarray(value).dtype.kind in kinds
            if not fits or (p.annotation is int and value >= 2**63):
                raise TypeError(f"{self.name}: {p.name} must be {wanted}, got {value!r}")
            found[p.name] = p.annotation(value)
        return found

    def lengths(self, operands: Sequence[Spec], numbers: Known) -> Known:
        """Every axis and number, by its name."""
        known, givers = dict(numbers), dict[int | str, str]()
        for p, x in zip(self.inputs, operands, strict=True):
            for axis, length in _paired(p, x.shape):
                giver = givers.setdefault(axis, p.name)
                wanted = known.setdefault(axis, length) if isinstance(axis, str) else axis
                if length != wanted:
                    source = f", as in {giver}" if isinstance(axis, str) else ""
                    raise ShapeError(
                        f"{p.name} has shape {x.shape} and axes {p.axes}, but its axis {axis!r} "
                        f"must be {wanted}{source}"
                    )
        for axis, size in self._sizes.items():
            known[axis] = evaluated(f"the axis {axis!r}", size, known)
        return known


def _check_body(kernel: Callable[..., None], outputs: set[str]) -> None:
    """Refuse what Python allows, but would lose a result or go unchecked."""
    for before, step in itertools.pairwise(dis.get_instructions(kernel)):
        returned = {"RETURN_VALUE": before, "RETURN_CONST": step}.get(step.opname)
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        stored = names[: step.opname.count("STORE_FAST")]  # some steps do two things
        is_in_place = before.opname == "BINARY_OP" and before.argrepr.endswith("=")
        if returned and not ("CONST" in returned.opname and returned.argval is None):
            problem = "a kernel returns nothing; write the value into an Output"
        elif not is_in_place and outputs.intersection(stored):
            problem = "this rebinds an Output, and writes nothing to it; assign to out[index]"
        elif step.opname == "LOAD_ATTR" and step.argval == "flat":
            problem = "the indices of `flat` cannot be checked; use ravel()"
        else:
            continue
        line = step.positions and step.positions.lineno
        place = f'File "{kernel.__code__.co_filename}", line {line}'
        raise TypeError(f"{kernel.__name__}: {problem}\n  {place}")


def _paired(p: Parameter, shape: Shape) -> list[tuple[int | str, Any]]:
    """Each axis with its length; a starred one with all of its lengths."""
    stars = [i for i, axis in enumerate(p.axes) if str(axis).startswith("*")]
    spare = len(shape) - len(p.axes) + len(stars)
    if spare < 0 or (spare and not stars):
        hint = "" if p.axes else '; name them, as in Annotated[Input, "rows", "n"]'
        raise ShapeError(f"{p.name} must have the axes {p.axes}, but its shape is {shape}{hint}")
    lengths: list[Any] = list(shape)
    for i in stars:
        lengths[i : i + spare] = [shape[i : i + spare]]
    names = [axis.lstrip("*") if isinstance(axis, str) else axis for axis in p.axes]
    return list(zip(names, lengths, strict=True))


def shape_of(p: Parameter, known: Known) -> Shape:
    lengths = [known[x.lstrip("*")] if isinstance(x, str) else x for x in p.axes]
    shape = tuple(n for x in lengths for n in (x if isinstance(x, tuple) else (x,)))
    if any(type(n) is not int or n < 0 for n in shape):
        raise ShapeError(f"{p.name} would have shape {shape}; lengths are integers from 0 up")
    return shape


def dtype_of(p: Parameter, promoted: DType) -> DType:
    return as_dtype(p.element) if p.element else promoted


def evaluated(what: str, size: Size, known: Known) -> int:
    names = list(inspect.signature(size).parameters) if callable(size) else [size]
    for name in names:
        if isinstance(name, str) and name not in known:
            raise ShapeError(f"{what} uses {name!r}, but the axes and numbers are {list(known)}")
    value = size(*map(known.get, names)) if callable(size) else known.get(size, size)  # type: ignore[arg-type]
    if not hasattr(value, "__index__") or not 0 <= operator.index(value) < 2**63:
        raise ShapeError(f"{what} comes to {value!r}, not a whole number from 0 up")
    return operator.index(value)
