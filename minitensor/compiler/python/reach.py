"""The things from before a call that it can get hold of, each guarded before it is read or written.

A thing is *reached* once the call has it. While only followed code has it, just the attributes and
items that this code reads need guards. It is *exposed* once it goes where we lose sight of it: into
a container, a native function or an operator. Then all is guarded that such code could read of it,
and each attribute whose name is read from a receiver that we could not tell.
"""

from __future__ import annotations

import abc
import builtins
import collections
import contextlib
import functools
import gc
import operator
import types
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, cast

import numpy as np

from minitensor.compiler.obstacles import MOVE_IT, Place, Refuse
from minitensor.compiler.python import purity
from minitensor.compiler.python.guards import MISSING, Guards, Label, Store, value_of
from minitensor.core.graph import LEAF, node_of
from minitensor.core.switches import Switch
from minitensor.core.tensor import Tensor
from minitensor.core.value import Value
from minitensor.core.watching import is_live
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

MAX_GUARDS: int = 50_000
MAX_ARRAY_BYTES: int = 1 << 16  # of a NumPy array, which is compared whole at each call

_PASS_IT = "use it outside, and pass the result as an argument"
_COLLECTIONS = (list, set, collections.deque)
# Native objects that have no state but for the things that they were made of.
_HOLDERS: tuple[type, ...] = (
    tuple, frozenset, slice, property, staticmethod, classmethod, functools.partial,
    operator.itemgetter, types.MappingProxyType, types.GenericAlias, types.UnionType,
    type({}.keys()), type({}.values()), type({}.items()), BaseException,
    getattr(builtins, "frozendict", frozenset),  # from Python 3.15 on
)  # fmt: skip
_INERT = (
    object, int, float, complex, str, bytes, types.MemberDescriptorType, types.GetSetDescriptorType,
)  # fmt: skip


