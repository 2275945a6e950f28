"""Learning a weight by way of other tensors, such as a symmetric matrix by its upper triangle."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator, Sequence
from typing import TypeVar

from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.core.watching import observer, opaque, settings
from minitensor.nn.computed import Rule, rules_of, set_rule
from minitensor.nn.containers import ModuleDict, ModuleList
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

__all__ = [
    "ParametrizationList",
    "cached",
    "is_parametrized",
    "register_parametrization",
    "remove_parametrizations",
]

_M = TypeVar("_M", bound=Module)

_cache: contextvars.ContextVar[_Cache | None] = contextvars.ContextVar(
    "parametrizations", default=None
)
settings.append(lambda: _cache.get() is not None or None)


class _Cache(dict[Module, Tensor]):
    """What a `cached` block has worked out."""

    def __init__(self) -> None:
        self.observer = observer.get()


class ParametrizationList(ModuleList[Module]):
    """`module.parametrizations[name]`: the tensors that are learnt, and the modules to apply.

    The tensor is `original`; or `original0`, `original1` and so on, if the first module's
    `right_inverse` gave several.

    >>> layer = nn.utils.parametrizations.spectral_norm(nn.Linear(2, 3), "bias")
    >>> layer.state_dict()["parametrizations.bias.original"].shape
    (3,)
    """

    _originals: tuple[str, ...]

    def _keep(self, names: tuple[str, ...], tensors: Sequence[Tensor], persistent: bool) -> None:
        self._originals = names
        for name, x in zip(names, tensors, strict=True):
            _register(self, name, x, persistent)

    def _tensors(self) -> list[Tensor]:
        return [getattr(self, name) for name in self._originals]

    def forward(self) -> Tensor:
        values = self._tensors()
        for step in self:
            values = [step(*values)]
        return values[0]

    @no_grad()
    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that they give `value`, by each module's `right_inverse`."""
        parts = [value]
        for step in reversed(list(self)):
            if not hasattr(step, "right_inverse"):
                raise RuntimeError(
                    f"{type(step).__name__} has no right_inverse, so what it works out cannot be "
                    "assigned; write to the original"
                )
            parts = _inverted(step, parts[0])
        given, own = [x._spec.shape for x in parts], [x._spec.shape for x in self._tensors()]
        if given != own:
            raise ValueError(f"right_inverse gave the shapes {given}, but the originals are {own}")
        for x, part in zip(self._tensors(), [part.clone() for part in parts], strict=True):
            x.copy_(part)

    def extra_repr(self) -> str:
        return ""


class _Parametrized(Rule):
    def read(self, module: Module, name: str) -> Tensor:
        chain, cache = _chains(module)[name], _cache.get()
        if cache is None:
            return chain()
        if cache.observer is not observer.get():  # so the cache outlasts any call being recorded
            opaque("a parametrization that is cached outside")
        if chain not in cache:
            cache[chain] = chain()
        return cache[chain]

    def write(self, module: Module, name: str, value: Tensor) -> None:
        _chains(module)[name].right_inverse(value)


def _chains(module: Module) -> ModuleDict[ParametrizationList]:
    chains: ModuleDict[ParametrizationList] = vars(module)["parametrizations"]
    return chains


def _inverted(step: Module, value: Tensor) -> list[Tensor]:
    parts = getattr(step, "right_inverse", lambda x: x)(value)
    return [parts] if isinstance(parts, Tensor) else list(parts)


def _register(module: Module, name: str, x: Tensor, persistent: bool) -> None:
    if isinstance(x, Parameter):
        module.register_parameter(name, x)
    else:
        module.register_buffer(name, x, persistent)


def _like(value: Tensor, old: Tensor) -> Tensor:
    """A copy of some values that is a parameter if `old` is, and frozen if that is."""
    value = value.detach().clone()
    return Parameter(value, old.requires_grad) if isinstance(old, Parameter) else value


def _fits(value: Tensor, old: Tensor) -> bool:
    return (value.shape, value.dtype) == (old.shape, old.dtype)


