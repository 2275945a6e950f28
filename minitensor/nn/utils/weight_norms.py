"""Weight norm and spectral norm, with their tensors kept beside the module's others."""

from __future__ import annotations

import dataclasses
from typing import Self, TypeVar

import minitensor as mt
from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import as_axis, as_int
from minitensor.core.tensor import Tensor
from minitensor.core.watching import scope
from minitensor.nn.computed import Rule, rules_of, set_rule
from minitensor.nn.convolution import Transposed
from minitensor.nn.functional.vectors import normalize
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter
from minitensor.nn.utils.parametrize import member
from minitensor.ops.families import cast, conjugate, nonzero_divisor, widened

_M = TypeVar("_M", bound=Module)


@dataclasses.dataclass(frozen=True)
class Lengths(Rule):
    """A weight is g * v / ‖v‖, with a norm for each slice along `axis`, or with None just one."""

    axis: int | None

    @classmethod
    def along(cls, axis: int | None, weight: Tensor) -> Self:
        # PyTorch's checkpoints have one length for -1 too.
        return cls(None if axis in (None, -1) else as_axis("weight_norm", axis or 0, weight.ndim))

    def of(self, v: Tensor) -> Tensor:
        others = [axis for axis in range(v.ndim) if axis != self.axis]
        return mt.linalg.vector_norm(v, others, keepdims=self.axis is not None)

    def joined(self, g: Tensor, v: Tensor) -> Tensor:
        v, dtype = widened(v)
        return cast(v * (g / nonzero_divisor(self.of(v))), dtype)

    def read(self, module: Module, name: str) -> Tensor:
        return self.joined(getattr(module, f"{name}_g"), getattr(module, f"{name}_v"))


@dataclasses.dataclass(frozen=True)
class PowerMethod(Rule):
    """A weight is divided by u @ matrix @ v, where u and v tend to its first singular vectors."""

    axis: int
    steps: int
    eps: float

    @classmethod
    def checked(
        cls, module: Module, weight: Tensor, steps: int, eps: float, axis: int | None
    ) -> Self:
        if as_int("spectral_norm", steps) < 1:
            raise ValueError(f"spectral_norm: n_power_iterations must be positive, got {steps}")
        outputs = int(isinstance(module, Transposed) and weight.ndim > 1) if axis is None else axis
        return cls(as_axis("spectral_norm", outputs, weight.ndim), steps, eps)

    def matrix(self, weight: Tensor) -> Tensor:
        return mt.moveaxis(weight, self.axis, 0).reshape(weight.shape[self.axis], -1)

    def starts(self, weight: Tensor) -> list[Tensor]:
        lengths = self.matrix(weight).shape
        return [self._unit(mt.randn(n, dtype=weight.dtype, device=weight.device)) for n in lengths]

    @no_grad()
    def refine(self, matrix: Tensor, u: Tensor, v: Tensor, steps: int) -> None:
        for _ in range(steps):
            self._turn(u, matrix @ v)
            self._turn(v, conjugate(matrix).T @ u)

    def _turn(self, vector: Tensor, towards: Tensor) -> None:
        # A weight of zeros gives no direction, and a vector of zeros would never recover.
        vector.copy_(mt.where(mt.any(towards), self._unit(towards), vector))

    def _unit(self, x: Tensor) -> Tensor:
        return normalize(x, axis=0, eps=self.eps)

    def scaled(self, weight: Tensor, u: Tensor, v: Tensor) -> Tensor:
        # Copies, since another call may move the vectors before this one's backward pass.
        return weight / nonzero_divisor(mt.vecdot(u.clone(), self.matrix(weight) @ v.clone()))

    def read(self, module: Module, name: str) -> Tensor:
        weight, u, v = [getattr(module, f"{name}_{part}") for part in ("orig", "u", "v")]
        if module.training and scope.get() is not None:
            self.refine(conjugate(self.matrix(weight)).T, v, u, self.steps)
        return self.scaled(weight, u, v)


@no_grad()
def weight_norm(module: _M, name: str = "weight", axis: int | None = 0) -> _M:
    """Learn a weight as g * v / ‖v‖, with a length g for each slice along `axis`, or one in all.

    The weight is worked out whenever it is read, so give it its first values before this.

    >>> layer = nn.utils.weight_norm(nn.Linear(2, 3, bias=False))
    >>> {key: x.shape for key, x in layer.state_dict().items()}
    {'weight_g': (3, 1), 'weight_v': (3, 2)}
    """
    weight = member("weight_norm", module, name)
    rule = Lengths.along(axis, weight)
    set_rule(module, name, rule)
    module.register_parameter(f"{name}_g", Parameter(rule.of(weight), weight.requires_grad))
    module.register_parameter(f"{name}_v", Parameter(weight.clone(), weight.requires_grad))
    return module


@no_grad()
def spectral_norm(
    module: _M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    axis: int | None = None,
) -> _M:
    """Divide a weight by its largest singular value, with `axis` as the rows of its matrix.

    That is estimated by steps of the power method, in each call in training. `axis` is the
    outputs' by default. What is learnt is `<name>_orig`, so write any first values to that.

    >>> list(nn.utils.spectral_norm(nn.Linear(2, 3, bias=False)).state_dict())
    ['weight_orig', 'weight_u', 'weight_v']
    """
    weight = member("spectral_norm", module, name)
    rule = PowerMethod.checked(module, weight, n_power_iterations, eps, axis)
    u, v = rule.starts(weight)
    rule.refine(rule.matrix(weight), u, v, 1)  # or in evaluation the divisor might be near 0
    set_rule(module, name, rule)
    setattr(module, f"{name}_orig", weight)
    module.register_buffer(f"{name}_u", u)
    module.register_buffer(f"{name}_v", v)
    return module


def remove_weight_norm(module: _M, name: str = "weight") -> _M:
    """Make a weight an ordinary parameter again, with its present value.

    >>> list(nn.utils.remove_weight_norm(nn.utils.weight_norm(nn.Linear(2, 2))).state_dict())
    ['bias', 'weight']
    """
    return _removed("weight_norm", module, name, Lengths, ("v", "g"))


def remove_spectral_norm(module: _M, name: str = "weight") -> _M:
    """Make a weight an ordinary parameter again, with its present, divided value.

    >>> list(nn.utils.remove_spectral_norm(nn.utils.spectral_norm(nn.Linear(2, 2))).state_dict())
    ['bias', 'weight']
    """
    return _removed("spectral_norm", module, name, PowerMethod, ("orig", "u", "v"))


@no_grad()
def _removed(norm: str, module: _M, name: str, kind: type[Rule], parts: tuple[str, ...]) -> _M:
    if not isinstance(rules_of(module).get(name), kind):
        raise ValueError(
            f"remove_{norm}: {type(module).__name__}.{name} has no nn.utils.{norm}; for a "
            "parametrization, use nn.utils.parametrize.remove_parametrizations"
        )
    weight = Parameter(getattr(module, name), getattr(module, f"{name}_{parts[0]}").requires_grad)
    set_rule(module, name, None)
    for part in parts:
        delattr(module, f"{name}_{part}")
    module.register_parameter(name, weight)
    return module
