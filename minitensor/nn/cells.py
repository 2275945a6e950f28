"""Single steps of recurrent networks, and what they share with the layers that run sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import modes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.functional import linear
from minitensor.nn.layer import Layer, blank, draw_for_fan
from minitensor.nn.parameter import Parameter
from minitensor.ops.recurrence import GATES, Cell, StateWeights, step
from minitensor.ops.sequences import Direction

Nonlinearity: TypeAlias = Literal["tanh", "relu"]
State: TypeAlias = Sequence[Tensor]  # h, and for an LSTM c too; each is (batch, features)

_OPTIONAL = "bias_ih", "bias_hh", "weight_hr"


class Recurrent(Layer):
    """A kind of step, in two parts: the input's, which needs no state, and the state's."""

    input_size: int
    hidden_size: int
    bias: bool

    @property
    def _cell(self) -> Cell:
        raise NotImplementedError

    def _set_sizes(self, input_size: int, hidden_size: int, bias: bool) -> None:
        if input_size < 1 or hidden_size < 1:
            raise ValueError(
                f"{type(self).__name__}: input_size and hidden_size must be positive, "
                f"got {input_size} and {hidden_size}"
            )
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias

    def _add_weights(
        self,
        suffix: str,
        inputs: int,
        projected: int,
        device: DeviceLike | None,
        dtype: DTypeLike | None,
    ) -> None:
        hidden, rows = self.hidden_size, GATES[self._cell] * self.hidden_size
        shapes: dict[str, Shape] = {
            "weight_ih": (rows, inputs),
            "weight_hh": (rows, projected or hidden),
        }
        shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)} if self.bias else {}
        shapes |= {"weight_hr": (projected, hidden)} if projected else {}
        for name, shape in shapes.items():
            setattr(self, name + suffix, blank(shape, device, dtype))

    def reset_parameters(self) -> None:
        """Draw the parameters afresh, evenly within ±1/√hidden_size."""
        draw_for_fan(self.hidden_size, self.parameters(recurse=False))

    def _direction(self, x: Tensor, suffix: str) -> Direction:
        """The input's part of the gates, and the weights for the state's part."""
        of_input, own = getattr(self, "weight_ih" + suffix), getattr(self, "weight_hh" + suffix)
        first, second, projection = [getattr(self, name + suffix, None) for name in _OPTIONAL]
        # The biases are added once for all the steps, but a GRU's reset gate scales the second.
        if second is not None and self._cell != "gru":
            first, second = second if first is None else first + second, None
        return Direction(linear(x, of_input, first), StateWeights(own, second, projection))

    def _checked_input(self, input: Tensor, layout: str, batched_axes: int) -> Tensor:
        x = as_tensor(type(self).__name__, input)
        if x.ndim not in (batched_axes - 1, batched_axes) or x.shape[-1] != self.input_size:
            raise ShapeError(
                f"{type(self).__name__}: expected a shape ({layout}, {self.input_size}), with or "
                f"without N, got {x.shape}"
            )
        return x

    def _first_state(self, hx: object, shapes: list[Shape], like: Tensor) -> State:
        """The state that was given, checked; or zeros."""
        name = type(self).__name__
        if hx is None:
            return [mt.zeros(shape, dtype=like.dtype, device=like.device) for shape in shapes]
        given = list(hx) if isinstance(hx, tuple | list) else [hx]
        if len(given) != len(shapes):
            raise TypeError(f"{name}: hx must be {'a pair (h, c)' if shapes[1:] else 'one tensor'}")
        state = [as_tensor(name, x) for x in given]
        for role, x, shape in zip("hc", state, shapes, strict=False):
            if x.shape != shape:
                raise ShapeError(f"{name}: this input needs {role} of shape {shape}, not {x.shape}")
            if x.dtype is not like.dtype and modes.casting() is None:
                raise DTypeError(
                    f"{name}: {role} is {x.dtype} but the weights are {like.dtype}; cast it with "
                    f"astype(mt.{like.dtype})"
                )
        return state


class Elman(Recurrent):
    nonlinearity: Nonlinearity

    def _set_nonlinearity(self, nonlinearity: Nonlinearity) -> None:
        if nonlinearity not in ("tanh", "relu"):
            raise ValueError(f"{type(self).__name__}: {nonlinearity=} is neither 'tanh' nor 'relu'")
        self.nonlinearity = nonlinearity

    @property
    def _cell(self) -> Cell:
        return self.nonlinearity


class Gated(Recurrent):
    _cell = "gru"


class LongShortTerm(Recurrent):
    _cell = "lstm"


class _Cell(Recurrent):
    weight_ih: Parameter
    weight_hh: Parameter
    bias_ih: Parameter | None
    bias_hh: Parameter | None

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self._set_sizes(input_size, hidden_size, bias)
        self._add_weights("", input_size, 0, device, dtype)
        if not bias:
            self.bias_ih = self.bias_hh = None
        self.reset_parameters()

    def _step(self, input: Tensor, hx: object, parts: int) -> State:
        x, hidden = self._checked_input(input, "N", 2), self.hidden_size
        gates, weights = self._direction(x if x.ndim == 2 else x[None], "")
        state = self._first_state(hx, [(*x.shape[:-1], hidden)] * parts, weights.weight)
        state = state if x.ndim == 2 else [part[None] for part in state]
        state = step(self._cell, gates, state[0], state[-1], weights)[:parts]
        return state if x.ndim == 2 else [part[0] for part in state]


class RNNCell(_Cell, Elman):
    """One step of an RNN, for an input of shape (N, input_size). The state starts as zeros.

    >>> nn.RNNCell(3, 8)(mt.ones(2, 3)).shape
    (2, 8)
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: Nonlinearity = "tanh",
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self._set_nonlinearity(nonlinearity)
        super().__init__(input_size, hidden_size, bias, device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(input, hx, 1)[0]


class GRUCell(_Cell, Gated):
    """One step of a GRU, for an input of shape (N, input_size). The state starts as zeros.

    >>> nn.GRUCell(3, 8)(mt.ones(2, 3)).shape
    (2, 8)
    """

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(input, hx, 1)[0]


class LSTMCell(_Cell, LongShortTerm):
    """One step of an LSTM, for an input of shape (N, input_size). The state is the pair (h, c).

    >>> [x.shape for x in nn.LSTMCell(3, 8)(mt.ones(2, 3))]
    [(2, 8), (2, 8)]
    """

    def forward(
        self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        h, c = self._step(input, hx, 2)
        return h, c
