"""A recurrent layer along whole sequences, in one or both directions.

On the CPU that is one op, with the loop over time in its kernel. `in_steps` is its definition in
simpler ops, which serves other devices and gradients of gradients.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, apply_many
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Gradients, Transform
from minitensor.core.promotion import promote
from minitensor.core.shapes import Shape
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.matmul import Matmul
from minitensor.ops.primitive import DENSE, Primitive, gradients_of
from minitensor.ops.recurrence import GATES, Cell, StateWeights, step

Outcome: TypeAlias = tuple[Tensor, Tensor, Tensor]  # the outputs, and the last h and c

# For each unit and step, the values that a cell's gradient reads. An LSTM's are its four gates, the
# old c and the tanh of the new one. A GRU's are its three, the state's part of the last, and c.
KEPT: dict[Cell, int] = {"tanh": 1, "relu": 1, "gru": 5, "lstm": 6}


class Direction(NamedTuple):
    """What differs between a layer's two directions. The second runs backwards in time."""

    inputs: Tensor  # the input's part of the gates, for all the steps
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
    inputs = directions[0].inputs
    if inputs.device is not CPU or inputs.dtype not in dtypes.REAL:
        return in_steps(cell, h, c, directions, batch_first, sizes)
    dtype = promote([inputs.dtype, c.dtype]) if cell in ("gru", "lstm") else inputs.dtype
    wide = dtypes.compute_dtype(dtype)
    starts = mt.tensor([0, *itertools.accumulate(sizes)]) if sizes else mt.empty(0, dtype="int64")
    absent, given = mt.empty(0, dtype=wide), []
    for inputs, weights in directions:
        given += [absent if x is None else cast(x, wide) for x in (inputs, *weights)]
    remembers = is_grad_enabled() and any(x.requires_grad for x in (*given, h, c))
    op = Recurrence(cell, batch_first, remembers)
    out, h, c, _, _ = apply_many(op, cast(h, wide), cast(c, wide), starts, *given)
    return cast(out, dtype), cast(h, dtype), cast(c, dtype)


def in_steps(
    cell: Cell,
    h: Tensor,
    c: Tensor,
    directions: Sequence[Direction],
    batch_first: bool,
    sizes: Shape | None,
) -> Outcome:
    """`along_sequences`, with a few ops for each step."""
    axis, joined, ends = 1 if batch_first else 0, [], []
    for way, (inputs, weights) in enumerate(directions):
        order, outputs = -1 if way else 1, []
        state: Sequence[Tensor] = h[way], c[way]
        idle: Sequence[Tensor] = ()  # of the sequences that have ended, or have not begun
        for gates in (mt.split(inputs, sizes) if sizes else mt.unstack(inputs, axis=axis))[::order]:
            if (rows := len(gates)) != len(state[0]):
                whole = _rejoined(state, idle)
                state, idle = [part[:rows] for part in whole], [part[rows:] for part in whole]
            state = step(cell, gates, state[0], state[1], weights)
            outputs.append(state[0])
        joined.append(mt.concat(outputs[::order]) if sizes else mt.stack(outputs[::order], axis))
        ends.append(_rejoined(state, idle))
    h, c = map(mt.stack, zip(*ends, strict=True))
    return mt.concat(joined, -1) if joined[1:] else joined[0], h, c


def _rejoined(state: Sequence[Tensor], idle: Sequence[Tensor]) -> Sequence[Tensor]:
    return [mt.concat(parts) for parts in zip(state, idle, strict=True)] if idle else state


class Sweeping(Primitive):
    """The operands are h, c and `starts`, and then four for each direction.

    For packed sequences, `starts` has the first row of each step and then the number of rows.
    Otherwise it is empty, as is any weight that the layer lacks.
    """

    cell: Cell
    batch_first: bool

    transforms = (DENSE, DENSE, Transform.CONTIGUOUS, DENSE)


