# Made from the source by tools/make_stubs.py.
"""Averages of a model's weights over training: a plain mean, or an exponential moving one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, Literal, TypeAlias
from typing_extensions import TypeVar
from minitensor.core.devices import DeviceLike
from minitensor.core.grad_mode import no_grad
from minitensor.core.op import Elementwise
from minitensor.core.tensor import Tensor
from minitensor.nn.module import HasForward, Module
from minitensor.optim.lr_scheduler.ratios import RatioSchedule
from minitensor.optim.optimizer import Optimizer
from minitensor.scalar_math import Scalar

__all__ = [
    "SWALR",
    "AveragedModel",
    "get_ema_avg_fn",
    "get_ema_multi_avg_fn",
    "get_swa_avg_fn",
    "get_swa_multi_avg_fn",
    "update_bn",
]
AvgFn: TypeAlias = Callable[[Tensor, Tensor, Tensor], Tensor]
MultiAvgFn: TypeAlias = Callable[[Sequence[Tensor], Sequence[Tensor], Tensor], None]
_Result = TypeVar("_Result", default=Tensor)

class Blend(Elementwise):
    @staticmethod
    def scalar(average: Scalar, x: Scalar, share: Scalar) -> Scalar: ...

class _Rule:
    """An exponential moving average, or with no decay the plain mean."""

    decay: float | None

    def __init__(self, decay: float | None) -> None: ...
    def share(self, count: Tensor | int) -> Tensor:
        """How much of the new average the present value makes up."""

class _OfOne(_Rule):
    def __call__(self, average: Tensor, present: Tensor, count: Tensor | int) -> Tensor: ...

class _OfMany(_Rule):
    def __call__(
        self, averages: Sequence[Tensor], present: Sequence[Tensor], count: Tensor | int
    ) -> None: ...

def _blend(averages: Sequence[Tensor], present: Sequence[Tensor], share: Tensor) -> None: ...
def get_ema_multi_avg_fn(decay: float = 0.999) -> MultiAvgFn:
    """For `AveragedModel(multi_avg_fn=...)`: average = decay·average + (1 - decay)·present.

    >>> averages = [mt.zeros(())]
    >>> optim.swa_utils.get_ema_multi_avg_fn(0.75)(averages, [mt.ones(())], mt.tensor(1))
    >>> averages[0].item()
    0.25
    """

def get_swa_multi_avg_fn() -> MultiAvgFn:
    """For `AveragedModel(multi_avg_fn=...)`: the plain mean, which is also its default.

    >>> averages = [mt.zeros(())]
    >>> optim.swa_utils.get_swa_multi_avg_fn()(averages, [mt.ones(())], mt.tensor(3))
    >>> averages[0].item()
    0.25
    """

def get_ema_avg_fn(decay: float = 0.999) -> AvgFn:
    """For `AveragedModel(avg_fn=...)`: decay·average + (1 - decay)·present.

    >>> optim.swa_utils.get_ema_avg_fn(0.75)(mt.zeros(()), mt.ones(()), mt.tensor(1)).item()
    0.25
    """

def get_swa_avg_fn() -> AvgFn:
    """For `AveragedModel(avg_fn=...)`: the plain mean.

    >>> optim.swa_utils.get_swa_avg_fn()(mt.zeros(()), mt.ones(()), mt.tensor(3)).item()
    0.25
    """

class AveragedModel(Module, Generic[_Result]):
    """A copy of a model, `module`, whose parameters are the average of those that it is shown.

    The first call of `update_parameters` copies them. Buffers are copied at every call; with
    `use_buffers`, the floating ones are averaged too. Half-precision values are averaged in a
    float32 copy, so that small shares add up.

    Izmailov et al., "Averaging Weights Leads to Wider Optima and Better Generalization" (2018).

    >>> model = nn.Linear(1, 1)
    >>> rule = optim.swa_utils.get_ema_multi_avg_fn(0.75)
    >>> ema = optim.swa_utils.AveragedModel(model, multi_avg_fn=rule)
    >>> for value in (0.0, 1.0):
    ...     _ = nn.init.constant_(model.weight, value)
    ...     ema.update_parameters(model)
    >>> ema.module.state_dict()["weight"].item()
    0.25
    """

    module: Module
    n_averaged: Tensor
    avg_fn: AvgFn | None
    multi_avg_fn: MultiAvgFn | None
    use_buffers: bool
    _masters: dict[int, Tensor]

    def __init__(
        self,
        model: HasForward[..., _Result],
        device: DeviceLike | None = None,
        avg_fn: AvgFn | None = None,
        multi_avg_fn: MultiAvgFn | None = None,
        use_buffers: bool = False,
    ) -> None: ...
    def forward(self, *args: Any, **kwargs: Any) -> _Result:
        """Call the averaged model."""

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Take a model's present parameters into the average."""

    def _sorted(self, model: Module) -> tuple[list[Tensor], list[Tensor]]:
        """A model's tensors: those to average, and those to copy."""

    def _working(self, place: int, x: Tensor) -> Tensor: ...
    def _average(self, averages: list[Tensor], present: list[Tensor]) -> None: ...

@no_grad()
def update_bn(loader: Iterable[object], model: Module, device: DeviceLike | None = None) -> None:
    """Set each batch norm's running statistics to their mean over one pass of a loader.

    A batch is the model's input, or a tuple or list that starts with it. If the pass fails, the
    statistics stay as they were.

    >>> norm = nn.BatchNorm1d(1)
    >>> optim.swa_utils.update_bn([mt.tensor([[1.0], [3.0]]), mt.tensor([[4.0], [6.0]])], norm)
    >>> norm.state_dict()["running_mean"].item()
    3.5
    """

class SWALR(RatioSchedule):
    """Take the rate to `swa_lr` in `anneal_epochs` steps, along a cosine or a line, and hold it.

    >>> schedule = optim.swa_utils.SWALR(optim.SGD([mt.ones(1)], lr=1.0), 0.5, 2, "linear")
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.75]
    """

    swa_lrs: list[float]
    anneal_epochs: int
    anneal_strategy: Literal["cos", "linear"]

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | Sequence[float],
        anneal_epochs: int = 10,
        anneal_strategy: Literal["cos", "linear"] = "cos",
        last_epoch: int = -1,
    ) -> None: ...
    def _left(self, step: int) -> float:
        """How much of the way is still to go."""

    def get_lr(self) -> list[float]: ...
