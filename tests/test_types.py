"""Every public name is documented, and no result is Any, except where only the data can tell."""

import ast
import functools
import importlib
import inspect
import pydoc
import re
import runpy
import typing
from pathlib import Path

import minitensor as mt

STUBS = runpy.run_path(str(Path(__file__).parent.parent / "tools" / "make_stubs.py"))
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


def exports(module):
    """Each public name, with its namespace and its value."""
    for name in module.__all__:
        value = getattr(module, name)
        yield module, name, value
        if inspect.ismodule(value):
            yield from exports(value)


def functions(value):
    if not inspect.isclass(value):
        return [value] if inspect.isfunction(value) else []
    ours = [cls for cls in value.__mro__ if cls.__module__.startswith("minitensor")]
    members = [x for cls in ours for name, x in vars(cls).items() if not re.match("_[^_]", name)]
    plain = [getattr(x, "fget", getattr(x, "__func__", x)) for x in members]
    return [x for x in plain if inspect.isfunction(x)]


def test_public_results_are_typed():
    loose, seen = set(), 0
    for function in {f for _, _, value in exports(mt) for f in functions(value)}:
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


def members(cls):
    """A class's public methods and properties, each with our classes that define it."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("minitensor")]
    found = {}
    for base in ours:
        for name, x in vars(base).items():
            kinds = property | functools.cached_property | staticmethod | classmethod
            if not name.startswith("_") and (inspect.isfunction(x) or isinstance(x, kinds)):
                found.setdefault(name, []).append(base)
    return found


def test_help_describes_every_public_name_and_member():
    missing = set()
    for module, name, value in exports(mt):
        is_ours = str(getattr(value, "__module__", "")).startswith("minitensor")
        if (is_ours or inspect.ismodule(value)) and not value.__doc__:
            missing.add(f"{module.__name__}.{name}")
        for member, bases in members(value).items() if inspect.isclass(value) else ():
            if not any(vars(base)[member].__doc__ for base in bases):  # an override inherits one
                missing.add(f"{bases[0].__name__}.{member}")
    assert not missing, " ".join(sorted(missing))
    assert len(members(mt.Tensor)) > 100
    assert "divisor N - correction" in pydoc.render_doc(mt.ones(1).std)
    assert mt.median.__doc__.splitlines()[0] in pydoc.render_doc(mt.median)


@functools.cache
def stub(module):
    """The stub that tools/make_stubs.py makes of a module, which is what an editor reads."""
    tree = ast.parse(Path(inspect.getfile(importlib.import_module(module))).read_text("utf-8"))
    return STUBS["declarations"](tree.body)


def is_documented(body, name):
    """Whether a name has a docstring where it is defined, which may be in another module."""
    for node, after in zip(body, [*body[1:], None], strict=True):
        if getattr(node, "name", None) == name and ast.get_docstring(node):
            return True
        if isinstance(node, ast.AnnAssign) and node.target.id == name:
            return isinstance(after, ast.Expr)
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            if (alias.asname or alias.name) == name:
                return is_documented(stub(node.module), alias.name)
    return False


def test_the_stubs_describe_every_public_name_and_member():
    missing = set()
    for module, name, value in exports(mt):
        if inspect.ismodule(value) or name.startswith("__"):
            continue
        if not is_documented(stub(module.__name__), name):
            missing.add(f"{module.__name__}.{name}")
        for member, bases in members(value).items() if inspect.isclass(value) else ():
            bodies = [
                node.body
                for base in bases
                for node in stub(base.__module__)
                if getattr(node, "name", None) == base.__name__
            ]
            if not any(is_documented(body, member) for body in bodies):
                missing.add(f"{bases[0].__name__}.{member}")
    assert not missing, " ".join(sorted(missing))
