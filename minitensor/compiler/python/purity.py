"""Whose code is whose, and which code that cannot be followed is known to have no hidden state."""

from __future__ import annotations

import builtins
import enum
import operator
import os
import re
import sys
import types
from typing import Any

import numpy as np

from minitensor.core import stand_ins
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.spec import Spec
from minitensor.core.watching import PACKAGE

# Those that nothing can change, and that hold nothing that can.
_VALUES = frozenset({
    type(None), bool, int, float, complex, str, bytes, range, DType, Device, Spec, re.Pattern,
    types.EllipsisType, types.NotImplementedType, types.CodeType,
})  # fmt: skip
_LIBRARIES = frozenset({"minitensor", "ml_dtypes", "numpy", "typing_extensions"})
_STANDARD_FOLDER = os.path.dirname(enum.__file__) + os.sep
# The parts of minitensor that deal with files, processes, clocks and other outside things.
_OUR_WORLDLY_PARTS = ("checkpoint", "cuda", "data", "debug", "vision")
_PURE_MODULES = frozenset({
    "_abc", "_bisect", "_collections", "_functools", "_heapq", "_operator", "_struct", "_typing",
    "builtins", "cmath", "collections", "functools", "itertools", "math", "ml_dtypes", "numpy",
    "numpy.dtypes", "numpy.exceptions", "numpy.fft", "numpy.linalg", "operator", "re", "types",
    "typing",
})  # fmt: skip
_NUMPYS_WORLDLY = re.compile(
    "save|load|fromfile|fromregex|genfromtxt|memmap|empty|errstate|[sg]et(err|buf|_)|printoptions|"
    "array2string|array_(repr|str)|datetime|info$|show_|test$"
)
_IMPURE = frozenset(map(id, [
    *(getattr(builtins, name) for name in (
        "__import__", "breakpoint", "compile", "dir", "eval", "exec", "globals", "id", "hash",
        "input", "locals", "open", "print", "vars",
    )),
    operator.attrgetter, operator.methodcaller, str.format, str.format_map, types.FunctionType,
]))  # fmt: skip
# They reach an attribute by its name. Each is pure only where its call shows what that is of.
BY_NAME: tuple[object, ...] = (
    getattr, hasattr, setattr, delattr, object.__getattribute__, object.__setattr__,
    object.__delattr__,
)  # fmt: skip
# Attributes that lead round the guards, or to the outside.
BACK_DOORS: frozenset[str] = frozenset({
    "__builtins__", "__closure__", "__delattr__", "__getattribute__", "__getstate__", "__globals__",
    "__reduce__", "__reduce_ex__", "__self__", "__setattr__", "__subclasses__", "_base", "_data",
    "_grad", "_node", "_version", "ag_frame", "cr_frame", "ctypes", "dump", "format",
    "format_map", "gi_frame", "tb_frame", "tofile",
})  # fmt: skip
# What NumPy's functions look for in any object that they are given.
NUMPY_READS: tuple[str, ...] = (
    "__array_interface__", "dtype", "imag", "ndim", "real", "shape", "size",
)  # fmt: skip
NATIVE_METHODS: tuple[type, ...] = (
    types.WrapperDescriptorType, types.MethodDescriptorType, types.ClassMethodDescriptorType,
)  # fmt: skip


def is_value(x: object) -> bool:
    """Whether there is no more to know of something than that it is the same as before."""
    kind = type(x)
    if kind in _VALUES or issubclass(kind, np.number | np.bool_ | np.dtype):
        return True
    is_stand_in = kind.__module__ == stand_ins.__name__  # for a function of ours
    return is_stand_in or (issubclass(kind, enum.Enum) and is_our_class(kind))


def is_our_code(code: types.CodeType) -> bool:
    return code.co_filename.startswith(PACKAGE)


def is_our_class(kind: type) -> bool:
    return is_in(kind.__module__, "minitensor") and is_library_class(kind)


def is_library_class(kind: type) -> bool:
    """False for one that a library has made for a user, which only bears its module's name."""
    module = sys.modules.get(kind.__module__) if is_library(kind.__module__) else None
    return getattr(module, "__dict__", {}).get(kind.__name__) is kind


def is_library(module: object) -> bool:
    """Whether a module's name is of Python itself, of minitensor, or of what that is built on."""
    package = str(module).partition(".")[0]
    if package in sys.stdlib_module_names:  # unless a user's file, such as trace.py, has its place
        file = str(getattr(sys.modules.get(package), "__dict__", {}).get("__file__"))
        return file.startswith(_STANDARD_FOLDER) or not file.endswith(".py")
    return package in _LIBRARIES or package.startswith("namedtuple_")


def is_in(module: object, *packages: str) -> bool:
    return f"{module}.".startswith(tuple(f"{package}." for package in packages))


def is_worldly(module: object) -> bool:
    """Whether a module of ours has effects that it does not announce."""
    return is_in(module, *(f"minitensor.{part}" for part in _OUR_WORLDLY_PARTS))


def is_native(kind: type) -> bool:
    """Whether a class is not written in Python."""
    is_heap_type = kind.__flags__ & 1 << 9
    return not is_heap_type or any(
        (type(x) in NATIVE_METHODS and x.__objclass__ is kind)
        or (type(x) is types.BuiltinFunctionType and x.__self__ is kind)
        for x in vars(kind).values()
    )


def is_pure(x: Any, module: object) -> bool:
    """Whether a function or class of a module uses only its arguments, with no other effect."""
    if module not in _PURE_MODULES or id(x) in _IMPURE or any(x is known for known in BY_NAME):
        return False
    return not (is_in(module, "numpy") and _NUMPYS_WORLDLY.match(x.__name__))
