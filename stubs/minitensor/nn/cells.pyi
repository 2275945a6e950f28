# Made from the source by tools/make_stubs.py.
"""Single steps of recurrent networks, and what they share with the layers that run sequences."""

from collections.abc import Sequence
from typing import Literal, TypeAlias
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer
from minitensor.nn.parameter import Parameter
from minitensor.ops.recurrence import Cell
from minitensor.ops.sequences import Direction

Nonlinearity: TypeAlias = Literal["tanh", "relu"]
State: TypeAlias = Sequence[Tensor]

class Recurrent(Layer):
    """A kind of step, in two parts: the input's, which needs no state, and the state's."""

    input_size: int
    hidden_size: int
    bias: bool

    @property
    def _cell(self) -> Cell: ...
    def _set_sizes(self, input_size: int, hidden_size: int, bias: bool) -> None: ...
    def _add_weights(
        self,
        suffix: str,
        inputs: int,
        projected: int,
        device: DeviceLike | None,
        dtype: DTypeLike | None,
    ) -> None: ...
    def reset_parameters(self) -> None:
        """Draw the parameters afresh, evenly within ±1/√hidden_size."""

    def _direction(self, x: Tensor, suffix: str) -> Direction:
        """The input's part of the gates, and the weights for the state's part."""

    def _checked_input(self, input: Tensor, layout: str, batched_axes: int) -> Tensor: ...
    def _first_state(self, hx: object, shapes: list[Shape], like: Tensor) -> State:
        """The state that was given, checked; or zeros."""

class Elman(Recurrent):
    nonlinearity: Nonlinearity

    def _set_nonlinearity(self, nonlinearity: Nonlinearity) -> None: ...
    @property
    def _cell(self) -> Cell: ...

class Gated(Recurrent): ...
class LongShortTerm(Recurrent): ...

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
    ) -> None: ...
    def _step(self, input: Tensor, hx: object, parts: int) -> State: ...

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
    ) -> None: ...
    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor: ...

class GRUCell(_Cell, Gated):
    """One step of a GRU, for an input of shape (N, input_size). The state starts as zeros.

    >>> nn.GRUCell(3, 8)(mt.ones(2, 3)).shape
    (2, 8)
    """

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor: ...

class LSTMCell(_Cell, LongShortTerm):
    """One step of an LSTM, for an input of shape (N, input_size). The state is the pair (h, c).

    >>> [x.shape for x in nn.LSTMCell(3, 8)(mt.ones(2, 3))]
    [(2, 8), (2, 8)]
    """

    def forward(
        self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]: ...
