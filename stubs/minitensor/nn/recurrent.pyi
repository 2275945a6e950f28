# Made from the source by tools/make_stubs.py.
"""Recurrent layers, which run a step along a sequence."""

from typing import TypeVar
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.cells import Elman, Gated, LongShortTerm, Nonlinearity, Recurrent, State
from minitensor.nn.utils.rnn import PackedSequence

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
    ) -> None: ...
    def _suffixes(self, layer: int) -> list[str]:
        """The endings of a layer's parameters' names, one for each direction."""

    def _run(self, input: _S, hx: object, widths: list[int]) -> tuple[_S, State]:
        """The outputs of the last layer, and the last state of each layer and direction."""

    def _run_packed(
        self, packed: PackedSequence, hx: object, widths: list[int]
    ) -> tuple[PackedSequence, State]: ...
    def _starts(self, hx: object, batch: Shape, widths: list[int]) -> State: ...
    def _layers(self, x: Tensor, sizes: Shape | None, first: State) -> tuple[Tensor, State]:
        """For a batch of sequences; or for packed rows, with `sizes` at each step."""

def _in_order(state: State, order: Tensor | None) -> State: ...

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
    ) -> None: ...
    def forward(self, input: _S, hx: Tensor | None = None) -> tuple[_S, Tensor]: ...
    __call__ = forward  # type: ignore[assignment]

class GRU(_Stack, Gated):
    """Gated recurrent units, with the gates in the order reset, update, new.

    The reset gate scales the state's product, bias included. The shapes are as for LSTM.

    >>> [x.shape for x in nn.GRU(3, 8)(mt.ones(5, 2, 3))]
    [(5, 2, 8), (1, 2, 8)]
    """

    def forward(self, input: _S, hx: Tensor | None = None) -> tuple[_S, Tensor]: ...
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
    ) -> tuple[_S, tuple[Tensor, Tensor]]: ...
    __call__ = forward  # type: ignore[assignment]
