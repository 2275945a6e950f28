# Made from the source by tools/make_stubs.py.
"""A recurrent layer along whole sequences, in one or both directions.

On the CPU that is one op, with the loop over time in its kernel. `in_steps` is its definition in
simpler ops, which serves other devices and gradients of gradients.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.shapes import Shape
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive
from minitensor.ops.recurrence import Cell, StateWeights

Outcome: TypeAlias = tuple[Tensor, Tensor, Tensor]
KEPT: dict[Cell, int] = ...

class Direction(NamedTuple):
    """What differs between a layer's two directions. The second runs backwards in time."""

    inputs: Tensor
    weights: StateWeights

def along_sequences(
    cell: Cell,
    h: Tensor,
    c: Tensor,
    directions: Sequence[Direction],
    batch_first: bool,
    sizes: Shape | None,
) -> Outcome:
    """Run a layer from states of shape (directions, N, features).

    The inputs are (L, N, gates) or (N, L, gates); or packed rows, with `sizes` at each step.
    """

def in_steps(
    cell: Cell,
    h: Tensor,
    c: Tensor,
    directions: Sequence[Direction],
    batch_first: bool,
    sizes: Shape | None,
) -> Outcome:
    """`along_sequences`, with a few ops for each step."""

def _rejoined(state: Sequence[Tensor], idle: Sequence[Tensor]) -> Sequence[Tensor]: ...

class Sweeping(Primitive):
    """The operands are h, c and `starts`, and then four for each direction.

    For packed sequences, `starts` has the first row of each step and then the number of rows.
    Otherwise it is empty, as is any weight that the layer lacks.
    """

    cell: Cell
    batch_first: bool

class Recurrence(Sweeping):
    """A direction's operands are its inputs and its `StateWeights`.

    The by-products have, for each direction and row, the h that went into the step, and what is
    `KEPT` of it if the op `remembers`.
    """

    remembers: bool

    def infer(
        self, dtype: DType, h: Spec, c: Spec, starts: Spec, *rest: Spec
    ) -> tuple[Spec, ...]: ...
    def definition(self, h: Tensor, c: Tensor, starts: Tensor, *rest: Tensor) -> Outcome: ...
    def vjp(self, grads: tuple[Tensor | None, ...], out: None, *operands: Tensor) -> Gradients: ...

class RecurrenceGrad(Sweeping):
    """h and c are the gradients of the last states, and what was kept stands for the inputs. One
    more operand is the gradient of the outputs.

    The results are the gradients of the first states; and for each direction and row, those of the
    state's part of the gates, of the input's part of a GRU's last gate, and of a projected h. The
    other gates' two parts have one gradient.
    """

    def infer(
        self, dtype: DType, h: Spec, c: Spec, starts: Spec, kept: Spec, weight: Spec, *rest: Spec
    ) -> tuple[Spec, ...]: ...

def in_fours(items: Sequence[Any]) -> list[Sequence[Any]]:
    """The operands of each direction."""

def _over_rows(grad: Tensor, x: Tensor) -> Tensor:
    """The gradient of a weight that has met each row of `x`."""

def _as_one(tensors: Sequence[Tensor]) -> Tensor: ...
