# Made from the source by tools/make_stubs.py.
"""Scaling the loss, so that small gradients survive float16."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, overload
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import no_grad
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import repeated
from minitensor.ops.updates import Update
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import Readers
from minitensor.scalar_math import Scalar

_T = TypeVar("_T")

def _scale(value: Any) -> float: ...
def _growth(value: Any) -> float: ...
def _backoff(value: Any) -> float: ...

_SAVED: Readers = ...

class Growth(NamedTuple):
    factor: float
    backoff: float
    interval: float
    least: float
    most: float

def _next_scale(scale: Scalar, tracker: Scalar, finite: Scalar, c: Growth) -> Scalar: ...

class NextScale(Update):
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...

class _Scale(NamedTuple):
    """On one device. Both are only ever written in place, so that a compiled function follows."""

    value: Tensor
    tracker: Tensor

class GradScaler:
    """Multiplies the loss by a large scale, and divides the gradients by it before a step.

    A step whose gradients have overflowed is skipped, and the scale is multiplied by
    `backoff_factor`. After `growth_interval` good steps in a row it is multiplied by
    `growth_factor`. One scaler serves every device, whichever is named. With `enabled=False` it
    only passes the calls on. On a GPU the scale stays there, and the GPU decides whether to skip.

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer, scaler = optim.SGD([p], lr=0.25), optim.GradScaler()
    >>> for _ in range(3):  # the first two overflow
    ...     optimizer.zero_grad()
    ...     scaler.scale((p.to(mt.float16) ** 2).sum()).backward()
    ...     scaler.step(optimizer)
    ...     scaler.update()
    >>> p.item(), scaler.get_scale()
    (0.5, 16384.0)
    """

    _enabled: bool
    _scales: dict[Device, _Scale]
    _current: list[Device]
    _growth_factor: float
    _backoff_factor: float
    _growth_interval: int
    _finite: dict[Optimizer, Tensor]
    _stepped: set[Optimizer]
    _unscaled: set[Tensor]

    def __init__(
        self,
        device: DeviceLike = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None: ...
    @property
    def _latest(self) -> _Scale: ...
    @repeated(uses_tensors=False)
    @no_grad()
    def _bring(self, device: Device) -> None:
        """Have the scale on a device be up to date."""

    @overload
    def scale(self, outputs: Tensor) -> Tensor:
        """A loss times the scale, in at least float32; or each of several."""

    @overload
    def scale(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]: ...
    @overload
    def scale(self, outputs: list[Tensor]) -> list[Tensor]: ...
    @repeated(uses_tensors=True)
    def unscale_(self, optimizer: Optimizer) -> None:
        """Divide the gradients by the scale now, so as to clip them. `step` then does not."""

    @repeated(uses_tensors=True)
    def step(self, optimizer: Optimizer) -> None:
        """Unscale the gradients, and step the optimizer if all are finite."""

    @repeated(uses_tensors=True)
    def update(self, new_scale: float | Tensor | None = None) -> None:
        """Choose the next scale, or take `new_scale`. Call it once all optimizers have stepped."""

    def _forget(self) -> None: ...
    def get_scale(self) -> float:
        """The present scale; 1 if the scaler is not enabled."""

    def is_enabled(self) -> bool:
        """Whether the scaler does anything."""

    def get_growth_factor(self) -> float:
        """What the scale is multiplied by after a run of good steps."""

    def set_growth_factor(self, new_factor: float) -> None:
        """Change what `get_growth_factor` gives."""

    def get_backoff_factor(self) -> float:
        """What the scale is multiplied by after an overflow."""

    def set_backoff_factor(self, new_factor: float) -> None:
        """Change what `get_backoff_factor` gives."""

    def get_growth_interval(self) -> int:
        """How many good steps in a row make the scale grow."""

    def set_growth_interval(self, new_interval: int) -> None:
        """Change what `get_growth_interval` gives."""

    def state_dict(self) -> dict[str, float]:
        """The scale and the settings, under PyTorch's keys; nothing, if it is not enabled."""

    def load_state_dict(self, state_dict: Mapping[str, float]) -> None:
        """Go on from what `state_dict` returned. If any of it does not fit, nothing changes."""

@no_grad()
def _run(function: Callable[..., _T], *tensors: Tensor) -> _T: ...
def _divide(scale: Tensor, *grads: Tensor) -> None: ...
def _are_finite(*grads: Tensor) -> Tensor:
    """These sums are in float64, so each is finite if all of its values are."""

def _advance(
    value: Tensor, tracker: Tensor, growth: Tensor, finite: Tensor, *more: Tensor
) -> None: ...
def _gradients(optimizer: Optimizer) -> list[Tensor]:
    """The gradients that there are, all fit to be divided in place."""
