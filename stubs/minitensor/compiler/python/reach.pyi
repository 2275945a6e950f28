# Made from the source by tools/make_stubs.py.
"""The things from before a call that it can get hold of, each guarded before it is read or written.

A thing is *reached* once the call has it. While only followed code has it, just the attributes and
items that this code reads need guards. It is *exposed* once it goes where we lose sight of it: into
a container, a native function or an operator. Then all is guarded that such code could read of it,
and each attribute whose name is read from a receiver that we could not tell.
"""

import types
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any
from minitensor.compiler.obstacles import Place, Refuse
from minitensor.compiler.python.guards import Guards, Label, Store
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module

MAX_GUARDS: int = ...
MAX_ARRAY_BYTES: int = ...
_HOLDERS: tuple[type, ...] = ...

class Reach:
    guards: Guards
    things: dict[int, Any]
    arrays: list[Any]
    reads: list[tuple[int, Hashable, object, Label]]
    place: Place
    functions: dict[int, list[types.FunctionType]]
    cells: dict[str, list[types.CellType]]
    arguments: Mapping[int, Tensor]
    _refuse: Refuse
    _names: dict[int, str]
    _exposed: set[int]
    _namespaces: list[Any]
    _growing: set[int]
    _loose: set[str]
    _waiting: list[Any]

    def __init__(self, arguments: Mapping[int, Tensor], refuse: Refuse, place: Place) -> None: ...
    def label(self, x: object) -> Label: ...
    def add(self, x: Any, name: object = "") -> Any:
        """Note that something is from before the call, and return it."""

    def _add_tensor(self, x: Tensor) -> None: ...
    def link(
        self, owner: object, key: Hashable, read: Callable[[], Any], store: Store | None = None
    ) -> Any:
        """Guard some part of a thing, and return its present value."""

    def entry(self, namespace: Any, key: Any) -> Any:
        """Guard an entry of a dict or of a class, and return it or MISSING."""

    def slot(self, x: object, descriptor: Any) -> Any:
        """Guard what a native descriptor reads of something, and return it or MISSING."""

    def namespace(self, x: object) -> dict[str, Any] | None:
        """An object's own attributes, found without running any code of its class."""

    def class_of(self, x: object) -> type:
        """Guard a thing's class, with all that operators and builtins look for there."""

    def expose(self, x: object) -> None:
        """Nothing need be done for a thing that the call has made: its parts have been exposed."""

    def loosen(self, name: str) -> None:
        """An attribute is being used, and any exposed thing might be the one whose it is."""

    def open(self, x: Any) -> None:
        """Any attribute of something might be used."""

    def _expose_all(self, parts: Iterable[object], name: object = "") -> None: ...
    def _expose_entries(self, namespace: Any, names: Iterable[str]) -> None: ...
    def _add_namespace(self, namespace: Any, label: Label, *, is_fixed: bool) -> None: ...
    def _expose(self, x: Any) -> None: ...
    def _expect_pure(self, x: Any, module: object) -> None: ...
    def _expose_function(self, function: types.FunctionType) -> None: ...
    def _expose_class(self, kind: type) -> None: ...
    def _expose_instance(self, x: Any) -> None: ...
    def _expose_members(self, module: Module, own: dict[str, Any], ours: list[type]) -> None:
        """Of a user's module, our code reads its own attributes, the members, and what they are."""

    def _expose_native_part(self, x: Any, native: Any, label: Label) -> None: ...

def is_followed(function: object) -> bool:
    """Whether something is a function whose instructions we watch: all but ours and NumPy's."""

def sees_every_read(kind: type) -> bool: ...
def contents_of(cell: types.CellType) -> Any: ...
def _is_special_method(name: str, value: object) -> bool: ...
def _reads_only_members(kind: type) -> bool: ...
def _array_state(x: Any) -> tuple[object, ...]: ...
def _type_of_entry(table: dict[str, Any], name: str) -> type: ...
