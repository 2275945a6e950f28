"""Averages of a model's weights over training: a plain mean, or an exponential moving one."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, Literal, TypeAlias

from typing_extensions import TypeVar

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import apply_in_place, check_writable
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.op import Elementwise
from minitensor.core.tensor import Tensor
from minitensor.nn.module import HasForward, Module
from minitensor.nn.normalization import _BatchNorm
from minitensor.optim.lr_scheduler.ratios import RatioSchedule
from minitensor.optim.optimizer import Optimizer, reconciled
from minitensor.optim.options import amount, fraction, one_of, read, whole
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

# Of the average, the present value and how many have been averaged: the new average.
AvgFn: TypeAlias = Callable[[Tensor, Tensor, Tensor], Tensor]
# The same for lists of tensors, in place.
MultiAvgFn: TypeAlias = Callable[[Sequence[Tensor], Sequence[Tensor], Tensor], None]
_Result = TypeVar("_Result", default=Tensor)


class Blend(Elementwise):
    accepts = dtypes.FLOATING

    @staticmethod
    def scalar(average: Scalar, x: Scalar, share: Scalar) -> Scalar:
        # Equal infinities, as in a mask, have no difference.
        return x if (share == 1.0) | (x == average) else average + share * (x - average)


class _Rule:
    """An exponential moving average, or with no decay the plain mean."""

    decay: float | None

    def __init__(self, decay: float | None) -> None:
        self.decay = decay

    def share(self, count: Tensor | int) -> Tensor:
        """How much of the new average the present value makes up."""
        seen = mt.asarray(count, dtype=dtypes.float64)
        return 1 / (seen + 1) if self.decay is None else mt.full_like(seen, 1 - self.decay)


class _OfOne(_Rule):
    def __call__(self, average: Tensor, present: Tensor, count: Tensor | int) -> Tensor:
        result = average.detach().clone()
        _blend([result], [present], self.share(count))
        return result


class _OfMany(_Rule):
    def __call__(
        self, averages: Sequence[Tensor], present: Sequence[Tensor], count: Tensor | int
    ) -> None:
        _blend(averages, present, self.share(count))


def _blend(averages: Sequence[Tensor], present: Sequence[Tensor], share: Tensor) -> None:
    kinds = dict.fromkeys((x.device, x.dtype) for x in averages)
    shares = {kind: share.to(kind[0], dtypes.compute_dtype(kind[1])) for kind in kinds}
    for average, x in zip(averages, present, strict=True):
        apply_in_place(Blend(), (0,), average, x, shares[average.device, average.dtype])


def get_ema_multi_avg_fn(decay: float = 0.999) -> MultiAvgFn:
    """For `AveragedModel(multi_avg_fn=...)`: average = decay·average + (1 - decay)·present.

    >>> averages = [mt.zeros(())]
    >>> optim.swa_utils.get_ema_multi_avg_fn(0.75)(averages, [mt.ones(())], mt.tensor(1))
    >>> averages[0].item()
    0.25
    """
    return _OfMany(read("get_ema_multi_avg_fn", "decay", fraction, decay))


def get_swa_multi_avg_fn() -> MultiAvgFn:
    """For `AveragedModel(multi_avg_fn=...)`: the plain mean, which is also its default.

    >>> averages = [mt.zeros(())]
    >>> optim.swa_utils.get_swa_multi_avg_fn()(averages, [mt.ones(())], mt.tensor(3))
    >>> averages[0].item()
    0.25
    """
    return _OfMany(None)


def get_ema_avg_fn(decay: float = 0.999) -> AvgFn:
    """For `AveragedModel(avg_fn=...)`: decay·average + (1 - decay)·present.

    >>> optim.swa_utils.get_ema_avg_fn(0.75)(mt.zeros(()), mt.ones(()), mt.tensor(1)).item()
    0.25
    """
    return _OfOne(read("get_ema_avg_fn", "decay", fraction, decay))


def get_swa_avg_fn() -> AvgFn:
    """For `AveragedModel(avg_fn=...)`: the plain mean.

    >>> optim.swa_utils.get_swa_avg_fn()(mt.zeros(()), mt.ones(()), mt.tensor(3)).item()
    0.25
    """
    return _OfOne(None)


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
    _masters: dict[int, Tensor]  # by place among the averaged tensors

    def __init__(
        self,
        model: HasForward[..., _Result],
        device: DeviceLike | None = None,
        avg_fn: AvgFn | None = None,
        multi_avg_fn: MultiAvgFn | None = None,
        use_buffers: bool = False,
    ) -> None:
        if not isinstance(model, Module):
            raise TypeError(f"AveragedModel: expected a Module, not a {type(model).__name__}")
        if avg_fn is not None and multi_avg_fn is not None:
            raise ValueError("AveragedModel: give avg_fn or multi_avg_fn, not both")
        self.module = copy.deepcopy(model)
        self.module.zero_grad()
        if device is not None:
            self.module.to(device)
        self.register_buffer("n_averaged", mt.zeros((), dtype=dtypes.int64, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers
        self._masters = {}

    def forward(self, *args: Any, **kwargs: Any) -> _Result:
        """Call the averaged model."""
        result: _Result = self.module(*args, **kwargs)
        return result

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Take a model's present parameters into the average."""
        (averaged, copied), (present, latest) = self._sorted(self.module), self._sorted(model)
        ours, theirs = ([x.shape for x in xs] for xs in (averaged + copied, present + latest))
        if ours != theirs:
            raise ShapeError(
                f"update_parameters: the model's tensors have the shapes {theirs!s:.200}, but the "
                f"averaged ones have {ours!s:.200}"
            )
        for x in averaged + copied:
            check_writable("update_parameters", x)
        working = [self._working(place, x) for place, x in enumerate(averaged)]
        pairs = zip(present, working, strict=True)
        self._average(working, [x.detach().to(like.device, like.dtype) for x, like in pairs])
        for target, source in zip(averaged + copied, working + latest, strict=True):
            if target is not source:
                target.copy_(source)
        seen = self.n_averaged
        seen += 1

    def _sorted(self, model: Module) -> tuple[list[Tensor], list[Tensor]]:
        """A model's tensors: those to average, and those to copy."""
        averaged: list[Tensor] = list(model.parameters())
        copied: list[Tensor] = []
        for x in model.buffers():
            (averaged if self.use_buffers else copied).append(x)
        copied += [x for x in averaged if x.dtype not in dtypes.FLOATING]
        return [x for x in averaged if x.dtype in dtypes.FLOATING], copied

    def _working(self, place: int, x: Tensor) -> Tensor:
        if x.dtype not in dtypes.HALF:
            return x
        master = self._masters.get(place)
        if master is None or (master.device, master.shape) != (x.device, x.shape):
            master = self._masters[place] = x.astype(dtypes.float32)
        return master.copy_(reconciled(master, x))

    def _average(self, averages: list[Tensor], present: list[Tensor]) -> None:
        count, rule = self.n_averaged, self.avg_fn or self.multi_avg_fn or _Rule(None)
        if isinstance(rule, _Rule):  # reads no value, so it compiles and does not wait for a GPU
            _blend(averages, present, mt.where(count == 0, 1.0, rule.share(count)))
        elif not count:
            for average, x in zip(averages, present, strict=True):
                average.copy_(x)
        elif self.avg_fn:
            for average, x in zip(averages, present, strict=True):
                average.copy_(self.avg_fn(average.detach(), x, count.to(x.device)))
        elif self.multi_avg_fn:
            self.multi_avg_fn([x.detach() for x in averages], present, count)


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
    momenta = {m: m.momentum for m in model.modules() if isinstance(m, _BatchNorm)}
    if not momenta:
        return
    modes = {module: module.training for module in model.modules()}
    before = [(x, x.clone()) for norm in momenta for x in norm.buffers()]
    try:
        model.train()
        for norm in momenta:
            norm.reset_running_stats()
            norm.momentum = None
        batches = 0
        for batch in loader:
            x: Any = batch[0] if isinstance(batch, tuple | list) else batch
            model(x if device is None else x.to(device))
            batches += 1
        if not batches:
            raise ValueError("update_bn: the loader gave no batches")
    except BaseException:
        for buffer, values in before:
            buffer.copy_(values)
        raise
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum
        for module, training in modes.items():
            module.training = training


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
    _by_group = (*RatioSchedule._by_group, "swa_lrs")

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | Sequence[float],
        anneal_epochs: int = 10,
        anneal_strategy: Literal["cos", "linear"] = "cos",
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        self.swa_lrs = self._per_group("swa_lr", amount, swa_lr)
        self.anneal_epochs = self._read("anneal_epochs", whole, anneal_epochs)
        self.anneal_strategy = self._read(
            "anneal_strategy", one_of("cos", "linear"), anneal_strategy
        )
        super().__init__(optimizer, last_epoch)

    def _left(self, step: int) -> float:
        """How much of the way is still to go."""
        done = max(step, 0) / self.anneal_epochs
        return math.cos(math.pi / 2 * done) ** 2 if self.anneal_strategy == "cos" else 1 - done

    def get_lr(self) -> list[float]:
        t = self.last_epoch
        ratio = self._left(t) / self._left(t - 1) if t < self.anneal_epochs else 0.0
        pairs = zip(self._rates(), self.swa_lrs, strict=True)
        return [rate if ratio == 1 else end + (rate - end) * ratio for rate, end in pairs]