def register_parametrization(
    module: _M, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> _M:
    """Have `module.<tensor_name>` be `parametrization(original)`, worked out whenever it is read.

    If the parametrization has a method `right_inverse(value)`, that gives the first original, or
    several, and lets the attribute be assigned. Unless `unsafe`, the shape and dtype must stay.

    >>> class Symmetric(nn.Module):
    ...     def forward(self, w: mt.Tensor) -> mt.Tensor:
    ...         return w.triu() + w.triu(k=1).T
    >>> layer = nn.Linear(3, 3)
    >>> layer = nn.utils.parametrize.register_parametrization(layer, "weight", Symmetric())
    >>> mt.allclose(layer.weight, layer.weight.T), list(layer.state_dict())
    (True, ['bias', 'parametrizations.weight.original'])
    """
    caller, name = "register_parametrization", tensor_name
    if not isinstance(parametrization, Module):
        raise TypeError(f"{caller}: expected a Module, got {parametrization!r:.60}")
    stacked = is_parametrized(module, name)
    old = getattr(module, name) if stacked else member(caller, module, name, buffers=True)
    parametrization.train(module.training)
    with no_grad():
        parts = [old] if stacked else _inverted(parametrization, old.detach())
        if not unsafe and not _fits(new := parametrization(*parts), old):
            raise ValueError(
                f"{caller}: {name} is {old._spec}, but would become {new._spec}; if that is meant, "
                "pass unsafe=True"
            )
        if stacked:
            _chains(module)[name].append(parametrization)
            return module
        if len(parts) == 1 and _fits(parts[0], old):  # the same object, which an optimizer may hold
            originals = [old.copy_(parts[0])]
        else:
            originals = [_like(part, old) for part in parts]
    chain = ParametrizationList([parametrization]).train(module.training)
    names = tuple(f"original{k if parts[1:] else ''}" for k in range(len(parts)))
    chain._keep(names, originals, module._buffer_names.get(name, True))
    if not is_parametrized(module):
        module.add_module("parametrizations", ModuleDict().train(module.training))
    _chains(module)[name] = chain
    set_rule(module, name, _Parametrized())
    return module


def member(caller: str, module: Module, name: str, *, buffers: bool = False) -> Tensor:
    """The tensor that a rule is to replace."""
    if not isinstance(module, Module):
        raise TypeError(f"{caller}: expected a Module, got {type(module).__name__}")
    if name in rules_of(module):
        raise ValueError(f"{caller}: {name} is already worked out from other tensors")
    own: dict[str, Tensor] = dict(module._own_parameters())
    own.update(module._own_buffers() if buffers else ())
    if name not in own:
        raise ValueError(f"{caller}: {type(module).__name__} has no {name!r}, only {list(own)}")
    return own[name]


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether the module has a parametrization of this tensor, or of any.

    >>> nn.utils.parametrize.is_parametrized(nn.Linear(1, 1), "weight")
    False
    """
    names = [name for name, rule in rules_of(module).items() if isinstance(rule, _Parametrized)]
    return bool(names) if tensor_name is None else tensor_name in names


@no_grad()
def remove_parametrizations(module: _M, tensor_name: str, leave_parametrized: bool = True) -> _M:
    """Make the tensor an ordinary one again, with its present value or else the original's.

    >>> layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))
    >>> list(nn.utils.parametrize.remove_parametrizations(layer, "weight").state_dict())
    ['bias', 'weight']
    """
    caller, name = "remove_parametrizations", tensor_name
    if not is_parametrized(module, name):
        raise ValueError(f"{caller}: {type(module).__name__}.{name} has no parametrization")
    chain = _chains(module)[name]
    x, *others = chain._tensors()
    if leave_parametrized:
        value = chain()
        x = x.copy_(value) if not others and _fits(value, x) else _like(value, x)
    elif others:
        raise ValueError(
            f"{caller}: {name} has several originals, so leave_parametrized must be on"
        )
    set_rule(module, name, None)
    _register(module, name, x, chain._buffer_names.get(chain._originals[0], True))
    del _chains(module)[name]
    if not is_parametrized(module):
        delattr(module, "parametrizations")
    return module


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Within this block, each parametrized tensor is worked out only once.

    >>> layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))
    >>> with nn.utils.parametrize.cached():
    ...     layer.weight is layer.weight
    True
    """
    outer = _cache.get()
    token = _cache.set(_Cache() if outer is None else outer)
    try:
        yield
    finally:
        _cache.reset(token)
