# Made from the source by tools/make_stubs.py.
"""Module: a function with parameters, and the tree of smaller modules inside it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, ParamSpec, Protocol, Self, TypeVar
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.parameter import Parameter

_P = ParamSpec("_P")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)

class _HasForward(Protocol[_P, _R_co]):
    def forward(self, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...

class IncompatibleKeys(NamedTuple):
    """The keys that `load_state_dict(strict=False)` passed over."""

    missing_keys: list[str]
    unexpected_keys: list[str]

def _joined(prefix: str, name: str) -> str: ...

class Module:
    """The base of layers and models.

    Assign parameters and modules as attributes, and define `forward`. For a type checker,
    calling a module has the signature of its `forward`.

    >>> class Scale(nn.Module):
    ...     def __init__(self) -> None:
    ...         super().__init__()
    ...         self.factor = nn.Parameter(mt.ones(3))
    ...
    ...     def forward(self, x: mt.Tensor) -> mt.Tensor:
    ...         return x * self.factor
    >>> list(Scale().state_dict())
    ['factor']
    """

    training: bool = ...

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What the module computes. Call the module itself rather than this."""

    def __call__(self: _HasForward[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R: ...
    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The modules that are attributes of this one, each once, with their names."""

    def children(self) -> Iterator[Module]:
        """The modules that are attributes of this one."""

    def named_modules(self, prefix: str = "") -> Iterator[tuple[str, Module]]:
        """This module and all below it, each once, with their dotted paths."""

    def modules(self) -> Iterator[Module]:
        """This module and all below it."""

    def named_parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, each once even if it is shared, with their dotted paths."""

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """The parameters, each once even if it is shared."""

    def _children(self) -> Iterator[tuple[str, Module]]: ...
    def _walk(self, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, Module]]: ...
    def _parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]: ...
    def state_dict(self) -> dict[str, Tensor]:
        """The parameters by dotted path. They share its memory, so clone them to keep a copy."""

    def load_state_dict(
        self, state_dict: Mapping[str, Tensor], strict: bool = True
    ) -> IncompatibleKeys:
        """Copy values into the parameters. If anything does not fit, nothing changes."""

    def train(self, mode: bool = True) -> Self:
        """Set `training` on this module and all below it."""

    def eval(self) -> Self:
        """The same as `train(False)`."""

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on each module below this one, children first, and then on this one."""

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, or set them to zero."""

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze the parameters, or unfreeze them."""

    def to(
        self,
        target: DTypeLike | DeviceLike | None = None,
        /,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Self:
        """Move the parameters, or cast the floating ones. They stay the same objects."""

    def cpu(self) -> Self:
        """The same as `to("cpu")`."""

    def cuda(self) -> Self:
        """The same as `to("cuda")`."""

    def extra_repr(self) -> str:
        """What `repr` shows between the parentheses, besides the children."""

    def __repr__(self) -> str: ...

def _distinct(pairs: Iterator[tuple[str, _R]]) -> Iterator[tuple[str, _R]]: ...
def _move(parameter: Parameter, values: Tensor) -> None:
    """Put other memory under a parameter. To graphs that saved it, this is a write."""
