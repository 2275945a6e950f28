"""Module: a function with parameters, and the tree of smaller modules inside it."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar, Generic, ParamSpec, Protocol, Self

from typing_extensions import TypeVar

from minitensor.autograd.gradients import clear_grads
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import DTypeError, MinitensorError, not_a_tensor, type_name
from minitensor.core.graph import Version, version_of
from minitensor.core.noting import note_respelling
from minitensor.core.tensor import Tensor, sort_target
from minitensor.core.watching import Scope, observer, scope
from minitensor.nn import state
from minitensor.nn.hooks import Hookable, Hooks
from minitensor.nn.misuse import check_options, warn_of_no_effect, warn_of_no_return
from minitensor.nn.parameter import Parameter
from minitensor.nn.strays import called, check_plain_tensor, warn_at_first_call, warn_of_strays

_P = ParamSpec("_P")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)
_Result_co = TypeVar("_Result_co", covariant=True, default=Any)

# Module is generic without Generic among its bases, so that `class Mine(Generic[T], Module)` works.
if TYPE_CHECKING:

    class Giving(Protocol[_Result_co]):
        """`Module[Tensor]` is a module of unknown class whose call gives a tensor."""

else:

    class Giving:
        def __class_getitem__(cls, item: object) -> object:
            if Generic in cls.__mro__:
                return super().__class_getitem__(item)
            return GenericAlias(cls, item)


class HasForward(Protocol[_P, _R_co]):
    _module_hooks: Hooks | None

    def forward(self, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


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

    training: bool = True

    # Parameters, buffers and children are plain attributes. So no `__init__` is needed.
    _buffer_names: Mapping[str, bool] = {}  # whether each is persistent; replaced, never changed
    _lent: frozenset[str] = frozenset()  # the parameters, while `functional_call` has replaced any
    _optional_keys: ClassVar[tuple[str, ...]] = ()  # the buffers that a checkpoint may lack
    _wide_buffers: ClassVar[tuple[str, ...]] = ()  # those that stay float32 in half precision

    def forward(self, *args: Any, **kwargs: Any) -> _Result_co:
        """What the module computes. Call the module itself rather than this."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def __call__(self: HasForward[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R:
        if watching := observer.get():
            watching.enter(self)
        caller = scope.get()
        if caller is None and id(self) not in called:
            warn_at_first_call(self)
        token = scope.set((self, caller))
        try:
            if not self._module_hooks:
                result = self.forward(*args, **kwargs)
            else:
                result = self._module_hooks.around(self, self.forward, args, kwargs)
            if result is None:
                warn_of_no_return(self)
            return result
        except (MinitensorError, IndexError) as error:
            name_the_layer(error, scope.get())
            raise
        except (AttributeError, TypeError, ValueError) as error:
            note_respelling(error)
            raise
        finally:
            scope.reset(token)

    if not TYPE_CHECKING:  # with these in sight, a checker would pass any argument or attribute

        def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
            check_options(cls, args, kwargs)
            make = super().__new__
            return make(cls) if make is object.__new__ else make(cls, *args, **kwargs)

        def __setattr__(self, name: str, value: object) -> None:
            for kind in (Parameter, Module):
                if isinstance(vars(self).get(name), kind) and not isinstance(value, kind | None):
                    raise TypeError(
                        f"{name} is a {kind.__name__}, and a {type_name(type(value))} in its "
                        f"place would not be trained; assign a {kind.__name__} or None"
                    )
            if name in self._buffer_names and not isinstance(value, Tensor | None):
                raise TypeError(
                    f"{name} is a buffer, and a {type_name(type(value))} in its place would not be "
                    "saved; assign a Tensor or None"
                )
            if isinstance(value, Tensor) and scope.get() is None:
                check_plain_tensor(self, name, value)
            if name == "requires_grad" and isinstance(value, bool):
                warn_of_no_effect(self, value)
            super().__setattr__(name, value)

        def __delattr__(self, name: str) -> None:
            super().__delattr__(name)
            if name in self._buffer_names:
                self._buffer_names = {k: v for k, v in self._buffer_names.items() if k != name}

    # Members

    def add_module(self, name: str, module: Module | None) -> None:
        """Set a child by name."""
        self._check_member("add_module", name, module, Module)
        setattr(self, name, module)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Set a parameter by name."""
        self._check_member("register_parameter", name, param, Parameter)
        setattr(self, name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Set an attribute that is not learnt, but follows `to` and, if persistent, is saved.

        Declare it in the class body, as `mask: mt.Tensor`, for a type checker to know of it.
        """
        if isinstance(tensor, Parameter):
            tensor = tensor.detach()
        self._check_member("register_buffer", name, tensor, Tensor)
        if isinstance(vars(self).get(name), Parameter):
            raise TypeError(f"register_buffer: {name} is a Parameter; delete it first")
        self._buffer_names = {**self._buffer_names, name: persistent}
        setattr(self, name, tensor)

    def _check_member(self, caller: str, name: str, value: object, kind: type) -> None:
        if not isinstance(value, kind | None):
            got = not_a_tensor(type(value)) if kind is Tensor else f"{value!r:.60}"
            raise TypeError(f"{caller}: {name} must be a {kind.__name__}, not {got}")
        self._check_member_name(caller, name, kind)

    def _check_member_name(self, caller: str, name: str, kind: type) -> None:
        if not isinstance(name, str):
            raise TypeError(f"{caller}: a name must be a string, not {name!r:.60}")
        if not name or "." in name:
            raise ValueError(f"{caller}: {name!r} cannot be a name, being empty or having a dot")
        if not isinstance(getattr(self, name, None), kind | None):
            raise ValueError(f"{caller}: {name!r} cannot be a name, being another attribute's")

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path, such as "encoder.layers.0"."""
        return self._find("get_submodule", target, "child", Module._children) if target else self

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path.

        >>> nn.Sequential(nn.Linear(2, 3)).get_parameter("0.bias").shape
        (3,)
        """
        return self._find("get_parameter", target, "parameter", Module._own_parameters)

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return self._find("get_buffer", target, "buffer", Module._own_buffers)

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put a module at a dotted path. With `strict`, one must be there already."""
        path, _, name = target.rpartition(".")
        if strict:
            self._find("set_submodule", target, "child", Module._children)
        self.get_submodule(path).add_module(name, module)

    def _find(
        self, caller: str, target: str, kind: str, own: Callable[[Module], Iterable[tuple[str, _R]]]
    ) -> _R:
        path, _, name = target.rpartition(".")
        module = self._find(caller, path, "child", Module._children) if path else self
        if name not in (members := dict(own(module))):
            raise AttributeError(
                f"{caller}: there is no {target!r}; {type(module).__name__} has no {kind} "
                f"{name!r}, only {list(members)}"
            )
        return members[name]

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The modules that are attributes of this one, each once, with their names."""
        return _distinct(self._children())

    def children(self) -> Iterator[Module]:
        """The modules that are attributes of this one."""
        return (module for _, module in self.named_children())

    def named_modules(self, prefix: str = "") -> Iterator[tuple[str, Module]]:
        """This module and all below it, each once, with their dotted paths."""
        return _distinct(self._walk(prefix, ()))

    def modules(self) -> Iterator[Module]:
        """This module and all below it."""
        return (module for _, module in self.named_modules())

    def named_parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, each once even if it is shared, with their dotted paths."""
        if recurse:
            warn_of_strays(self)
        return _distinct(self._from_each_module(Module._own_parameters, prefix, recurse))

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """The parameters, each once even if it is shared."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        """The buffers, each once even if it is shared, with their dotted paths."""
        return _distinct(self._from_each_module(Module._own_buffers, prefix, recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """The buffers, each once even if it is shared."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def _children(self) -> Iterator[tuple[str, Module]]:
        return ((name, x) for name, x in list(vars(self).items()) if isinstance(x, Module))

    def _walk(self, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, Module]]:
        if id(self) not in above:  # a child may refer back to its parent
            yield path, self
            for name, child in self._children():
                yield from child._walk(_joined(path, name), (*above, id(self)))

    def _prefix_for(self, child: str, own: str) -> str:
        """What a child's keys start with. A wrapper may add nothing to its own prefix."""
        return f"{own}{child}."

    def _path_to(self, module: Module) -> str | None:
        members = itertools.chain(self._children(), self._walk("", ()))  # the nearest name first
        return next((name for name, member in members if member is module), None)

    def _own_parameters(self) -> list[tuple[str, Parameter]]:
        lent = self._lent
        return [(n, x) for n, x in vars(self).items() if isinstance(x, Parameter) or n in lent]

    def _own_buffers(self) -> list[tuple[str, Tensor]]:
        held = [(name, vars(self).get(name)) for name in self._buffer_names]
        return [(n, x) for n, x in held if isinstance(x, Tensor) and not isinstance(x, Parameter)]

    def _own_state(self) -> list[tuple[str, Tensor]]:
        kept = [(name, x) for name, x in self._own_buffers() if self._buffer_names[name]]
        return [*self._own_parameters(), *kept]

    def _from_each_module(
        self, own: Callable[[Module], list[tuple[str, _R]]], prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, _R]]:
        for path, module in self._walk(prefix, ()) if recurse else [(prefix, self)]:
            for name, value in own(module):
                yield _joined(path, name), value

    # State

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
        warn_of_strays(self)
        destination = {} if destination is None else destination
        state.gather(self, destination, prefix, keep_vars)
        return destination

    def load_state_dict(
        self, state_dict: Mapping[str, Tensor], strict: bool = True, assign: bool = False
    ) -> state.IncompatibleKeys:
        """Copy values into the parameters and buffers. If any does not fit, nothing changes.

        A tied tensor needs only one of its names. With `assign` the module takes the given tensors
        themselves, with their dtypes and devices, so make the optimizer afterwards.
        """
        warn_of_strays(self)
        return state.load(self, state_dict, strict, assign)

    def train(self, mode: bool = True) -> Self:
        """Set `training` on this module and all below it."""
        self.training = bool(mode)
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """The same as `train(False)`."""
        warn_of_strays(self)
        return self.train(False)

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on each module below this one, children first, and then on this one."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, or set them to zero."""
        clear_grads(self.parameters(), set_to_none)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze the parameters, or unfreeze them."""
        for parameter in self.parameters():
            if parameter.dtype in dtypes.FLOATING:
                parameter.requires_grad_(requires_grad)
        return self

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
        device, dtype = sort_target(target, device, dtype)
        if dtype is not None and dtype not in dtypes.FLOATING:
            raise DTypeError(f"to: a module's dtype must be a floating one, not {dtype}")

        kinds = dtypes.FLOATING if dtype in dtypes.COMPLEX else dtypes.REAL

        def moved(x: Tensor, wide: bool = False) -> Tensor:
            wanted = dtypes.float32 if wide and dtype in dtypes.HALF else dtype
            return x.to(device, wanted if x.dtype in kinds else None)

        changes = [
            (p, moved(p.detach()), None if p.grad is None else moved(p.grad.detach()))
            for p in self.parameters()
        ]
        buffers = {
            x: moved(x, name in module._wide_buffers)
            for module in self.modules()
            for name, x in module._own_buffers()
        }
        for module in self.modules():
            vars(module).update({name: buffers[x] for name, x in module._own_buffers()})
        for parameter, values, grad in changes:
            if values._data is not parameter._data:
                _move(parameter, values)
                parameter.grad = grad
        return self

    def cpu(self) -> Self:
        """The same as `to("cpu")`."""
        return self.to("cpu")

    def cuda(self) -> Self:
        """The same as `to("cuda")`."""
        return self.to("cuda")

    def float(self) -> Self:
        """The same as `to(mt.float32)`."""
        return self.to(dtypes.float32)

    def double(self) -> Self:
        """The same as `to(mt.float64)`."""
        return self.to(dtypes.float64)

    def half(self) -> Self:
        """The same as `to(mt.float16)`."""
        return self.to(dtypes.float16)

    def bfloat16(self) -> Self:
        """The same as `to(mt.bfloat16)`."""
        return self.to(dtypes.bfloat16)

    def extra_repr(self) -> str:
        """What `repr` shows between the parentheses, besides the children."""
        return ""

    def __repr__(self) -> str:
        lines = [self.extra_repr(), *(f"({name}): {child!r}" for name, child in self._children())]
        body = "\n".join(filter(None, lines))
        body = f"\n{textwrap.indent(body, '  ')}\n" if len(lines) > 1 else body
        return f"{type(self).__name__}({body})"


def path_of(scope: Scope) -> str:
    """The dotted path of the running module, from the outermost one, whose own path is "".

    A module that is not a member of any that called it goes by the name of its class.
    """
    if scope is None or scope[1] is None:
        return ""
    module, caller = scope
    outer: Scope = caller
    while outer is not None:
        if (name := outer[0]._path_to(module)) is not None:
            return _joined(path_of(outer), name).rstrip(".")
        outer = outer[1]
    return _joined(path_of(caller), type(module).__name__)


def name_the_layer(error: Exception, scope: Scope) -> None:
    """Add the running module's path to a message, unless a module within it already has."""
    if scope is None or "_in_layer" in vars(error) or [type(x) for x in error.args] != [str]:
        return
    if path := path_of(scope):
        vars(error)["_in_layer"] = path
        error.args = (f"{error.args[0]} (in the {type(scope[0]).__name__} at {path})",)


def _distinct(pairs: Iterator[tuple[str, _R]]) -> Iterator[tuple[str, _R]]:
    seen = set()
    for name, value in pairs:
        if id(value) not in seen:
            seen.add(id(value))
            yield name, value


def _move(parameter: Parameter, values: Tensor) -> None:
    """Put other memory under a parameter. To graphs that saved it, this is a write."""
    version = Version()
    version.count, version.writer = version_of(parameter).count + 1, "Module.to"
    parameter._data, parameter._spec, parameter._version = values._data, values._spec, version
    if parameter._node is not None:
        parameter._node.spec = values._spec