class Recurrence(Sweeping):
    """A direction's operands are its inputs and its `StateWeights`.

    The by-products have, for each direction and row, the h that went into the step, and what is
    `KEPT` of it if the op `remembers`.
    """

    remembers: bool

    byproducts = 2

    def infer(self, dtype: DType, h: Spec, c: Spec, starts: Spec, *rest: Spec) -> tuple[Spec, ...]:
        (ways, _, outputs), hidden, rows = h.shape, c.shape[2], rest[0].shape[:-1]
        gates = GATES[self.cell] * hidden
        for inputs, weight, bias, projection in in_fours(rest):  # a program may have replaced them
            for name, found, shape in [
                ("the input's part of the gates", inputs.shape, (*rows, gates)),
                ("weight_hh", weight.shape, (gates, outputs)),
                ("bias_hh", bias.shape, (gates,) if bias.size else (0,)),
                ("weight_hr", projection.shape, (outputs, hidden) if outputs != hidden else (0,)),
            ]:
                if found != shape:
                    raise ShapeError(f"{name} must have the shape {shape}, not {found}")
        kept = KEPT[self.cell] * hidden * self.remembers
        more = (ways, *rows, outputs), (ways, *rows, kept)
        return tuple(dense(x, dtype) for x in ((*rows, ways * outputs), h.shape, c.shape, *more))

    def definition(self, h: Tensor, c: Tensor, starts: Tensor, *rest: Tensor) -> Outcome:
        directions = [
            Direction(inputs, StateWeights(weight, *[x if x.size else None for x in optional]))
            for inputs, weight, *optional in in_fours(rest)
        ]
        sizes = (
            tuple(b - a for a, b in itertools.pairwise(starts.tolist())) if starts.size else None
        )
        return in_steps(self.cell, h, c, directions, self.batch_first, sizes)

    def vjp(self, grads: tuple[Tensor | None, ...], out: None, *operands: Tensor) -> Gradients:
        h, c, starts, *rest, before, kept = operands
        shapes = (*before.shape[1:-1], len(h) * h.shape[2]), h.shape, c.shape
        grad, *of_ends = [
            mt.zeros(shape, dtype=h.dtype) if x is None else x
            for x, shape in zip(grads, shapes, strict=True)
        ]
        if is_grad_enabled():
            return gradients_of(
                lambda *given: _as_one(self.definition(*given)),
                _as_one([grad, *of_ends]),
                operands[:-2],
            )
        given = list(rest)
        given[::4] = own = [kept[way] for way in range(len(h))]
        op = RecurrenceGrad(self.cell, self.batch_first)
        of_h, of_c, of_sums, of_new, of_outputs = apply_many(op, *of_ends, starts, *given, grad)

        def of_projection(way: int) -> Tensor:
            _, _, _, o, _, squashed = mt.split(own[way], [c.shape[2]] * KEPT["lstm"], -1)
            return _over_rows(of_outputs[way], o * squashed)

        shares: list[Any] = [of_h, of_c, None]
        for way, (_, weight, bias, _) in enumerate(in_fours(rest)):
            sums = of_sums[way]
            of_weight = _over_rows(sums, before[way]) if weight.requires_grad else None
            of_bias = mt.sum(sums.flatten(0, -2), 0) if bias.requires_grad else None
            if self.cell == "gru":  # in place, to spare a second array of all the gates
                sums[..., 2 * c.shape[2] :] = of_new[way]
            shares += [sums, of_weight, of_bias, functools.partial(of_projection, way)]
        return shares


class RecurrenceGrad(Sweeping):
    """h and c are the gradients of the last states, and what was kept stands for the inputs. One
    more operand is the gradient of the outputs.

    The results are the gradients of the first states; and for each direction and row, those of the
    state's part of the gates, of the input's part of a GRU's last gate, and of a projected h. The
    other gates' two parts have one gradient.
    """

    def infer(
        self, dtype: DType, h: Spec, c: Spec, starts: Spec, kept: Spec, weight: Spec, *rest: Spec
    ) -> tuple[Spec, ...]:
        widths = weight.shape[0], c.shape[2] * (self.cell == "gru"), rest[1].shape[0]
        shapes = h.shape, c.shape, *[(h.shape[0], *kept.shape[:-1], n) for n in widths]
        return tuple(dense(shape, dtype) for shape in shapes)


def in_fours(items: Sequence[Any]) -> list[Sequence[Any]]:
    """The operands of each direction."""
    return [items[i : i + 4] for i in range(0, len(items), 4)]


def _over_rows(grad: Tensor, x: Tensor) -> Tensor:
    """The gradient of a weight that has met each row of `x`."""
    return apply(Matmul(True, False), grad.flatten(0, -2), x.flatten(0, -2))


def _as_one(tensors: Sequence[Tensor]) -> Tensor:
    return mt.concat([x.flatten() for x in tensors])
