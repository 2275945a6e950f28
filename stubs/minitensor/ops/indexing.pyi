# Made from the source by tools/make_stubs.py.
"""x[key] and x[key] = value, by NumPy's rules.

Integers, slices, None and the ellipsis make a view. Integer and boolean arrays then select from it.
"""

from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.spec import Spec
from minitensor.core.tensor import Index, Tensor
from minitensor.ops.gathering import Gather, Scatter

Form: TypeAlias = Any
Resolved: TypeAlias = tuple[Tensor, Gather | None, list[Tensor]]

def read(x: Tensor, key: Index) -> Tensor:
    """x[key]."""

def selected(x: Tensor, key: Index) -> Tensor:
    """x[key], for a key that is not for `plain_view`."""

def write(x: Tensor, key: Index, value: Any) -> None:
    """x[key] = value."""

@planned
def _writing(op: Gather) -> Scatter: ...
def _masks(x: Spec, mask: Spec) -> bool:
    """Whether a key is a mask of the leading axes, on the same device."""

def _is_one(value: object) -> bool: ...
def plain_view(x: Tensor, key: Any) -> Tensor | None:
    """x[key], if the key has only Python's own integers, slices of them, None and the ellipsis."""

def _refuse(shape: Shape, key: Any) -> NoReturn:
    """Say what is wrong with a plain key."""

def _item(item: Any) -> Any:
    """One entry of a key as an int, a slice of them, None, the ellipsis or a tensor."""

def _form(item: Any) -> Form: ...
def _axes_taken(form: Form) -> int: ...
def _first_axes(shape: Shape, forms: Sequence[Form]) -> list[int]:
    """The axis at which each entry of a key begins."""

Layout: TypeAlias = tuple[list[tuple[int, Shape, bool]], bool, Gather | None, int, bool]

@planned
def _layout(shape: Shape, *forms: Form) -> Layout: ...
def resolve(x: Tensor, key: Any) -> Resolved:
    """The view that a key's plain entries make, and what its arrays select from that."""

def _cut(x: Tensor, items: list[Any]) -> Tensor:
    """The view for a key in which each array leaves its axes whole. A 0-d mask adds one."""

def _positions(mask: Tensor, covered: Shape) -> tuple[Tensor, ...]:
    """The indices that a mask stands for: one for each of its axes."""

@planned
def _check_together(padding: int, *shapes: Shape) -> None: ...
