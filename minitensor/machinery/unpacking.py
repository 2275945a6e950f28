"""Making a kernel's arguments of its words: in machine code, or for a run as plain Python."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import ir

from minitensor.core.device_array import address_of
from minitensor.core.spec import Array
from minitensor.machinery import formulas
from minitensor.machinery.binding import Group, Kind, Laid, Number
from minitensor.machinery.instructions import (
    I64,
    Access,
    ArrayType,
    Builder,
    Instruction,
    Register,
    TupleType,
    Window,
    stack_slot,
)
from minitensor.machinery.intrinsics import row_major
from minitensor.machinery.signatures import Memory, Region

_HANDLE = TupleType(tuple, (np.int64,) * 4)  # an epilogue


class Arguments(Instruction):
    """Gives the tuple of a kernel's arguments. Each entry says where its words and memory are.

    `given` is whatever the entry passes to this instruction.
    """

    kinds: Group

    def __init__(self, kinds: Group) -> None:
        self.kinds = kinds
        super().__init__(
            lambda builder, *given: self._value(builder, given, kinds), lambda *_: _type(kinds)
        )

    def fingerprint(self) -> str:
        word = Instruction(self.word, "int64").fingerprint()
        return f"{word}{self.kinds}{_field_names(self.kinds)}"

    @staticmethod
    def word(builder: Builder, given: Sequence[Any], index: int) -> Register:
        raise NotImplementedError

    def locate(self, builder: Builder, given: Sequence[Any], x: Laid) -> Any:
        """The address of an array's first element, or a pointer to it."""
        raise NotImplementedError

    def _value(self, builder: Builder, given: Sequence[Any], kind: Kind) -> Any:
        if isinstance(kind, Group):
            return [self._value(builder, given, field) for field in kind.fields]
        if not isinstance(kind, Laid):
            return self.number(builder, given, kind)
        if kind.memory is Memory.EPILOGUE:
            return self.locate(builder, given, kind)
        shape = [self.number(builder, given, length) for length in kind.shape]
        steps = [self.number(builder, given, step) for step in kind.steps or ()]
        return Window(self.locate(builder, given, kind), shape, steps or row_major(builder, shape))

    def number(self, builder: Builder, given: Sequence[Any], kind: Number | int) -> Register:
        if isinstance(kind, int):
            return I64(kind)
        low, dtype = self.word(builder, given, kind.word), np.dtype(kind.element)
        if dtype.kind in "biu":
            return builder.trunc(low, ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize))
        real = ir.FloatType() if dtype.char in "fF" else ir.DoubleType()
        slot = builder.bitcast(stack_slot(builder, ir.ArrayType(I64, 2)), I64.as_pointer())
        builder.store(low, slot)
        if dtype.itemsize == 16:
            builder.store(self.word(builder, given, kind.word + 1), builder.gep(slot, [I64(1)]))
        whole = ir.LiteralStructType([real, real]) if dtype.kind == "c" else real
        return builder.load(builder.bitcast(slot, whole.as_pointer()))


class Entry(Arguments):
    """A C function of some integers that calls a kernel. It is IR, since Numba would take long.

    Unless `run` says otherwise, the kernel gets those integers, and then its other arguments.
    """

    def __init__(
        self, kernel: Callable[..., Any], kinds: Group, inputs: int, leading: Sequence[type]
    ) -> None:
        super().__init__(kinds)
        self.kernel, self.inputs, self.leading = kernel, inputs, leading

    def fingerprint(self) -> str:
        return f"{super().fingerprint()}{self.leading}{formulas.fingerprint(self.kernel)}"

    def run(self, builder: Builder, given: Sequence[Register], call: Callable[..., Any]) -> Any:
        return call(*given[: len(self.leading)])


def _type(kind: Kind) -> Any:
    if isinstance(kind, Group):
        return TupleType(kind.kind, tuple(map(_type, kind.fields)))
    if isinstance(kind, Laid):
        array = ArrayType(kind.element, len(kind.shape), kind.access)
        return _HANDLE if kind.memory is Memory.EPILOGUE else array
    return np.int64 if isinstance(kind, int) else kind.element


def _field_names(kind: Any) -> list[Any]:
    """Those of each named tuple, which its name alone does not settle."""
    if isinstance(kind, type):
        return list(getattr(kind, "_fields", ()))
    return [name for x in kind for name in _field_names(x)] if isinstance(kind, tuple) else []


def in_python(
    value: Any,
    buffers: Sequence[Array | int],
    workspace: dict[Any, Array],
    shared: Array | None = None,
) -> Any:
    """One of a Bound's `values`, with NumPy arrays for its Regions. A buffer may be an address.

    Scratch memory is new. The `workspace` may have all its "bytes"; if not, or for tuples, each
    part of it is made on first use, and kept.
    """
    if type(value) is tuple:
        return tuple(in_python(x, buffers, workspace, shared) for x in value)
    if not isinstance(value, Region):
        return value
    owner = shared if value.buffer < 0 else [*buffers, None][value.buffer]
    holds_tuples = isinstance(value.element, TupleType)
    if owner is None and value.buffer >= 0 and not holds_tuples:
        owner = workspace.get("bytes")
    if owner is not None:
        dtype = _dtype(value.element)
        address = value.offset + (owner if isinstance(owner, int) else address_of(owner))
        interface = {"data": (address, False), "shape": (1,), "typestr": f"|V{dtype.itemsize}"}
        start = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(dtype)
    else:
        start = np.zeros(math.prod(value.shape), object if holds_tuples else value.element)
        start = start if value.buffer < 0 else workspace.setdefault(value.offset, start)
    strides = [step * start.itemsize for step in value.steps]
    writes = Access.READ_ONLY not in value.access
    return np.lib.stride_tricks.as_strided(start, value.shape, strides, writeable=writes)


def _dtype(element: Any) -> Any:
    if isinstance(element, TupleType):
        # With no padding, which `as_strided` would take for one more field.
        return np.dtype([("", _dtype(field)) for field in element.fields])
    return np.dtype(element)
