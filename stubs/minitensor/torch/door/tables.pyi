# Made from the source by tools/make_stubs.py.
"""Defining the names of `torch`, with the methods and in-place forms that go with them.

A table is a dict from names to functions. A key may hold several names, with spaces between.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

Function: TypeAlias = Callable[..., Any]
_F = TypeVar("_F", bound=Function)
NAMES: dict[str, Any] = ...

class BadValueError(ValueError, RuntimeError):
    """The engine's ValueError, where PyTorch raises that or RuntimeError."""

class BadIndexError(IndexError, RuntimeError):
    """The engine's IndexError, where PyTorch raises that or RuntimeError."""

_AS_RUNTIME_ERRORS: dict[type, type[Exception]] = ...

def constants(table: Mapping[str, Any]) -> None:
    """Define names of `torch` that stand for their values as they are."""

def functions(table: Mapping[str, Function]) -> None:
    """Define `torch.f`."""

def methods(table: Mapping[str, Function]) -> None:
    """Define `torch.f` and `Tensor.f`."""

def in_place_methods(table: Mapping[str, Function]) -> None:
    """Define `torch.f` and `Tensor.f`, and the in-place forms `torch.f_` and `Tensor.f_`."""

def in_place_forms(table: Mapping[str, Function]) -> None:
    """Define only `torch.f_` and `Tensor.f_`."""

def _decorator(define: Callable[[Mapping[str, Function]], None]) -> Callable[[_F], _F]: ...
def public(f: Function, name: str) -> Function:
    """A function under its name, which also takes `out=`, `axis=` and `keepdims=`."""

def _write_out(name: str, out: Any, result: Any) -> Any: ...
def overwriting(f: Function, name: str) -> Function:
    """The in-place form of a function: its result is written over its first argument."""

def renamed(native: Function, /, **keywords: str) -> Function:
    """A native function with PyTorch's names for its parameters, all of which may go by position.

    `x` is `input`, `axis` is `dim` and so on; `keywords` has others, as in `shift="shifts"`.
    """
