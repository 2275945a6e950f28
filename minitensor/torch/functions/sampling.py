"""Random tensors, and the methods that fill a tensor with random numbers."""

from __future__ import annotations

import math
from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.tensor import Tensor
from minitensor.nn import init
from minitensor.torch import random
from minitensor.torch.door.arguments import device_of, factory
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.tables import (
    Function,
    by_position,
    constants,
    functions,
    methods,
    renamed,
)
from minitensor.torch.functions.creation import like, number, sized


def _integers(
    size: Any, low: Any = 0, high: Any = None, *, dtype: Any, device: Any, generator: Any = None
) -> Tensor:
    low, high = (0, low) if high is None else (low, high)
    if dtype is None or dtype in dtypes.INTEGER:
        return mt.randint(low, high, size, dtype=dtype, device=device, generator=generator)
    return mt.astype(mt.randint(low, high, size, device=device, generator=generator), dtype)


_with_options = factory(_integers)


def _randint(
    *args: Any,
    size: Any = None,
    dtype: Any = None,
    device: Any = None,
    generator: Any = None,
    **options: Any,
) -> Any:
    if size is None:
        if not args or not isinstance(args[-1], (tuple, list)):
            raise TypeError("randint: the last argument must be the size, as in randint(5, (2,))")
    else:
        args += (size,)
    if dtype is None and not options and 1 < len(args) < 4:  # the usual call, with no wrappers
        low, high, size = args if len(args) == 3 else (0, *args)
        place = device if device is None else device_of(device)
        return mt.randint(low, high, size, device=place, generator=generator)
    *bounds, size = args
    if "high" in options and len(bounds) > 1:
        raise TypeError("randint: got two values for high")
    return _with_options(size, *bounds, dtype=dtype, device=device, generator=generator, **options)


def _randperm(n: int, *, dtype: Any, device: Any, generator: Any = None) -> Tensor:
    order = mt.randperm(n, device=device, generator=generator)
    return order if dtype is None else mt.astype(order, dtype, copy=False)


def _normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, **options: Any) -> Tensor:
    with mt.no_grad():
        return mt.normal(mean, std, size, **options)


def _bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    if isinstance(p, Tensor):
        chances = mt.broadcast_to(p, input.shape)
        return mt.astype(mt.bernoulli(chances, generator=generator), input.dtype, copy=False)
    return mt.bernoulli(input, p, generator=generator)


constants({name: getattr(random, name) for name in random.__all__ if name != "fork_rng"})
constants({"Generator": mt.Generator})
functions(
    {
        "rand": sized(mt.rand),
        "randn": sized(mt.randn),
        "randint": _randint,
        "rand_like": like(mt.rand),
        "randn_like": like(mt.randn),
        "randint_like": like(_integers),
        "randperm": by_position(mt.randperm, factory(_randperm)),
        "normal": factory(_normal),
        "poisson": renamed(mt.poisson),
    }
)
methods({"bernoulli": _bernoulli, "multinomial": renamed(mt.multinomial, weights="input")})


# Each of these draws the values for a tensor like `x`.


def _bounds(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    """The arguments `from` and `to`; no function can name the first."""
    bounds = [*args, *[None] * (2 - len(args))]
    for place, key in enumerate(("from", "to")):
        bounds[place] = keywords.pop(key, bounds[place])
    if keywords:
        raise TypeError(f"{name}() got an unexpected keyword argument {next(iter(keywords))!r}")
    return [number(bound) for bound in bounds]


def _uniform(x: Tensor, *args: Any, generator: Any = None, **kwargs: Any) -> Tensor:
    low, high = _bounds("uniform_", args, kwargs)
    return init.uniform_(mt.empty_like(x), low or 0.0, 1.0 if high is None else high, generator)


def _random(x: Tensor, *args: Any, generator: Any = None, **kwargs: Any) -> Tensor:
    low, high = _bounds("random_", args, kwargs)
    if len(args) == 1 and high is None:
        low, high = 0, low
    if high is None and x.dtype in dtypes.FLOATING:
        high = int(2 / mt.finfo(x).eps) + 1  # each integer up to here has a float
    elif high is None:
        high = 2 if x.dtype is mt.bool else mt.iinfo(x).max + 1
    return _integers(x.shape, low or 0, high, dtype=x.dtype, device=x.device, generator=generator)


def _gaussian(x: Tensor, mean: Any = 0.0, std: Any = 1.0, *, generator: Any = None) -> Tensor:
    return init.normal_(mt.empty_like(x), number(mean), number(std), generator)


def _unit(x: Tensor, generator: Any) -> Tensor:
    return mt.rand(x.shape, dtype=mt.float64, device=x.device, generator=generator)


def _exponential(x: Tensor, lambd: float = 1.0, *, generator: Any = None) -> Tensor:
    if not lambd > 0:
        raise ValueError(f"exponential_: the rate must be positive, got {lambd}")
    return mt.log1p(-_unit(x, generator)) / -lambd


def _geometric(x: Tensor, p: float, *, generator: Any = None) -> Tensor:
    if not 0 < p < 1:
        raise ValueError(f"geometric_: p must lie between 0 and 1, got {p}")
    return mt.floor(_exponential(x, -math.log1p(-p), generator=generator)) + 1


def _cauchy(x: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Any = None) -> Tensor:
    return median + sigma * mt.tan(math.pi * (_unit(x, generator) - 0.5))


def _filling(draw: Function) -> Function:
    return lambda self, *args, **kwargs: self.copy_(draw(self, *args, **kwargs))


_DRAWS: dict[str, Function] = {
    "uniform_": _uniform,
    "random_": _random,
    "normal_": _gaussian,
    "exponential_": _exponential,
    "geometric_": _geometric,
    "cauchy_": _cauchy,
    "bernoulli_": lambda x, p=0.5, *, generator=None: _bernoulli(x, p, generator=generator),
    "log_normal_": lambda x, mean=1.0, std=2.0, *, generator=None: mt.exp(
        _gaussian(x, mean, std, generator=generator)
    ),
}
for _name, _draw in _DRAWS.items():
    add_member(Tensor, _name, _filling(_draw))