class Reach:
    guards: Guards
    things: dict[int, Any]  # all that has been reached, by id
    arrays: list[Any]  # NumPy's
    reads: list[tuple[int, Hashable, object, Label]]  # of mutable things: whose, which, and what
    place: Place  # where the user's code is
    functions: dict[int, list[types.FunctionType]]  # by the id of their code
    cells: dict[str, list[types.CellType]]  # of those functions
    arguments: Mapping[int, Tensor]  # which the call's key describes, so they need no guard
    _refuse: Refuse
    _names: dict[int, str]  # by which things were first reached
    _exposed: set[int]
    _namespaces: list[Any]  # of exposed things
    _growing: set[int]  # the ids of those whose names come and go, as an optimizer's may
    _loose: set[str]
    _waiting: list[Any]

    def __init__(self, arguments: Mapping[int, Tensor], refuse: Refuse, place: Place) -> None:
        self.guards, self.things, self.arrays, self.reads = Guards(), {}, [], []
        self.place, self.arguments, self._refuse = place, arguments, refuse
        self.functions, self.cells = collections.defaultdict(list), collections.defaultdict(list)
        self._names, self._exposed, self._namespaces, self._waiting = {}, set(), [], []
        self._loose, self._growing = {"keys"}, set()  # `dict` and `**` look for that one

    def label(self, x: object) -> Label:
        return Label(self._names.get(id(x)) or type(x).__name__, self.place)

    # Reaching

    def add(self, x: Any, name: object = "") -> Any:
        """Note that something is from before the call, and return it."""
        if id(x) not in self.things and x is not MISSING and not purity.is_value(x):
            self.things[id(x)], self._names[id(x)] = x, name if type(name) is str else ""
            if issubclass(type(x), Tensor):
                self._add_tensor(x)
        return x

    def _add_tensor(self, x: Tensor) -> None:
        node, label = node_of(x), self.label(x)
        if node is not None and node.hooks is not None:
            self.expose(self.add(node.hooks, "hooks"))
        if id(x) in self.arguments:
            return
        self.guards.tensor(x, label)
        if x._base is not None:
            self.add(x._base, label.name)
        if node is not None and node.op is not LEAF:  # a write to its memory changes its history
            self.guards.link((id(x), node_of), functools.partial(node_of, x), label)
            self.guards.link((id(node), "holder"), lambda: node.holder, label)

    def link(
        self, owner: object, key: Hashable, read: Callable[[], Any], store: Store | None = None
    ) -> Any:
        """Guard some part of a thing, and return its present value."""
        label = Label(key, self.place) if type(key) is str else self.label(owner)
        if self.guards.link((id(owner), key), read, label, store):
            self.reads.append((id(owner), key, self.add(value_of(read), label.name), label))
        return value_of(read)

    def entry(self, namespace: Any, key: Any) -> Any:
        """Guard an entry of a dict or of a class, and return it or MISSING."""
        if issubclass(type(namespace), type):
            read = functools.partial(operator.getitem, vars(namespace), key)
            return self.link(
                namespace, key, read, functools.partial(type.__setattr__, namespace, key)
            )
        value = dict.get(namespace, key, MISSING)
        label = Label(key, self.place) if type(key) is str else self.label(namespace)
        if self.guards.entry(namespace, key, label):
            self.reads.append((id(namespace), key, self.add(value, label.name), label))
        return value

    def slot(self, x: object, descriptor: Any) -> Any:
        """Guard what a native descriptor reads of something, and return it or MISSING."""
        read = functools.partial(descriptor.__get__, x)
        if id(x) not in self.things:
            return value_of(read)
        return self.link(x, descriptor.__name__, read, functools.partial(descriptor.__set__, x))

    def namespace(self, x: object) -> dict[str, Any] | None:
        """An object's own attributes, found without running any code of its class."""
        get = object.__getattribute__ if sees_every_read(type(x)) else getattr
        read = functools.partial(get, x, "__dict__")
        if not type(x).__dictoffset__:  # or `getattr` might ask a `__getattr__`
            return None
        own = value_of(read)
        if not issubclass(type(own), dict):
            return None
        if not own and type(x) in (Tensor, Parameter):  # whose own guard covers that
            return None
        if id(x) in self.things and type(x) not in (types.ModuleType, types.FunctionType):
            self.guards.link((id(x), vars), read, self.label(x))  # since it can be replaced
        return cast("dict[str, Any]", own)

    def class_of(self, x: object) -> type:
        """Guard a thing's class, with all that operators and builtins look for there."""
        kind = type(x)
        if not purity.is_native(kind):
            if id(x) in self.things and not issubclass(kind, Tensor):
                self.link(x, type, functools.partial(type, x))
            self.expose(self.add(kind))
        return kind

    # Exposing

    def expose(self, x: object) -> None:
        """Nothing need be done for a thing that the call has made: its parts have been exposed."""
        if id(x) not in self.things or id(x) in self._exposed:
            return
        self._exposed.add(id(x))
        self._waiting.append(x)
        if len(self._waiting) == 1:  # or else a caller is going through them; chains can be long
            for thing in self._waiting:
                if self.guards.size > MAX_GUARDS:
                    self._refuse(f"using over {MAX_GUARDS} Python values", "hold them in a tensor")
                    break
                self._expose(thing)
            self._waiting.clear()

    def loosen(self, name: str) -> None:
        """An attribute is being used, and any exposed thing might be the one whose it is."""
        if name in ("__dict__", "__defaults__", "__kwdefaults__"):
            self._refuse("reading the attributes of a computed object", "name it in a variable")
        elif name not in self._loose:
            self._loose.add(name)
            for namespace in self._namespaces.copy():
                self._expose_entries(namespace, [name])

    def open(self, x: Any) -> None:
        """Any attribute of something might be used."""
        if type(x) is types.ModuleType and x.__name__ in ("math", "minitensor.nn.functional"):
            return  # all of which is pure
        self.expose(x)
        for kind in (x if issubclass(type(x), type) else type(x)).__mro__:
            if not purity.is_native(kind) and not purity.is_our_class(kind):
                self._expose_entries(kind, [name for name in vars(kind) if name != "_abc_impl"])
        if id(x) in self.things:
            self.expose(self.add(self.namespace(x), self.label(x).name))

    def _expose_all(self, parts: Iterable[object], name: object = "") -> None:
        for part in parts:
            self.expose(self.add(part, name))

    def _expose_entries(self, namespace: Any, names: Iterable[str]) -> None:
        present = vars(namespace) if issubclass(type(namespace), type) else namespace
        for name in names:
            if name in present or id(namespace) in self._growing:
                self.expose(self.entry(namespace, name))

    def _add_namespace(self, namespace: Any, label: Label, *, is_fixed: bool) -> None:
        if not is_fixed:
            keys = (vars(namespace) if issubclass(type(namespace), type) else namespace).keys()
            self.guards.items(namespace, keys, label)
        self._namespaces.append(namespace)
        self._expose_entries(namespace, self._loose.copy())

    def _expose(self, x: Any) -> None:
        kind = type(x)
        if issubclass(kind, type):
            self._expose_class(x)
        elif kind is types.FunctionType:
            self._expose_function(x)
        elif kind is types.MethodType:
            self._expose_all([x.__func__])
            self.add(x.__self__, "self")
            if not is_followed(x.__func__):
                self.expose(x.__self__)
        elif kind in (types.BuiltinFunctionType, types.MethodWrapperType):
            if x.__self__ is None or type(x.__self__) is types.ModuleType:
                self._expect_pure(x, x.__module__)
                if x.__module__ == "_abc":  # whose answers change when a class is registered
                    self.link(abc, "the abstract classes", abc.get_cache_token)
            elif x.__name__ in purity.BACK_DOORS:
                self._expect_pure(x, None)
            else:
                self._expose_all([x.__self__], x.__name__)
        elif kind in purity.NATIVE_METHODS:
            self._expect_pure(x, x.__objclass__.__module__)
        elif kind is np.ufunc:
            self._expect_pure(x, None if "vectorized" in x.__name__ else "numpy")
        elif kind is type(np.sum):
            self._expect_pure(x, x.__module__)
        elif kind is staticmethod or kind is classmethod:
            self._expose_all([x.__func__])
        elif kind is functools.cached_property:  # whose `__get__` only fills in the attribute
            self._expose_all([x.func])
        elif kind.__module__ == "minitensor.compiler.cache":
            self._expose_all([x.function])  # in a recording, a compiled function just calls that
        elif not (kind is functools._lru_cache_wrapper and purity.is_library(x.__module__)):
            self._expose_instance(x)

    def _expect_pure(self, x: Any, module: object) -> None:
        if not purity.is_pure(x, module):
            self._refuse(f"calling {x.__name__}", MOVE_IT)
        elif purity.is_in(module, "numpy"):
            self.link(np, "NumPy's errstate", lambda: tuple(np.geterr().values()))
            for name in purity.NUMPY_READS:
                self.loosen(name)

    def _expose_function(self, function: types.FunctionType) -> None:
        code, module = function.__code__, function.__module__
        cells = function.__closure__ or ()
        if is_followed(function):
            self.functions[id(code)].append(function)
            for name, cell in zip(code.co_freevars, cells, strict=True):
                self.cells[name].append(cell)
            self._add_namespace(vars(function), self.label(function), is_fixed=False)
        elif purity.is_in(module, "numpy"):
            self._expect_pure(function, module)
        elif purity.is_worldly(module):
            self._refuse(f"calling {function.__qualname__}", MOVE_IT)
        else:  # one of ours may have been made around a user's
            self._expose_all(map(contents_of, cells))
            if cells:
                self._add_namespace(vars(function), self.label(function), is_fixed=False)

    def _expose_class(self, kind: type) -> None:
        if kind is contextlib.nullcontext:
            return
        if purity.is_native(kind) or purity.is_in(kind.__module__, "numpy"):
            self._expect_pure(kind, kind.__module__)
            return
        if purity.is_worldly(kind.__module__):
            self._refuse(f"using a {kind.__name__}", MOVE_IT)
        self._expose_all(kind.__bases__)
        is_fixed = purity.is_library_class(kind)
        self._add_namespace(kind, self.label(kind), is_fixed=is_fixed)
        if purity.is_our_class(kind):
            self._expose_entries(kind, ["forward", "__call__"] * issubclass(kind, Module))
            return
        self.class_of(kind)
        special = [name for name, x in vars(kind).items() if _is_special_method(name, x)]
        if is_fixed:
            self._expose_all(vars(kind)[name] for name in special)
            return
        for name in ("__mro__", "__name__"):
            self.link(kind, name, functools.partial(getattr, kind, name))
        self._expose_entries(kind, special)
        ours = [base for base in kind.__mro__ if purity.is_our_class(base)]
        is_plain_module = issubclass(kind, Module) and all(map(_reads_only_members, ours))
        if is_plain_module or is_live(kind):  # we look for only what we know of there
            overridden = {name for base in ours for name in vars(base) if name[:2] != "__"}
            self._expose_entries(kind, overridden)
        elif ours:
            self._expose_entries(kind, [name for name in vars(kind) if name[:2] != "__"])

    def _expose_instance(self, x: Any) -> None:
        kind, label = self.class_of(x), self.label(x)
        if kind is contextlib.nullcontext:
            self._expose_all([x.enter_result])
            return
        self._expose_native_part(x, next(filter(purity.is_native, kind.__mro__)), label)
        for base in kind.__mro__:
            if not purity.is_native(base) and not (base is Value or purity.is_our_class(base)):
                for descriptor in vars(base).values():
                    if type(descriptor) is types.MemberDescriptorType:
                        self.expose(self.slot(x, descriptor))
        own = self.namespace(x)
        if own is None:
            return
        ours = [base for base in kind.__mro__ if purity.is_our_class(base)]
        is_library = issubclass(kind, types.ModuleType) and purity.is_library(own.get("__name__"))
        if issubclass(kind, Switch):  # the rest of which only serves to end its block
            self._expose_entries(own, ["_value", "_narrow"])
            return
        if is_live(kind):
            self._growing.add(id(own))
        self._add_namespace(own, label, is_fixed=is_library or is_live(kind))
        if is_live(kind):
            self._expose_entries(own, [name for name in own if type(own[name]) is Tensor])
        elif issubclass(kind, types.ModuleType):
            self._expose_entries(own, ["__getattr__"] * (not is_library))
        elif issubclass(kind, Module) and all(map(_reads_only_members, ours)):
            self._expose_members(x, own, ours)
        elif (
            ours
            or issubclass(kind, types.SimpleNamespace)
            or purity.is_in(kind.__module__, "numpy")
        ):
            self._expose_all([own], label.name)

    def _expose_members(self, module: Module, own: dict[str, Any], ours: list[type]) -> None:
        """Of a user's module, our code reads its own attributes, the members, and what they are."""
        for name, value in list(own.items()):
            is_member = issubclass(type(value), Module) or name in module._buffer_names
            is_parameter = issubclass(type(value), Tensor) and type(value) is not Tensor
            if is_member or is_parameter or value is None or any(hasattr(x, name) for x in ours):
                self.expose(self.entry(own, name))
            else:
                self.guards.link(
                    (id(own), name, type),
                    functools.partial(_type_of_entry, own, name),
                    Label(name, self.place),
                )

    def _expose_native_part(self, x: Any, native: Any, label: Label) -> None:
        is_new = False
        if issubclass(native, dict):
            keys = collections.OrderedDict.keys(x) if native is collections.OrderedDict else None
            self.guards.items(x, dict.keys(x) if keys is None else keys, label)
            is_new = self.guards.values(x, label)
            for key, value in list(dict.items(x)):
                self._expose_all((key, value), key if type(key) is str else label.name)
            if native is collections.defaultdict:
                self.expose(self.slot(x, vars(native)["default_factory"]))
        elif native in _COLLECTIONS:
            if type(x) is native:
                is_new = self.guards.items(x, x, label)
            else:
                is_new = self.guards.link(id(x), lambda: tuple(native.__iter__(x)), label)
            self._expose_all(list(native.__iter__(x)), label.name)
        elif native is np.ndarray and x.nbytes <= MAX_ARRAY_BYTES and not x.dtype.hasobject:
            self.arrays.append(x)
            self._add_namespace({"base": x.base}, label, is_fixed=True)  # which its views share
            is_new = self.guards.link(id(x), functools.partial(_array_state, x), label)
        elif issubclass(native, _HOLDERS):
            parts = [part for part in gc.get_referents(x) if part is not type(x)]
            self._expose_all(parts, label.name)
            if issubclass(native, BaseException):
                self.slot(x, vars(BaseException)["args"])
        elif not (
            native in (*_INERT, types.SimpleNamespace, types.ModuleType)
            or native.__name__ in ("_tuplegetter", "Generic", "TypeVar", "sentinel")
        ):
            self._refuse(f"using {label.name}, which is a {type(x).__name__},", _PASS_IT)
        if is_new:
            self.reads.append((id(x), label.name, x, label))


