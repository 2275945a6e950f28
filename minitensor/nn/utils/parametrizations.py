"""Weight norm and spectral norm, as parametrizations."""

from __future__ import annotations

import functools
from typing import Any, TypeVar

from minitensor.core.tensor import Tensor
from minitensor.nn.functional.vectors import normalize
from minitensor.nn.module import Module
from minitensor.nn.utils.parametrize import is_parametrized, member, register_parametrization
from minitensor.nn.utils.weight_norms import Lengths, PowerMethod

__all__ = ["spectral_norm", "weight_norm"]

_M = TypeVar("_M", bound=Module)


class _WeightNorm(Module):
    def __init__(self, lengths: Lengths) -> None:
        self.lengths = lengths

    def forward(self, g: Tensor, v: Tensor) -> Tensor:
        return self.lengths.joined(g, v)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return self.lengths.of(weight), weight


class _SpectralNorm(Module):
    _u: Tensor
    _v: Tensor

    def __init__(self, weight: Tensor, method: PowerMethod) -> None:
        self.method = method
        if weight.ndim > 1:
            for name, start in zip(("_u", "_v"), method.starts(weight), strict=True):
                self.register_buffer(name, start)
            method.refine(method.matrix(weight), self._u, self._v, 15)

    def forward(self, weight: Tensor) -> Tensor:
        method = self.method
        if weight.ndim == 1:
            return normalize(weight, axis=0, eps=method.eps)
        if self.training:
            method.refine(method.matrix(weight), self._u, self._v, method.steps)
        return method.scaled(weight, self._u, self._v)

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight


def _present(caller: str, module: Module, name: str) -> Tensor:
    return getattr(module, name) if is_parametrized(module, name) else member(caller, module, name)


def weight_norm(module: _M, name: str = "weight", axis: int | None = 0) -> _M:
    """Learn a weight as lengths and directions, like `nn.utils.weight_norm`, whose keys also load.

    >>> list(nn.utils.parametrizations.weight_norm(nn.Linear(2, 3, bias=False)).state_dict())
    ['parametrizations.weight.original0', 'parametrizations.weight.original1']
    """
    lengths = Lengths.along(axis, member("weight_norm", module, name))
    register_parametrization(module, name, _WeightNorm(lengths))
    module.register_load_state_dict_pre_hook(functools.partial(_rename, name))
    return module


def _rename(name: str, module: Module, state: dict[str, Any], prefix: str, *_: object) -> None:
    old = [f"{prefix}{name}_{part}" for part in "gv"]
    if is_parametrized(module, name) and all(key in state for key in old):
        for k, key in enumerate(old):
            state[f"{prefix}parametrizations.{name}.original{k}"] = state.pop(key)


def spectral_norm(
    module: _M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    axis: int | None = None,
) -> _M:
    """Divide a weight by its largest singular value, like `nn.utils.spectral_norm`.

    In training, the estimate improves whenever the weight is read.

    >>> layer = nn.utils.parametrizations.spectral_norm(nn.Linear(3, 1))
    >>> round(mt.linalg.matrix_norm(layer.weight, ord=2).item(), 3)
    1.0
    """
    weight = _present("spectral_norm", module, name)
    method = PowerMethod.checked(module, weight, n_power_iterations, eps, axis)
    return register_parametrization(module, name, _SpectralNorm(weight, method))
