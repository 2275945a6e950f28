"""Reading a pickle as data.

Python's own unpickler can be kept from importing, but not from allocating whatever a damaged length
asks for, or from hashing a tuple that is nested a million deep. So the opcodes are carried out
here, in time and memory that are in proportion to the file.
"""

from __future__ import annotations

import contextlib
import pickletools
from collections.abc import Callable, Iterator, Mapping, Sized
from typing import IO, Any

import numpy as np

from minitensor.checkpoint import tree
from minitensor.core.errors import CheckpointError

_OPCODES = {op.code.encode("latin-1"): op for op in pickletools.opcodes}
_CONSTANTS: dict[str, object] = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_INTEGERS = {"INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4"}
_LITERALS = {
    *("BINFLOAT", "BINSTRING", "SHORT_BINSTRING", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"),
    *("BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8"),
}
_EMPTY: dict[str, type] = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_SCALARS = type(None), bool, int, float, complex, str, bytes
_MAX_KEY = 64  # items in a tuple that is a key


class Shell:
    """What stands in for an object that a pickle makes, and then gives a state."""

    state: Any = None

    def __init__(self, kind: str, *arguments: Any) -> None:
        self.kind, self.arguments = kind, arguments


def unpickle(
    file: IO[bytes],
    size: int,
    allowed: Mapping[str, object],
    persistent: Callable[[Any], object] | None = None,
) -> Any:
    """The next pickle in a file of `size` bytes.

    `allowed` has what stands for each dotted name that it may use; those functions are all that it
    can call. `persistent` gives what stands for a reference to data outside the pickle.
    """
    with damage_reported():
        return _Machine(_Source(file, size), allowed, persistent).run()


@contextlib.contextmanager
def damage_reported() -> Iterator[None]:
    """A block that takes a pickle's values apart, where any that does not fit shows damage."""
    try:
        yield
    except CheckpointError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise CheckpointError(f"its pickle is damaged ({error!s:.200})") from None


class _Source:
    """A file that is never asked for more than it has."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self.left = file, size - file.tell()

    def read(self, count: int) -> bytes:
        if count > self.left:
            raise CheckpointError("it is truncated or damaged: its pickle ends too soon")
        self.left -= count
        return self._file.read(count)

    def readline(self) -> bytes:
        line = self._file.readline(tree.MAX_DIGITS + 3)
        self.left -= len(line)
        if not line.endswith(b"\n"):
            raise CheckpointError("it is truncated or damaged: a line of its pickle has no end")
        return line


class _Machine:
    def __init__(
        self,
        source: _Source,
        allowed: Mapping[str, object],
        persistent: Callable[[Any], object] | None,
    ) -> None:
        self._source, self._allowed, self._persistent = source, allowed, persistent
        self._stack: list[Any] = []
        self._marked: list[list[Any]] = []  # the stacks that marks have set aside
        self._memo: dict[int, Any] = {}
        self._start, self._handed = source.left, 0

    def run(self) -> Any:
        while (code := self._source.read(1)) != b".":
            op = _OPCODES.get(code)
            if op is None or op.name in ("STRING", "UNICODE", "PERSID", "INST"):
                raise _unknown(code)
            if op.name == "GLOBAL":
                module, name = (self._source.readline()[:-1].decode() for _ in range(2))
                self._stack.append(self._find(module, name))
            else:
                self._step(op, op.arg and op.arg.reader(self._source))  # type: ignore[arg-type]
        if self._marked or len(self._stack) != 1:
            raise ValueError("it does not end with one value")
        return self._stack[0]

    def _step(self, op: pickletools.OpcodeInfo, argument: Any) -> None:
        stack = self._stack
        match name := op.name:
            case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                self._memo[len(self._memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case _ if name in _INTEGERS:
                if abs(argument) >= tree.TOO_LARGE:
                    raise CheckpointError(f"it has an integer of over {tree.MAX_DIGITS} digits")
                stack.append(argument)
            case _ if name in _LITERALS:
                stack.append(bytes(argument) if name == "BYTEARRAY8" else argument)
            case "MARK":
                self._marked.append(stack)
                self._stack = []
            case "TUPLE" | "FROZENSET":
                self._stack = self._marked.pop()
                self._stack.append(tuple(stack) if name == "TUPLE" else frozenset(map(_key, stack)))
            case _ if name in _TUPLES:
                stack.append(tuple(self._pop(_TUPLES[name])))
            case _ if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case _ if name in _EMPTY:
                stack.append(_EMPTY[name]())
            case "APPEND" | "SETITEM":
                self._fill(name + "S", self._pop(1 if name == "APPEND" else 2))
            case "APPENDS" | "SETITEMS" | "ADDITEMS":
                self._stack = self._marked.pop()
                self._fill(name, stack)
            case "STACK_GLOBAL":
                stack.append(self._find(*self._pop(2)))
            case "REDUCE":
                stack.append(self._call(*self._pop(2)))
            case "BUILD":
                state = stack.pop()
                if isinstance(stack[-1], Shell):
                    stack[-1].state = state
                elif type(stack[-1]) is not dict:  # a state_dict's attributes say only its version
                    raise TypeError(f"a {type(stack[-1]).__name__} is given a state")
            case "BINPERSID" if self._persistent is not None:
                stack.append(self._persistent(stack.pop()))
            case "PROTO" | "FRAME":
                pass
            case _:
                raise _unknown(op.code.encode("latin-1"))

    def _pop(self, count: int) -> list[Any]:
        return [self._stack.pop() for _ in range(count)][::-1]

    def _fill(self, name: str, items: list[Any]) -> None:
        match name, self._stack[-1]:
            case "APPENDS", list(target):
                target.extend(items)
            case "SETITEMS", dict(target):
                target.update(zip(map(_key, items[::2]), items[1::2], strict=True))
            case "ADDITEMS", set(target):
                target.update(map(_key, items))
            case _, target:
                raise TypeError(f"items are put in a {type(target).__name__}")

    def _find(self, module: object, name: object) -> object:
        if not isinstance(module, str) or not isinstance(name, str):
            raise TypeError("a name is not text")
        module = {"__builtin__": "builtins"}.get(module, module)
        dotted = f"{module:.200}.{name:.200}".replace("numpy.core.", "numpy._core.")
        if dotted not in self._allowed:
            raise CheckpointError(
                f"it needs {dotted!r}, which is not a dense tensor or a plain value, and "
                "minitensor runs no code from a file. If you trust the file, open it with what "
                "wrote it, and save only tensors and plain values, such as a model's state_dict()"
            )
        return self._allowed[dotted]

    def _call(self, function: Any, arguments: object) -> object:
        if not callable(function) or type(arguments) is not tuple:
            raise TypeError(f"a {type(function).__name__} is called")
        # The memo could hand one long value to any number of calls, each of which would copy it.
        self._handed += sum(1 + (len(x) if isinstance(x, Sized) else 0) for x in arguments)
        if self._handed > 16 * (self._start - self._source.left):
            raise ValueError("it asks for far more than it holds")
        return function(*arguments)


def _unknown(code: bytes) -> CheckpointError:
    name = _OPCODES[code].name if code in _OPCODES else repr(code)
    return CheckpointError(f"its pickle is damaged, or is not plain data: it has the opcode {name}")


def _key(key: Any) -> Any:
    """A value that is safe to hash."""
    parts = key if type(key) is tuple and len(key) <= _MAX_KEY else [key]
    for part in parts:
        if type(part) not in _SCALARS:
            raise CheckpointError(
                f"it has a {type(part).__name__.strip('_')} in a key or a set, where only numbers, "
                "text and short flat tuples of them are read"
            )
    return key


def resolved(value: Any, convert: Callable[[Any], object]) -> Any:
    """What was unpickled, with `convert` applied to all that is not plain. Shared stays shared."""
    done: dict[int, object] = {}

    def visit(node: Any, depth: int) -> object:
        if type(node) in (*_SCALARS, set, frozenset):
            return node
        if id(node) not in done:
            if type(node) not in (dict, list, tuple):
                done[id(node)] = convert(node)
            elif depth >= tree.MAX_DEPTH:
                raise CheckpointError(f"{tree.too_deep()}, or contains itself")
            elif type(node) is dict:
                done[id(node)] = {key: visit(item, depth + 1) for key, item in node.items()}
            else:
                done[id(node)] = type(node)([visit(item, depth + 1) for item in node])
        return done[id(node)]

    try:
        with damage_reported():
            return visit(value, 0)
    finally:
        done.clear()  # `visit` is in a cycle, which would keep the tensors until it is collected


def _dict(items: Any = ()) -> dict[Any, Any]:
    pairs = items.items() if isinstance(items, dict) else items
    return {_key(key): value for key, value in pairs}


def as_bytes(text: str | bytes = b"", encoding: str = "latin1") -> bytes:
    """Old protocols write bytes as the text that encodes to them."""
    if isinstance(text, bytes):
        return text
    if encoding not in ("latin1", "latin-1"):
        raise ValueError("bytes are not in Latin-1")
    return text.encode("latin-1")


def numpy_dtype(shell: Shell) -> np.dtype[Any]:
    """The dtype that a shell stands for, which must be that of a number."""
    code, order = shell.arguments[0], shell.state[1]
    if shell.kind != "dtype" or not isinstance(code, str) or order not in ("<", ">", "|", "="):
        raise TypeError("a NumPy dtype is malformed")
    if code not in "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():  # noqa: SIM905
        raise CheckpointError(f"it has a NumPy value of the dtype {code!r:.40}, not a number")
    return np.dtype(f"{order}{code}")


# The names that pickles of plain values use.
PLAIN: dict[str, object] = {
    "collections.OrderedDict": _dict,
    "collections.Counter": _dict,
    "builtins.set": lambda items=(): set(map(_key, items)),
    "builtins.frozenset": lambda items=(): frozenset(map(_key, items)),
    "builtins.complex": lambda real, imag: complex(real, imag),
    "builtins.bytes": as_bytes,
    "builtins.bytearray": as_bytes,
    "_codecs.encode": as_bytes,
    "numpy.dtype": lambda code, *_: Shell("dtype", code),
    "numpy._core.multiarray.scalar": lambda dtype, data: np.frombuffer(
        as_bytes(data), numpy_dtype(dtype)
    ).item(),
}
