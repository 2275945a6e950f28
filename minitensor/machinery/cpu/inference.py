"""Numba's inference of types, with nothing worked out twice.

Numba goes over all of a function until no type changes, and tries every overload each time.
"""

from __future__ import annotations

import functools
import operator
from typing import Any

from numba.core import errors, typeinfer, typing

from minitensor.machinery.arrays import types
from minitensor.machinery.cpu.lowering import EXTREMES, is_number
from minitensor.machinery.linker import result_of

_Variables: Any = typeinfer.TypeVarMap
_Inferer: Any = typeinfer.TypeInferer
_Warnings: Any = vars(errors)["WarningsFixer"]  # which its stub leaves out


def inferred(context: Any, statements: Any, given: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """The types of a function's variables, of its result, and of its calls."""
    inferer = _Inferer(_remembering(context), statements, _Warnings(errors.NumbaWarning))
    inferer.typevars.__class__ = _Watched
    inferer.typevars.consulted = []
    for index, (name, kind) in enumerate(zip(statements.arg_names, given, strict=True)):
        inferer.seed_argument(name, index, kind)
    inferer.build_constraint()
    try:
        _settle(inferer)
    except errors.TypingError:
        inferer.propagate()  # which allows for types that are not yet final, and explains errors
    variables, result, calls = inferer.unify()
    return variables, result, calls


class _Watched(_Variables):  # type: ignore[misc]
    def __getitem__(self, name: str) -> Any:
        variable = super().__getitem__(name)
        self.consulted.append(variable)
        return variable


def _settle(inferer: Any) -> None:
    """Apply each constraint, and again whenever a type that it consulted has changed."""
    constraints = inferer.constraints.constraints
    seen: list[Any] = [None] * len(constraints)
    is_settled = False
    while not is_settled:
        is_settled = True
        for i, constraint in enumerate(constraints):
            if seen[i] is None or any(x.type is not kind for x, kind in seen[i]):
                consulted = inferer.typevars.consulted = []
                constraint(inferer)
                seen[i], is_settled = [(x, x.type) for x in consulted], False


class _Remembering:
    """Numba's typing context, with a memory."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._calls: dict[Any, Any] = {}
        self.resolve_getattr = functools.cache(self._attribute)
        self.resolve_setitem = functools.cache(context.resolve_setitem)
        self._type_of_function = functools.cache(context.resolve_value_type)
        self.unify_pairs = functools.cache(context.unify_pairs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def _attribute(self, whole: Any, name: str) -> Any:
        if isinstance(whole, types.RangeType) and name in ("start", "stop", "step"):
            return whole.dtype  # Numba would compile a function that says so
        return self._context.resolve_getattr(whole, name)

    def resolve_value_type(self, value: Any) -> Any:
        return (self._type_of_function if callable(value) else self._context.resolve_value_type)(
            value
        )

    def resolve_static_getitem(self, value: Any, index: Any) -> Any:
        if isinstance(value, types.Array):
            return None  # so that it is typed as any other index
        return self._context.resolve_static_getitem(value, index)

    def resolve_function_type(self, function: Any, given: Any, named: Any) -> Any:
        if named:
            return self._context.resolve_function_type(function, given, named)
        key = function, tuple(given)
        if self._calls.get(key) is None:
            self._calls[key] = self._call(*key)
        return self._calls[key]

    def _call(self, function: Any, given: tuple[Any, ...]) -> Any:
        called, plain = (
            getattr(function, "typing_key", function),
            tuple(map(types.unliteral, given)),
        )
        if hasattr(called, "instruction"):
            return typing.signature(result_of(called.instruction, plain), *plain)
        if len(given) > 1 and all(map(is_number, given)):
            if called in EXTREMES:  # these too Numba would compile
                return typing.signature(self.unify_types(*plain), *plain)
            if plain != given and getattr(called, "__module__", "") == operator.add.__module__:
                return self.resolve_function_type(function, plain, {})
        return self._context.resolve_function_type(function, given, {})


_remembering = functools.cache(_Remembering)
