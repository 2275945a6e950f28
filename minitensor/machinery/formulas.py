"""Following a plain function to everything that it uses: helpers, constants and modules.

The same walk names a kernel in the disk cache and builds what Numba compiles, so whatever can
change the code also changes the name.
"""

from __future__ import annotations

import builtins
import cmath
import dis
import functools
import hashlib
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor import scalar_math
from minitensor.scalar_math import by_type

# Libraries whose functions Numba implements itself. Their versions are part of every cache key.
_LIBRARIES = {"builtins", "cmath", "math", "numba", "numpy", "operator", "_operator"}
_LITERALS = (types.NoneType, types.EllipsisType, np.generic, int, float, complex, str, bytes)


def _vectorised(name: str) -> list[tuple[Any, by_type]]:
    ours, others = getattr(scalar_math, name), {"complex": cmath, "array": np}
    cases = {case: getattr(x, name) for case, x in others.items() if hasattr(x, name)}
    formula = by_type(real=ours, other=lambda x: ours(np.float64(x)), **cases)
    return [(getattr(library, name), formula) for library in (math, np) if hasattr(library, name)]


# In a user's formula these would be calls to the C library, which keep a loop from vectorising.
_VECTORISED = [pair for name in ("exp", "log", "tanh", "erf") for pair in _vectorised(name)]


class Opaque:
    """Something in a formula that a back end lowers itself, and that knows its own identity."""

    def fingerprint(self) -> str:
        raise NotImplementedError


def plain(value: Any) -> Any:
    """The Python function under a user's `@njit`, or any other value itself."""
    return value.py_func if type(value).__name__ == "CPUDispatcher" else value


def is_formula(value: object) -> bool:
    """Whether a value is a Python function for us to compile."""
    return isinstance(value, types.FunctionType) and not _from_library(value)


def fingerprint(value: Any) -> str:
    """A digest of a value and of all that it reaches."""
    return hashlib.sha256(_describe(value, {}).encode()).hexdigest()


def reached(value: Any) -> list[Any]:
    """A formula and all the values that it uses, directly or through its helpers."""
    found, stack = {}, [value]
    while stack:
        value = stack.pop()
        if id(value) not in found:
            found[id(value)] = value
            if isinstance(value, by_type | tuple):
                stack += value.cases.values() if isinstance(value, by_type) else value
            elif is_formula(value):
                stack += _outside_values(value).values()
    return list(found.values())


@functools.cache
def can_raise(formula: Any) -> bool:
    """Whether a formula has a `raise` or an `assert`; or, if it is a user's, indexes anything."""
    return any(
        step.opname == "RAISE_VARARGS"
        or (is_users(function) and (step.opname == "BINARY_SUBSCR" or step.argrepr == "[]"))
        for function in filter(is_formula, reached(formula))
        for step in dis.get_instructions(function)
    )


def is_users(function: types.FunctionType) -> bool:
    return not str(function.__module__).startswith("minitensor.")


def rebuild(function: types.FunctionType, convert: Callable[[Any], Any]) -> types.FunctionType:
    """A copy of a function in which each constant and outside value has gone through `convert`."""
    names: dict[str, Any] = {}
    for (*modules, last), value in _outside_values(function).items():
        scope = names
        for name in modules:
            scope = vars(scope.setdefault(name, types.ModuleType(name)))
        scope[last] = convert(value)
    code = _with_constants(function.__code__, convert)
    cells = tuple(types.CellType(names.get(name)) for name in code.co_freevars)
    names["__name__"] = function.__module__ or __name__
    defaults = function.__defaults__ and tuple(map(convert, function.__defaults__))
    return types.FunctionType(code, names, function.__name__, defaults, cells)


def _with_constants(code: types.CodeType, convert: Callable[[Any], Any]) -> types.CodeType:
    constants = [
        _with_constants(x, convert) if isinstance(x, types.CodeType) else convert(x)
        for x in code.co_consts
    ]
    return code.replace(co_consts=tuple(constants))