def is_followed(function: object) -> bool:
    """Whether something is a function whose instructions we watch: all but ours and NumPy's."""
    if type(function) is not types.FunctionType or purity.is_our_code(function.__code__):
        return False
    home = function.__globals__.get("__name__")
    wraps_ours = home == "contextlib" and purity.is_in(function.__module__, "minitensor")
    return not wraps_ours and not purity.is_in(home, "numpy")


def sees_every_read(kind: type) -> bool:
    return any(type(vars(x).get("__getattribute__")) is types.FunctionType for x in kind.__mro__)


def contents_of(cell: types.CellType) -> Any:
    return value_of(lambda: cell.cell_contents)


def _is_special_method(name: str, value: object) -> bool:
    kinds = (types.FunctionType, staticmethod, classmethod, property, type(None))
    return name[:2] == name[-2:] == "__" and (type(value) in kinds or callable(value))


def _reads_only_members(kind: type) -> bool:
    homes = "minitensor.nn.containers", "minitensor.compiler.module"
    return issubclass(Module, kind) or kind.__module__ in homes


def _array_state(x: Any) -> tuple[object, ...]:
    return x.shape, x.strides, x.dtype, x.flags.writeable, x.tobytes()


def _type_of_entry(table: dict[str, Any], name: str) -> type:
    return type(table.get(name))
