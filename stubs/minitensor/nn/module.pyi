# Made from the source by tools/make_stubs.py.
"""Module: a function with parameters, and the tree of smaller modules inside it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, ParamSpec, Protocol, Self
from typing_extensions import TypeVar
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Scope
from minitensor.nn import state
from minitensor.nn.hooks import Hookable, Hooks
from minitensor.nn.parameter import Parameter

_P = ParamSpec("_P")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)
_Result_co = TypeVar("_Result_co", covariant=True, default=Any)

class Giving(Protocol[_Result_co]):
    """`Module[Tensor]` is a module of unknown class whose call gives a tensor."""

class HasForward(Protocol[_P, _R_co]):
    _module_hooks: Hooks | None

    def forward(self, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...

def _joined(prefix: str, name: str) -> str: ...

class Module(Hookable, Giving[_Result_co]):
    """The base of layers and models.

    Assign parameters and modules as attributes, and define `forward`. For a type checker,
    calling a module has the signature of its `forward`, and `Module[Tensor]` is any module that
    gives a tensor.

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
    _buffer_names: Mapping[str, bool] = ...
    _lent: frozenset[str] = ...
    _optional_keys: ClassVar[tuple[str, ...]] = ...
    _wide_buffers: ClassVar[tuple[str, ...]] = ...

    def forward(self, *args: Any, **kwargs: Any) -> _Result_co:
        """What the module computes. Call the module itself rather than this."""

    def __call__(self: HasForward[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R: ...
    def add_module(self, name: str, module: Module | None) -> None:
        """Set a child by name."""

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Set a parameter by name."""

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Set an attribute that is not learnt, but follows `to` and, if persistent, is saved.

        Declare it in the class body, as `mask: mt.Tensor`, for a type checker to know of it.
        """

    def _check_member(self, caller: str, name: str, value: object, kind: type) -> None: ...
    def _check_member_name(self, caller: str, name: str, kind: type) -> None: ...
    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path, such as "encoder.layers.0"."""

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path.

        >>> nn.Sequential(nn.Linear(2, 3)).get_parameter("0.bias").shape
        (3,)
        """

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put a module at a dotted path. With `strict`, one must be there already."""

    def _find(
        self, caller: str, target: str, kind: str, own: Callable[[Module], Iterable[tuple[str, _R]]]
    ) -> _R: ...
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

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        """The buffers, each once even if it is shared, with their dotted paths."""

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """The buffers, each once even if it is shared."""

    def _children(self) -> Iterator[tuple[str, Module]]: ...
    def _walk(self, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, Module]]: ...
    def _prefix_for(self, child: str, own: str) -> str:
        """What a child's keys start with. A wrapper may add nothing to its own prefix."""

    def _path_to(self, module: Module) -> str | None: ...
    def _own_parameters(self) -> list[tuple[str, Parameter]]: ...
    def _own_buffers(self) -> list[tuple[str, Tensor]]: ...
    def _own_state(self) -> list[tuple[str, Tensor]]: ...
    def _from_each_module(
        self, own: Callable[[Module], list[tuple[str, _R]]], prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, _R]]: ...
    def state_dict(
        self,
        *,
        destination: dict[str, Tensor] | None = None,
        prefix: str = "",
        keep_vars: bool = False,
    ) -> dict[str, Tensor]:
        """The parameters and persistent buffers by dotted path, each path after `prefix`.

        They share the module's memory, so clone them to keep a copy. They are detached unless
        `keep_vars` is set. They go into `destination` if that is given.
        """

    def load_state_dict(
        self, state_dict: Mapping[str, Tensor], strict: bool = True, assign: bool = False
    ) -> state.IncompatibleKeys:
        """Copy values into the parameters and buffers. If any does not fit, nothing changes.

        A tied tensor needs only one of its names. With `assign` the module takes the given tensors
        themselves, with their dtypes and devices, so make the optimizer afterwards.
        """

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
        """Move the parameters and buffers, or cast the floating ones.

        Parameters stay the same objects, so an optimizer keeps them. Buffers are replaced. A real
        dtype leaves complex tensors as they are, and running statistics keep at least 32 bits.
        """

    def cpu(self) -> Self:
        """The same as `to("cpu")`."""

    def cuda(self) -> Self:
        """The same as `to("cuda")`."""

    def float(self) -> Self:
        """The same as `to(mt.float32)`."""

    def double(self) -> Self:
        """The same as `to(mt.float64)`."""

    def half(self) -> Self:
        """The same as `to(mt.float16)`."""

    def bfloat16(self) -> Self:
        """The same as `to(mt.bfloat16)`."""

    def extra_repr(self) -> str:
        """What `repr` shows between the parentheses, besides the children."""

    def __repr__(self) -> str: ...

def path_of(scope: Scope) -> str:
    """The dotted path of the running module, from the outermost one, whose own path is "".

    A module that is not a member of any that called it goes by the name of its class.
    """

def name_the_layer(error: Exception, scope: Scope) -> None:
    """Add the running module's path to a message, unless a module within it already has."""

def _distinct(pairs: Iterator[tuple[str, _R]]) -> Iterator[tuple[str, _R]]: ...
def _move(parameter: Parameter, values: Tensor) -> None:
    """Put other memory under a parameter. To graphs that saved it, this is a write."""