def _from_library(value: object) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in _LIBRARIES


@functools.lru_cache(maxsize=1024)
def _paths(code: types.CodeType) -> tuple[tuple[str, ...], ...]:
    """The dotted names, such as ("math", "pi"), that the code reads from outside itself."""
    paths: list[tuple[str, ...]] = []
    following = False
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            paths.append((step.argval,))
            following = True
        elif following and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1] += (step.argval,)
        elif step.opname != "EXTENDED_ARG":
            following = False
    for constant in code.co_consts:
        # From Python 3.14 on, an inner function's annotations are code too, which never runs.
        if isinstance(constant, types.CodeType) and constant.co_name != "__annotate__":
            paths += _paths(constant)
    return tuple(path for path in paths if path[0] not in code.co_cellvars)


def _imported(value: Any) -> Any:
    """What a `lazy import` (Python 3.15) stands for, or any other value itself."""
    return value.resolve() if type(value) is getattr(types, "LazyImportType", None) else value


def _outside_values(function: types.FunctionType) -> dict[tuple[str, ...], Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: cell.cell_contents for name, cell in cells}
    found = {}
    for path in _paths(function.__code__):
        scope = closure if path[0] in closure else function.__globals__
        if path[0] not in scope and not hasattr(builtins, path[0]):
            uses = [x.positions for x in dis.get_instructions(function) if x.argval == path[0]]
            line = uses[0].lineno if uses and uses[0] else function.__code__.co_firstlineno
            raise TypeError(
                f"the formula {function.__name__} uses {path[0]}, which is not defined\n"
                f'  File "{function.__code__.co_filename}", line {line}'
            )
        if path[0] in scope:
            value, depth = _imported(scope[path[0]]), 1
            while isinstance(value, types.ModuleType) and depth < len(path):
                value, depth = getattr(value, path[depth]), depth + 1
            if is_users(function):
                value = next((ours for theirs, ours in _VECTORISED if value is theirs), value)
            if is_users(function) and str(getattr(value, "__module__", "")).startswith(
                "minitensor.ops"
            ):
                raise TypeError(
                    f"a formula works on numbers, not tensors: use math, not {'.'.join(path)}"
                )
            found[path[:depth]] = plain(value)
    return found


@functools.lru_cache(maxsize=1024)
def _describe_code(code: types.CodeType) -> str:
    shape = code.co_argcount, code.co_flags, code.co_varnames, code.co_freevars
    body = code.co_code, code.co_exceptiontable, code.co_names, code.co_consts
    return _describe((code.co_name, *shape, *body), {})


def _describe(value: Any, seen: dict[int, int]) -> str:
    value = plain(value)
    if isinstance(value, _LITERALS):
        return f"{type(value).__name__}:{value!r}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, tuple):
        items = ",".join([_describe(item, seen) for item in value])
        return f"{getattr(value, '_fields', '')}({items})"
    if isinstance(value, slice):  # a constant, from Python 3.14 on
        return "slice" + _describe((value.start, value.stop, value.step), seen)
    if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
        return f"{value.__name__}{value._fields}"  # a NamedTuple's class; Numba takes no defaults
    if isinstance(value, Opaque):
        return value.fingerprint()
    if isinstance(value, by_type):
        return "by_type" + _describe(tuple(value.cases.items()), seen)
    if isinstance(value, types.CodeType):
        return _describe_code(value)
    if is_formula(value):
        if id(value) in seen:
            return f"function {seen[id(value)]}"
        seen[id(value)] = len(seen)
        outside = tuple(_outside_values(value).items())
        return _describe((value.__code__, value.__defaults__, outside), seen)
    if isinstance(value, np.ufunc) or (callable(value) and _from_library(value)):
        return f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', value)}"
    raise TypeError(
        f"a formula cannot use {value!r:.60}; it may use numbers, tuples, arrays, functions "
        "from math and numpy, and other plain functions"
    )
