"""Recurrent layers, which run a step along a sequence."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

import minitensor as mt
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.cells import Elman, Gated, LongShortTerm, Nonlinearity, Recurrent, State
from minitensor.nn.functional.noise import check_probability
from minitensor.nn.module import Module
from minitensor.nn.utils.rnn import PackedSequence, step_sizes
from minitensor.ops.sequences import along_sequences

# mypy cannot infer a call from a `forward` that is generic, so each layer declares its call.
_S = TypeVar("_S", Tensor, PackedSequence)


class _Stack(Recurrent):
    num_layers: int
    batch_first: bool
    dropout: float
    bidirectional: bool
    proj_size: int

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        name = type(self).__name__
        self._set_sizes(input_size, hidden_size, bias)
        check_probability(name, dropout)
        if num_layers < 1:
            raise ValueError(f"{name}: num_layers must be positive, got {num_layers}")
        if not 0 <= proj_size < (hidden_size if isinstance(self, LongShortTerm) else 1):
            raise ValueError(
                f"{name}: proj_size is for an LSTM, and must be below hidden_size; got {proj_size}"
            )
        self.num_layers, self.batch_first, self.dropout = num_layers, batch_first, dropout
        self.bidirectional, self.proj_size = bidirectional, proj_size
        outputs = (proj_size or hidden_size) * len(self._suffixes(0))
        for layer in range(num_layers):
            for suffix in self._suffixes(layer):
                self._add_weights(
                    suffix, outputs if layer else input_size, proj_size, device, dtype
                )
        self.reset_parameters()

    def _suffixes(self, layer: int) -> list[str]:
        """The endings of a layer's parameters' names, one for each direction."""
        return [f"_l{layer}", f"_l{layer}_reverse"][: 2 if self.bidirectional else 1]

    def _run(self, input: _S, hx: object, widths: list[int]) -> tuple[_S, State]:
        """The outputs of the last layer, and the last state of each layer and direction."""
        if isinstance(input, PackedSequence):
            return self._run_packed(input, hx, widths)
        x = self._checked_input(input, "N, L" if self.batch_first else "L, N", 3)
        batched, axis = x.ndim == 3, 0 if self.batch_first else 1
        x = x if batched else mt.expand_dims(x, axis=axis)
        if not x.shape[1 - axis]:
            raise ShapeError(f"{type(self).__name__}: the sequence in {input.shape} is empty")
        first = self._starts(hx, x.shape[axis : axis + batched], widths)
        x, last = self._layers(x, None, first if batched else [part[:, None] for part in first])
        return (x, last) if batched else (mt.squeeze(x, axis), [part[:, 0] for part in last])

    def _run_packed(
        self, packed: PackedSequence, hx: object, widths: list[int]
    ) -> tuple[PackedSequence, State]:
        name, (x, _, order, back) = type(self).__name__, packed
        sizes = step_sizes(name, packed)
        if x.shape[1:] != (self.input_size,):
            raise ShapeError(
                f"{name}: packed data must be (rows, {self.input_size}), not {x.shape}"
            )
        first = self._starts(hx, sizes[:1], widths)
        x, last = self._layers(x, sizes, first if hx is None else _in_order(first, order))
        return packed._replace(data=x), _in_order(last, back)

    def _starts(self, hx: object, batch: Shape, widths: list[int]) -> State:
        shapes = [(self.num_layers * len(self._suffixes(0)), *batch, width) for width in widths]
        _, weight = next(self._from_each_module(Module._own_parameters))
        return self._first_state(hx, shapes, weight)

    def _layers(self, x: Tensor, sizes: Shape | None, first: State) -> tuple[Tensor, State]:
        """For a batch of sequences; or for packed rows, with `sizes` at each step."""
        batch_first, ends = self.batch_first and sizes is None, []
        for layer in range(self.num_layers):
            x = functional.dropout(x, self.dropout, self.training) if layer else x
            ways = [self._direction(x, end) for end in self._suffixes(layer)]
            own = slice(layer * len(ways), (layer + 1) * len(ways))
            state = [part[own] for part in first] if self.num_layers > 1 else first
            x, *last = along_sequences(self._cell, state[0], state[-1], ways, batch_first, sizes)
            ends.append(last[: len(first)])
        return x, [mt.concat(parts) for parts in zip(*ends, strict=True)] if ends[1:] else ends[0]


def _in_order(state: State, order: Tensor | None) -> State:
    return state if order is None else [mt.take(part, order, 1) for part in state]


class RNN(_Stack, Elman):
    """h' = tanh(W_ih x + b_ih + W_hh h + b_hh), or with relu. The shapes are as for LSTM.

    >>> [x.shape for x in nn.RNN(3, 8)(mt.ones(5, 2, 3))]
    [(5, 2, 8), (1, 2, 8)]
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: Nonlinearity = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self._set_nonlinearity(nonlinearity)
        options = num_layers, bias, batch_first, dropout, bidirectional
        super().__init__(input_size, hidden_size, *options, device=device, dtype=dtype)

    def forward(self, input: _S, hx: Tensor | None = None) -> tuple[_S, Tensor]:
        output, (h,) = self._run(input, hx, [self.hidden_size])
        return output, h

    if TYPE_CHECKING:
        __call__ = forward  # type: ignore[assignment]


class GRU(_Stack, Gated):
    """Gated recurrent units, with the gates in the order reset, update, new.

    The reset gate scales the state's product, bias included. The shapes are as for LSTM.

    >>> [x.shape for x in nn.GRU(3, 8)(mt.ones(5, 2, 3))]
    [(5, 2, 8), (1, 2, 8)]
    """

    def forward(self, input: _S, hx: Tensor | None = None) -> tuple[_S, Tensor]:
        output, (h,) = self._run(input, hx, [self.hidden_size])
        return output, h

    if TYPE_CHECKING:
        __call__ = forward  # type: ignore[assignment]


class LSTM(_Stack, LongShortTerm):
    """Long short-term memory, with the gates in the order input, forget, cell, output.

    The input is (L, N, input_size), or (N, L, input_size) with `batch_first`; N may be left out.
    The output joins the directions along its last axis. The states h and c are always
    (num_layers * directions, N, hidden_size), but that `proj_size` narrows h and the output.
    `dropout` acts between layers. Given a PackedSequence it returns one, and the states are those
    at each sequence's own end.

    >>> output, (h, c) = nn.LSTM(3, 8, num_layers=2, bidirectional=True)(mt.ones(5, 1, 3))
    >>> output.shape, h.shape
    ((5, 1, 16), (4, 1, 8))
    """

    def forward(
        self, input: _S, hx: tuple[Tensor, Tensor] | None = None
    ) -> tuple[_S, tuple[Tensor, Tensor]]:
        widths = [self.proj_size or self.hidden_size, self.hidden_size]
        output, (h, c) = self._run(input, hx, widths)
        return output, (h, c)

    if TYPE_CHECKING:
        __call__ = forward  # type: ignore[assignment]
