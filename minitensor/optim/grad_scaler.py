"""Scaling the loss, so that small gradients survive float16."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU, Device, DeviceLike
from minitensor.core.dispatch import check_writable
from minitensor.core.dtypes import DType
from minitensor.core.errors import CheckpointError, DTypeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.op import Transform
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import opaque, repeated
from minitensor.ops.updates import Update, packed, scale_all, sums_of_squares, with_names
from minitensor.optim.fused import Fused
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import Readers, amount, count, flag, read, whole
from minitensor.optim.saved import key_problems
from minitensor.optim.skipping import runner
from minitensor.scalar_math import Scalar

# The scale stays where float32 holds both it and its reciprocal.
_LEAST, _MOST = 2.0**-126, 2.0**127

_T = TypeVar("_T")


def _scale(value: Any) -> float:
    if not _LEAST <= (number := amount(value)) <= _MOST:
        raise ValueError("must lie between 2**-126 and 2**127")
    return number


def _growth(value: Any) -> float:
    if (number := amount(value)) <= 1:
        raise ValueError("must be above 1")
    return number


def _backoff(value: Any) -> float:
    if not 0 < (number := amount(value)) < 1:
        raise ValueError("must lie between 0 and 1")
    return number


_SAVED: Readers = {
    "scale": _scale,
    "growth_factor": _growth,
    "backoff_factor": _backoff,
    "growth_interval": count,
    "_growth_tracker": whole,
}


class Growth(NamedTuple):
    factor: float
    backoff: float
    interval: float
    least: float
    most: float


def _next_scale(scale: Scalar, tracker: Scalar, finite: Scalar, c: Growth) -> Scalar:
    if not finite:
        return max(scale * c.backoff, c.least), 0 * tracker
    if tracker + 1 >= c.interval:
        return min(scale * c.factor, c.most), 0 * tracker
    return min(scale, c.most), tracker + 1


class NextScale(Update):
    writes = 2
    transforms = (Transform.NONE,)
    scalar = staticmethod(_next_scale)
    numpy = staticmethod(with_names(_next_scale, Growth))

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        return operands[:2]


class _Scale(NamedTuple):
    """On one device. Both are only ever written in place, so that a compiled function follows."""

    value: Tensor
    tracker: Tensor  # good steps since the value changed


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
    _current: list[Device]  # those whose scales are up to date
    _growth_factor: float
    _backoff_factor: float
    _growth_interval: int
    # Since the last update: whether each optimizer's gradients are all finite, which optimizers
    # have stepped, and which gradients have been divided.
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
    ) -> None:
        if not isinstance(device, str | Device):
            raise TypeError(f"GradScaler: the first argument is a device, got {device!r:.60}")
        self._enabled = read("GradScaler", "enabled", flag, enabled)
        start = read("GradScaler", "init_scale", _scale, init_scale)
        value = mt.full((), start, dtype=dtypes.float32, device=CPU)
        self._scales = {CPU: _Scale(value, mt.zeros((), dtype=dtypes.int64, device=CPU))}
        self.set_growth_factor(growth_factor)
        self.set_backoff_factor(backoff_factor)
        self.set_growth_interval(growth_interval)
        self._current, self._finite, self._stepped, self._unscaled = [CPU], {}, set(), set()

    @property
    def _latest(self) -> _Scale:
        return self._scales[self._current[0]]

    @repeated(uses_tensors=False)
    @no_grad()
    def _bring(self, device: Device) -> None:
        """Have the scale on a device be up to date."""
        if device not in self._scales:
            self._scales[device] = _Scale(*[x.to(device) for x in self._latest])
        elif device not in self._current:
            for own, latest in zip(self._scales[device], self._latest, strict=True):
                own.copy_(latest)
        if device not in self._current:
            self._current.append(device)

    @overload
    def scale(self, outputs: Tensor) -> Tensor: ...
    @overload
    def scale(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]: ...
    @overload
    def scale(self, outputs: list[Tensor]) -> list[Tensor]: ...
    def scale(self, outputs: Tensor | Iterable[Tensor]) -> Tensor | Iterable[Tensor]:
        """A loss times the scale, in at least float32; or each of several."""
        if isinstance(outputs, Tensor):
            if not self._enabled:
                return outputs
            self._bring(outputs.device)
            return outputs * self._scales[outputs.device].value
        if not isinstance(outputs, tuple | list):
            raise TypeError(f"GradScaler.scale: expected a tensor or a list, got {outputs!r:.60}")
        scaled = [self.scale(x) for x in outputs]
        return tuple(scaled) if isinstance(outputs, tuple) else scaled

    @repeated(uses_tensors=True)
    def unscale_(self, optimizer: Optimizer) -> None:
        """Divide the gradients by the scale now, so as to clip them. `step` then does not."""
        if not self._enabled:
            return
        if optimizer in self._finite:
            raise RuntimeError(
                "GradScaler.unscale_: these gradients have been unscaled already; call it once, "
                "before step, and call update after that"
            )
        grads = _gradients(optimizer)
        device = grads[0].device if grads else self._latest.value.device
        self._bring(device)
        # Two optimizers may share a parameter.
        if fresh := [grad for grad in grads if grad not in self._unscaled]:
            _run(_divide, self._scales[device].value, *fresh)
            self._unscaled.update(fresh)
        self._finite[optimizer] = _run(_are_finite, *grads) if grads else mt.tensor(True)

    @repeated(uses_tensors=True)
    def step(self, optimizer: Optimizer) -> None:
        """Unscale the gradients, and step the optimizer if all are finite."""
        if not self._enabled:
            runner.get().step(optimizer)
            return
        if optimizer in self._stepped:
            raise RuntimeError("GradScaler.step: call update between an optimizer's steps")
        if optimizer not in self._finite:
            self.unscale_(optimizer)
        finite = self._finite[optimizer]
        if not (isinstance(optimizer, Fused) and optimizer._step_if(finite)) and finite:
            runner.get().step(optimizer)
        self._stepped.add(optimizer)

    @repeated(uses_tensors=True)
    def update(self, new_scale: float | Tensor | None = None) -> None:
        """Choose the next scale, or take `new_scale`. Call it once all optimizers have stepped."""
        if not self._enabled:
            return
        if new_scale is not None:
            self._latest.value.fill_(read("GradScaler.update", "new_scale", _scale, new_scale))
            del self._current[1:]
        elif not self._finite:
            raise RuntimeError("GradScaler.update: call step(optimizer) first")
        else:
            device = next(iter(self._finite.values())).device
            self._bring(device)
            options = self._growth_factor, self._backoff_factor, self._growth_interval
            growth = packed(Growth(*options, _LEAST, _MOST), dtypes.float64)
            _run(_advance, *self._scales[device], growth, *self._finite.values())
            self._current = [device]
        self._forget()

    def _forget(self) -> None:
        for record in (self._finite, self._stepped, self._unscaled):
            record.clear()

    def get_scale(self) -> float:
        """The present scale; 1 if the scaler is not enabled."""
        return float(self._latest.value) if self._enabled else 1.0

    def is_enabled(self) -> bool:
        """Whether the scaler does anything."""
        return self._enabled

    def get_growth_factor(self) -> float:
        """What the scale is multiplied by after a run of good steps."""
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        """Change what `get_growth_factor` gives."""
        self._growth_factor = read("GradScaler", "growth_factor", _growth, new_factor)

    def get_backoff_factor(self) -> float:
        """What the scale is multiplied by after an overflow."""
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        """Change what `get_backoff_factor` gives."""
        self._backoff_factor = read("GradScaler", "backoff_factor", _backoff, new_factor)

    def get_growth_interval(self) -> int:
        """How many good steps in a row make the scale grow."""
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        """Change what `get_growth_interval` gives."""
        self._growth_interval = read("GradScaler", "growth_interval", count, new_interval)

    def state_dict(self) -> dict[str, float]:
        """The scale and the settings, under PyTorch's keys; nothing, if it is not enabled."""
        opaque("saving a scaler's state")
        if not self._enabled:
            return {}
        return {
            "scale": self.get_scale(),
            "growth_factor": self._growth_factor,
            "backoff_factor": self._backoff_factor,
            "growth_interval": self._growth_interval,
            "_growth_tracker": int(self._latest.tracker),
        }

    def load_state_dict(self, state_dict: Mapping[str, float]) -> None:
        """Go on from what `state_dict` returned. If any of it does not fit, nothing changes."""
        opaque("loading a scaler's state")
        if not self._enabled:
            return
        owner = "GradScaler.load_state_dict"
        if problems := key_problems("", state_dict, _SAVED):
            cause = " (a scaler that is not enabled saves nothing)" if state_dict == {} else ""
            raise CheckpointError(f"{owner}: {'; '.join(problems)}{cause}")
        try:
            state = {name: read(owner, name, _SAVED[name], x) for name, x in state_dict.items()}
        except (TypeError, ValueError) as error:
            raise CheckpointError(str(error)) from None
        self._scales[CPU].tracker.fill_(state["_growth_tracker"])
        self._scales[CPU].value.fill_(state["scale"])
        self._current = [CPU]
        self._growth_factor, self._backoff_factor = state["growth_factor"], state["backoff_factor"]
        self._growth_interval = state["growth_interval"]
        self._forget()


