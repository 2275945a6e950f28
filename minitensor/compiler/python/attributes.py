"""Looking up an attribute as Python would, but running no code, and guarding each step."""

from __future__ import annotations

import functools
import re
import types
from typing import Any

import numpy as np

from minitensor.compiler.python import purity
from minitensor.compiler.python.guards import MISSING, same
from minitensor.compiler.python.reach import Reach, is_followed, sees_every_read
from minitensor.core.tensor import Tensor
from minitensor.core.watching import is_live, is_repeated

# A value that cannot be told. If it is from before the call, it has been exposed.
UNKNOWN: Any = object()

_NATIVE_FIELDS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_ATTRIBUTE_IN_FORMAT = re.compile(r"{[^{}:]*\.")
_STATELESS = ("zero_grad", "scale", "is_enabled")  # among the methods of optimizers and the like


def is_back_door(x: object, name: str) -> bool:
    """Whether an attribute would let the call use state that no guard covers."""
    if is_live(type(x)) and name not in _STATELESS:
        method = next((vars(k)[name] for k in type(x).__mro__ if name in vars(k)), None)
        if type(method) is types.FunctionType and not (is_followed(method) or is_repeated(method)):
            return True
    if name not in purity.BACK_DOORS or x is object:
        return False
    if name.startswith("format") and x is not UNKNOWN:
        return type(x) is str and bool(_ATTRIBUTE_IN_FORMAT.search(x))
    # Of the private names, only a tensor's are.
    is_private = name[0] == "_" != name[1]
    return x is UNKNOWN or not is_private or issubclass(type(x), Tensor)


def attribute(reach: Reach, x: Any, name: str) -> Any:
    """What reading `x.name` will give, or UNKNOWN. Its guards serve for a write as well."""
    if x is UNKNOWN or type(x) is super or (name == "base" and type(x) is np.ndarray):
        reach.expose(x)
        reach.loosen(name)
        return UNKNOWN
    if purity.is_value(x):
        return UNKNOWN
    kind = reach.class_of(x)
    value = _of_class(reach, x, name) if issubclass(kind, type) else _of_instance(reach, x, name)
    if value is MISSING:  # a `__getattr__` may find it, here or in anything else
        if _in_classes(reach, kind, "__getattr__") is not MISSING or purity.is_native(kind):
            reach.expose(x)
            reach.loosen(name)
        return UNKNOWN
    if sees_every_read(kind):
        reach.expose(value)
        return UNKNOWN
    return value


def _in_classes(reach: Reach, kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if purity.is_native(base):
            found = vars(base).get(name, MISSING)
        else:  # a user's class is guarded against new names anyway, and ours are taken as fixed
            found = reach.entry(base, name) if name in vars(base) else MISSING
        if found is not MISSING:
            return found
    return MISSING


def _of_instance(reach: Reach, x: Any, name: str) -> Any:
    found = _in_classes(reach, type(x), name)
    own = reach.namespace(x)
    if name == "__dict__" and own is not None and type(found) in _NATIVE_FIELDS:
        return reach.slot(x, found)
    if type(x) is types.ModuleType and purity.is_library(x.__name__):
        getattr(getattr(x, name, None), "__name__", None)  # either step may load it
    if own is not None and not hasattr(type(found), "__set__"):
        value = reach.entry(own, name) if id(x) in reach.things else dict.get(own, name, MISSING)
        if value is not MISSING:
            if type(found) is functools.cached_property:  # in case it is deleted
                reach.expose(found)
            return value
    return _bound(reach, x, found)


def _of_class(reach: Reach, kind: type, name: str) -> Any:
    reach.expose(kind)
    if name == "__dict__":
        reach.open(kind)
        return UNKNOWN
    found, above = _in_classes(reach, kind, name), _in_classes(reach, type(kind), name)
    if found is MISSING or hasattr(type(above), "__set__"):
        return _bound(reach, kind, above)
    if type(found) in (types.FunctionType, *purity.NATIVE_METHODS):
        return reach.add(found)
    if type(found) in _NATIVE_FIELDS:
        return UNKNOWN
    return _bound(reach, kind, found)


def _bound(reach: Reach, x: object, found: Any) -> Any:
    """What something that was found in a class gives for an instance."""
    kind = type(found)
    if kind is staticmethod:
        return reach.add(found.__func__)
    if not hasattr(kind, "__get__"):
        return found
    if kind in _NATIVE_FIELDS and _is_stable(x, found):
        return reach.slot(x, found)
    reach.expose(found)
    # A method's own instructions will show what it does with `x`.
    functions = [found.fget, found.fset, found.fdel] if kind is property else [found]
    if not all(is_followed(function) for function in functions if function is not None):
        reach.expose(x)
    return UNKNOWN


def _is_stable(x: object, field: Any) -> bool:
    """Whether a native field holds a thing, rather than make a new one, as an array's `T` does."""
    if type(field) is types.MemberDescriptorType:
        return True
    is_known = purity.is_library(field.__objclass__.__module__)
    try:
        return is_known and same(field.__get__(x), field.__get__(x))
    except Exception:  # which the instruction itself is about to raise
        return False
