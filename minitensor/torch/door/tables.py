"""Defining the names of `torch`, with the methods and in-place forms that go with them.

A table is a dict from names to functions. A key may hold several names, with spaces between.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

from minitensor.core.errors import AutogradError, ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.tensor import Tensor
from minitensor.ops import writing
from minitensor.torch.door.classes import _engine, add_member

Function: TypeAlias = Callable[..., Any]
_F = TypeVar("_F", bound=Function)

_frame = sys._getframe

NAMES: dict[str, Any] = {}  # all that `torch` has

_RENAMED = {
    "x": "input",
    "x1": "input",
    "x2": "other",
    "axis": "dim",
    "axes": "dim",
    "axis0": "dim0",
    "axis1": "dim1",
    "axis2": "dim2",
    "start_axis": "start_dim",
    "end_axis": "end_dim",
    "keepdims": "keepdim",
}
_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}  # PyTorch takes these too
_COMMON_KEYWORDS = frozenset({"out", *_NUMPY_KEYWORDS})


class BadValueError(ValueError, RuntimeError):
    """The engine's ValueError, where PyTorch raises that or RuntimeError."""


class BadIndexError(IndexError, RuntimeError):
    """The engine's IndexError, where PyTorch raises that or RuntimeError."""


_AS_RUNTIME_ERRORS: dict[type, type[Exception]] = {
    ValueError: BadValueError,
    IndexError: BadIndexError,
}


def constants(table: Mapping[str, Any]) -> None:
    """Define names of `torch` that stand for their values as they are."""
    NAMES.update({name: value for names, value in table.items() for name in names.split()})


def functions(table: Mapping[str, Function]) -> None:
    """Define `torch.f`."""
    for names, f in table.items():
        NAMES.update({name: public(f, name) for name in names.split()})


def methods(table: Mapping[str, Function]) -> None:
    """Define `torch.f` and `Tensor.f`."""
    functions(table)
    for name in " ".join(table).split():
        add_member(Tensor, name, NAMES[name])


def in_place_methods(table: Mapping[str, Function]) -> None:
    """Define `torch.f` and `Tensor.f`, and the in-place forms `torch.f_` and `Tensor.f_`."""
    methods(table)
    in_place_forms(table)


def in_place_forms(table: Mapping[str, Function]) -> None:
    """Define only `torch.f_` and `Tensor.f_`."""
    for names, f in table.items():
        methods({f"{name}_": overwriting(f, f"{name}_") for name in names.split()})


def _decorator(define: Callable[[Mapping[str, Function]], None]) -> Callable[[_F], _F]:
    def decorate(f: _F) -> _F:
        define({f.__name__: f})
        return f

    return decorate


# The same three, for a function that is written with `def`.
function = _decorator(functions)
method = _decorator(methods)
in_place_method = _decorator(in_place_methods)


def public(f: Function, name: str, own: Function | None = None) -> Function:
    """A function under its name, which also takes `out=`, `axis=` and `keepdims=`.

    In place of a method, it hands the engine's calls to their `own`. That spares a wrapper.
    """

    plain = getattr(f, "_by_position", f)

    @functools.wraps(f, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        if own is not None and _engine[_frame(1).f_globals.get("__name__")]:
            return own(*args, **kwargs)
        try:
            if not kwargs:
                return plain(*args)
            if _COMMON_KEYWORDS.isdisjoint(kwargs):
                return f(*args, **kwargs)
            out = kwargs.pop("out", None)
            for theirs, ours in _NUMPY_KEYWORDS.items():
                if theirs in kwargs and ours not in kwargs:
                    kwargs[ours] = kwargs.pop(theirs)
            result = f(*args, **kwargs)
            return result if out is None else _write_out(name, out, result)
        except (ValueError, IndexError) as error:
            if type(error) not in _AS_RUNTIME_ERRORS:
                raise
            both = _AS_RUNTIME_ERRORS[type(error)](*error.args)
            raise both.with_traceback(error.__traceback__) from None

    call.__name__ = call.__qualname__ = name
    vars(call)["_replacing"] = functools.partial(public, f, name)
    if isinstance(f, FunctionType) and f.__qualname__.startswith(("<", "_")):
        f.__qualname__ = name  # for Python's own errors about the arguments
    return call


def by_position(plain: Function, f: Function) -> Function:
    """`f`, whose `public` form hands a call with no keywords straight to `plain`."""
    vars(f)["_by_position"] = plain
    return f


def _write_out(name: str, out: Any, result: Any) -> Any:
    if not isinstance(result, Tensor):
        return type(result)(*[_write_out(name, *pair) for pair in zip(out, result, strict=True)])
    if result.requires_grad:
        raise AutogradError(f"{name}: out= records no gradient, but an argument requires one")
    if out.shape != result.shape:
        out.resize_(result.shape)
    writing.assign(name, out, result)
    return out


def overwriting(f: Function, name: str) -> Function:
    """The in-place form of a function: its result is written over its first argument."""

    def call(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        first = input
        if is_grad_enabled() and any(
            [isinstance(x, Tensor) and x.requires_grad for x in (input, *args, *kwargs.values())]
        ):  # the gradient may need the values as they were
            first = input.clone()
            args = tuple([x.clone() if writing.overlap(input, x) else x for x in args])
        result = f(first, *args, **kwargs)
        if result._spec.shape != input._spec.shape:
            shapes = f"{result._spec.shape} does not fit in {input._spec.shape}"
            raise ShapeError(f"{name}: a result of shape {shapes}")
        writing.assign(name, input, result, reads_old=True)
        return input

    return call


def renamed(native: Function, /, **keywords: str) -> Function:
    """A native function with PyTorch's names for its parameters, all of which may go by position.

    `x` is `input`, `axis` is `dim` and so on; `keywords` has others, as in `shift="shifts"`.
    """
    names = _RENAMED | keywords
    code = inspect.unwrap(native).__code__
    ours = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    count = code.co_argcount
    by_keyword = {names.get(name, name): name for name in ours[code.co_posonlyargcount :]}
    by_position = [names.get(name, name) for name in ours[: code.co_posonlyargcount]]

    @functools.wraps(native, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        if not kwargs and len(args) <= count:
            return native(*args)
        if len(args) > len(ours):
            raise TypeError(f"{native.__name__}() takes at most {len(ours)} arguments")
        args += tuple([kwargs.pop(name) for name in by_position[len(args) :] if name in kwargs])
        for name in kwargs:
            if name not in by_keyword:
                raise TypeError(f"{native.__name__}() got an unexpected keyword argument {name!r}")
        named = {by_keyword[name]: value for name, value in kwargs.items()}
        return native(*args[:count], **dict(zip(ours[count:], args[count:], strict=False)), **named)

    return call
