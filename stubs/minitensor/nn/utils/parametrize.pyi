# Made from the source by tools/make_stubs.py.
"""Learning a weight by way of other tensors, such as a symmetric matrix by its upper triangle."""

import contextlib
import contextvars
from collections.abc import Iterator, Sequence
from typing import TypeVar
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.nn.computed import Rule
from minitensor.nn.containers import ModuleDict, ModuleList
from minitensor.nn.module import Module

__all__ = [
    "ParametrizationList",
    "cached",
    "is_parametrized",
    "register_parametrization",
    "remove_parametrizations",
]
_M = TypeVar("_M", bound=Module)
_cache: contextvars.ContextVar[_Cache | None] = ...

class _Cache(dict[Module, Tensor]):
    """What a `cached` block has worked out."""

    def __init__(self) -> None: ...

class ParametrizationList(ModuleList[Module]):
    """`module.parametrizations[name]`: the tensors that are learnt, and the modules to apply.

    The tensor is `original`; or `original0`, `original1` and so on, if the first module's
    `right_inverse` gave several.

    >>> layer = nn.utils.parametrizations.spectral_norm(nn.Linear(2, 3), "bias")
    >>> layer.state_dict()["parametrizations.bias.original"].shape
    (3,)
    """

    _originals: tuple[str, ...]

    def _keep(
        self, names: tuple[str, ...], tensors: Sequence[Tensor], persistent: bool
    ) -> None: ...
    def _tensors(self) -> list[Tensor]: ...
    def forward(self) -> Tensor: ...
    @no_grad()
    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that they give `value`, by each module's `right_inverse`."""

    def extra_repr(self) -> str: ...

class _Parametrized(Rule):
    def read(self, module: Module, name: str) -> Tensor: ...
    def write(self, module: Module, name: str, value: Tensor) -> None: ...

def _chains(module: Module) -> ModuleDict[ParametrizationList]: ...
def _inverted(step: Module, value: Tensor) -> list[Tensor]: ...
def _register(module: Module, name: str, x: Tensor, persistent: bool) -> None: ...
def _like(value: Tensor, old: Tensor) -> Tensor:
    """A copy of some values that is a parameter if `old` is, and frozen if that is."""

def _fits(value: Tensor, old: Tensor) -> bool: ...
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

def member(caller: str, module: Module, name: str, *, buffers: bool = False) -> Tensor:
    """The tensor that a rule is to replace."""

def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether the module has a parametrization of this tensor, or of any.

    >>> nn.utils.parametrize.is_parametrized(nn.Linear(1, 1), "weight")
    False
    """

@no_grad()
def remove_parametrizations(module: _M, tensor_name: str, leave_parametrized: bool = True) -> _M:
    """Make the tensor an ordinary one again, with its present value or else the original's.

    >>> layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))
    >>> list(nn.utils.parametrize.remove_parametrizations(layer, "weight").state_dict())
    ['bias', 'weight']
    """

@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Within this block, each parametrized tensor is worked out only once.

    >>> layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))
    >>> with nn.utils.parametrize.cached():
    ...     layer.weight is layer.weight
    True
    """
