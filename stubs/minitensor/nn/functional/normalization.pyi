# Made from the source by tools/make_stubs.py.
"""Batch, instance, layer, group, RMS and local response normalisation."""

from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size

def layer_norm(
    input: Tensor,
    normalized_shape: Size,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-05,
) -> Tensor:
    """Bring the last axes, of `normalized_shape`, to mean 0 and variance 1; then scale and shift.

    >>> nn.functional.layer_norm(mt.tensor([[1.0, 3.0]]), 2, eps=0).tolist()
    [[-1.0, 1.0]]
    """

def rms_norm(
    input: Tensor, normalized_shape: Size, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """Divide the last axes by their root mean square, then scale.

    `eps` defaults to that of the dtype in which this is worked out: float32 or float64.

    >>> nn.functional.rms_norm(mt.tensor([-4.0, 4.0]), 2, eps=0).tolist()
    [-1.0, 1.0]
    """

def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-05,
) -> Tensor:
    """Normalise each group of each sample's channels, in (batch, channels, ...).

    >>> nn.functional.group_norm(mt.tensor([[1.0, 3.0, 9.0, 5.0]]), 2, eps=0).tolist()
    [[-1.0, 1.0, 1.0, -1.0]]
    """

def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float | Tensor = 0.1,
    eps: float = 1e-05,
) -> Tensor:
    """Normalise each channel of (batch, channels, ...).

    In training this uses the batch's statistics, and moves the running ones towards them in place.
    Otherwise it uses the running ones. Keep those in float32 for a half-precision input, as the
    modules do: half precision cannot hold a small step.

    >>> nn.functional.batch_norm(mt.tensor([[7.0]]), mt.ones(1), mt.full((1,), 4.0), eps=0).item()
    3.0
    """

def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-05,
) -> Tensor:
    """Normalise each channel of each sample in (batch, channels, ...).

    With `use_input_stats`, any running statistics move towards the mean of the samples'. Without,
    they are what is used.

    >>> nn.functional.instance_norm(mt.tensor([[[1.0, 3.0], [9.0, 0.0]]]), eps=0).tolist()
    [[[-1.0, 1.0], [1.0, -1.0]]]
    """

def local_response_norm(
    input: Tensor, size: int, alpha: float = 0.0001, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """x / (k + alpha * m)^beta, where m is the mean of x² over `size` neighbouring channels.

    >>> nn.functional.local_response_norm(mt.full((1, 2, 1), 2.0), 1, 1, 1, 0).flatten().tolist()
    [0.5, 0.5]
    """

def _running(
    x: Tensor, dtype: DType, mean: Tensor | None, variance: Tensor | None, training: bool
) -> list[Tensor]: ...
def _track(
    running: list[Tensor], mean: Tensor, variance: Tensor, momentum: float | Tensor, unbias: float
) -> None: ...
def _over_last_axes(
    name: str,
    input: Tensor,
    normalized_shape: Size,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
) -> Tensor: ...
def _with_channels(name: str, input: Tensor) -> Tensor: ...
def _eps(name: str, eps: float) -> float: ...
def _operands(
    name: str, x: Tensor, shape: Shape, weight: Tensor | None, bias: Tensor | None
) -> tuple[list[Tensor], DType]:
    """The input, weight and bias, with ones and zeros for any left out; and the dtype."""

def _check_shape(name: str, role: str, given: Tensor, shape: Shape, x: Tensor) -> None: ...
def _constant(value: int, shape: Shape, dtype: DType, device: Device) -> Tensor: ...