@no_grad()
def _run(function: Callable[..., _T], *tensors: Tensor) -> _T:
    return function(*tensors) if tensors[0].device is CPU else runner.get().ops(function, *tensors)


def _divide(scale: Tensor, *grads: Tensor) -> None:
    scale_all(grads, 1 / scale)


def _are_finite(*grads: Tensor) -> Tensor:
    """These sums are in float64, so each is finite if all of its values are."""
    if (sums := sums_of_squares(grads)) is None:
        means = [mt.mean(grad).to(grads[0].device) for grad in grads if grad.size]
        sums = mt.stack(means) if means else grads[0]
    return mt.all(mt.isfinite(sums))


def _advance(value: Tensor, tracker: Tensor, growth: Tensor, finite: Tensor, *more: Tensor) -> None:
    for other in more:
        finite = finite & other.to(finite.device)
    NextScale().run((value, tracker, finite), growth)


def _gradients(optimizer: Optimizer) -> list[Tensor]:
    """The gradients that there are, all fit to be divided in place."""
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"GradScaler: expected an optimizer, got {optimizer!r:.60}")
    params = [p for group in optimizer.param_groups for p in group["params"]]
    grads = [*dict.fromkeys([p.grad for p in params if p.grad is not None])]
    for grad in grads:
        check_writable("GradScaler", grad)
        if grad.dtype is dtypes.float16:
            raise DTypeError(
                "GradScaler: a float16 gradient would underflow as it is unscaled; keep the "
                "parameters in float32, and run the model under mt.autocast"
            )
    return grads
