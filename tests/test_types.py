"""No public result is typed Any, except where only the data can tell."""

import importlib
import inspect
import re
import typing

import minitensor as mt

ALLOWED = {
    "load",
    "Value.item",
    "Value.tolist",
    "Value.numpy",
    "Module.forward",
    "default_collate",
    # Defined by the user's subclass, whose signatures `apply` takes.
    "Function.forward",
    "Function.backward",
    # Protocols that only other libraries call.
    "Value.__array__",
    "Value.__array_function__",
    "Value.__array_ufunc__",
    "Tensor.__dlpack__",
    "Tensor.__reduce__",
}


def public(module):
    for name in module.__all__:
        value = getattr(module, name)
        yield from public(value) if inspect.ismodule(value) else [value]


def functions(value):
    if not inspect.isclass(value):
        return [value] if inspect.isfunction(value) else []
    ours = [cls for cls in value.__mro__ if cls.__module__.startswith("minitensor")]
    members = [x for cls in ours for name, x in vars(cls).items() if not re.match("_[^_]", name)]
    plain = [getattr(x, "fget", getattr(x, "__func__", x)) for x in members]
    return [x for x in plain if inspect.isfunction(x)]


def test_public_results_are_typed():
    loose, seen = set(), 0
    for function in {f for value in public(mt) for f in functions(value)}:
        if not function.__module__.startswith("minitensor"):
            continue
        scope = vars(importlib.import_module(function.__module__))
        for form in typing.get_overloads(function) or [function]:
            seen += 1
            result = str(form.__annotations__.get("return", "Any"))
            aliases = [scope.get(word) for word in re.findall(r"\w+", result)]
            if re.search(r"\bAny\b", f"{result} {aliases}"):
                loose.add(function.__qualname__)
    assert seen > 500
    assert loose - ALLOWED == set()
